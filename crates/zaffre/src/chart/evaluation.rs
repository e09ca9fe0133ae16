//! Runs a parsed template.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context as _, bail, ensure};
use serde_json::Value;

use super::functions::{self, is_true, text};
use super::syntax::{self, Node, Term};

/// A value that is a template can name itself.
const MOST_NESTED: usize = 16;

/// The variables in reach, by their names with the `$`. The dot has an empty name.
type Scope = HashMap<String, Rc<Value>>;

/// Keeps the named templates of those that it has rendered.
#[derive(Default)]
pub(super) struct Renderer {
    definitions: HashMap<String, Vec<Node>>,
    depth: usize,
}

impl Renderer {
    pub fn render(&mut self, template: &str, root: &Value) -> anyhow::Result<String> {
        self.enter(&syntax::parse(template)?, root)
    }

    fn enter(&mut self, nodes: &[Node], root: &Value) -> anyhow::Result<String> {
        ensure!(self.depth < MOST_NESTED, "a template includes itself");
        let root = Rc::new(root.clone());
        self.depth += 1;
        let output = self.run(nodes, Scope::from([("$".to_owned(), root.clone()), (String::new(), root)]));
        self.depth -= 1;
        output
    }

    fn run(&mut self, nodes: &[Node], mut scope: Scope) -> anyhow::Result<String> {
        let mut output = String::new();
        for node in nodes {
            match node {
                Node::Text(text) => output += text,
                Node::Print(term) => output += &text(&self.value(term, &scope)?),
                Node::Assign(name, term) => drop(scope.insert(name.clone(), self.value(term, &scope)?.into())),
                Node::Define(name, body) => drop(self.definitions.insert(name.clone(), body.clone())),
                Node::Branch { condition, moves_dot, then, otherwise } => {
                    let (value, mut inner) = (self.value(condition, &scope)?, scope.clone());
                    let is_met = is_true(&value);
                    inner.extend((is_met && *moves_dot).then(|| (String::new(), value.into())));
                    output += &self.run(if is_met { then } else { otherwise }, inner)?;
                }
                Node::Range { names, over, body } => {
                    for (key, value) in entries(self.value(over, &scope)?)? {
                        let (value, mut inner) = (Rc::new(value), scope.clone());
                        if let Some((of_key, of_value)) = names {
                            inner.extend([(of_key.clone(), key.into()), (of_value.clone(), value.clone())]);
                        }
                        inner.insert(String::new(), value);
                        output += &self.run(body, inner)?;
                    }
                }
            }
        }
        Ok(output)
    }

    fn value(&mut self, term: &Term, scope: &Scope) -> anyhow::Result<Value> {
        match term {
            Term::Literal(value) => Ok(value.clone()),
            Term::Path { variable, fields } => {
                let mut value = &**scope.get(variable).with_context(|| format!("{variable} is not defined"))?;
                for field in fields {
                    ensure!(value.is_object(), "cannot read {}: a part of it is null or no map", fields.join("."));
                    value = &value[field];
                }
                Ok(value.clone())
            }
            // These stop at the first argument that decides, and give it.
            Term::Call(name, arguments) if name == "and" || name == "or" => {
                let mut last = Value::Null;
                for argument in arguments {
                    last = self.value(argument, scope)?;
                    if is_true(&last) == (name == "or") {
                        break;
                    }
                }
                Ok(last)
            }
            Term::Call(name, arguments) => {
                let arguments: Vec<_> =
                    arguments.iter().map(|argument| self.value(argument, scope)).collect::<Result<_, _>>()?;
                match (name.as_str(), &arguments[..]) {
                    ("include", [Value::String(name), root]) => {
                        let body = self.definitions.get(name).with_context(|| format!("{name} is not defined"))?;
                        self.enter(&body.clone(), root).map(Value::from)
                    }
                    ("tpl", [Value::String(template), root]) => {
                        let rendered = self.render(template, root).map(Value::from);
                        rendered.map_err(|error| anyhow::anyhow!("cannot render {template:?}: {}", error.root_cause()))
                    }
                    _ => functions::call(name, &arguments),
                }
            }
        }
    }
}

fn entries(collection: Value) -> anyhow::Result<Vec<(Value, Value)>> {
    Ok(match collection {
        Value::Null => Vec::new(),
        Value::Array(items) => items.into_iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
        Value::Object(map) => map.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        _ => bail!("range needs a list or a map"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_that_is_no_sound_template_is_an_error() {
        let cases = [
            ("{{ .a", "is not closed"),
            ("{{ }}", "expected a value"),
            ("{{ if .a }}", "has no end"),
            ("{{ end }}", "closes nothing"),
            ("{{ (print .a }}", "has no )"),
            ("{{ .a.b.c }}", "cannot read a.b.c"),
            ("{{ upper .a }}", "only Helm can"),
            ("{{ tpl .a . }}", "includes itself"),
        ];
        for (template, expected) in cases {
            let error = Renderer::default().render(template, &json!({"a": template})).unwrap_err().to_string();
            assert!(error.contains(expected), "{template}: {error}");
        }
    }
}
