//! Export expressions: CEL as Azure Service Operator offers it.
//!
//! The `cel` crate parses and evaluates. What it lacks is added by rewriting the parsed expression ([`rewrite`]) to
//! call functions of ours ([`functions`]), whose names start with `@` so that no user can write them.

mod budget;
mod format;
mod functions;
mod pattern;
mod rewrite;
mod schema;
mod syntax;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use cel::objects::Key;
use cel::{Context, Env, ExecutionError, IdedExpr};
use parking_lot::Mutex;
use serde_json::Value;
use zaffre_catalog::{Output, Version};
use zaffre_model::Mistake;

use self::budget::Budget;
use self::schema::Type;

const MAX_LENGTH: usize = 8192;
/// The parser bounds nesting, but its frames and the evaluator's are too large for a worker's stack.
const STACK_BYTES: usize = 64 * 1024 * 1024;

/// How many compiled expressions are kept. Most objects of a kind have the same few.
const MOST_KEPT: usize = 256;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.add_extension(cel::extensions::strings).expect("the string library fits the standard one");
    Arc::new(env)
});

/// A parsed and checked expression.
pub(super) struct Expression {
    source: String,
    tree: IdedExpr,
    secrets: Vec<&'static Output>,
}

impl Expression {
    /// Compiles an expression. `secrets` are the names under the variable `secret`; without them there is no such variable.
    pub(super) fn compile(
        source: &str,
        version: &'static Version,
        secrets: Option<&'static [Output]>,
    ) -> Result<Arc<Self>, Mistake> {
        /// The source, and the addresses of the catalog's entries that it was checked against.
        type Inputs = (String, usize, Option<usize>);
        static KEPT: LazyLock<Mutex<HashMap<Inputs, Arc<Expression>>>> = LazyLock::new(Mutex::default);
        let kept = || KEPT.lock();
        let inputs = (source.to_owned(), std::ptr::from_ref(version).addr(), secrets.map(|all| all.as_ptr().addr()));
        if let Some(found) = kept().get(&inputs) {
            return Ok(Arc::clone(found));
        }
        let compiled = Arc::new(Self::parse(source, version, secrets)?);
        let mut kept = kept();
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.insert(inputs, Arc::clone(&compiled));
        Ok(compiled)
    }

    fn parse(source: &str, version: &'static Version, secrets: Option<&'static [Output]>) -> Result<Self, Mistake> {
        if source.len() > MAX_LENGTH {
            return Err(format!("is longer than {MAX_LENGTH} bytes").into());
        }
        on_own_stack(|| {
            let parsed = ENV.parser().parse(source).map_err(|errors| match errors.errors.first() {
                Some(error) => {
                    format!("is not valid CEL at line {}, column {}: {}", error.pos.0, error.pos.1, error.msg)
                }
                None => "is not valid CEL".to_owned(),
            })?;
            let (tree, secrets) = rewrite::rewrite(parsed, version, secrets)?;
            Ok(Self { source: source.to_owned(), tree, secrets })
        })
    }

    /// The secret outputs that it reads.
    pub(super) fn secrets(&self) -> &[&'static Output] {
        &self.secrets
    }

    /// What went wrong. Errors quote the values involved, so only parts that cannot be secret are passed on.
    fn explain(&self, error: &ExecutionError, object_holds_secrets: bool) -> String {
        let is_public = self.secrets.is_empty() && !object_holds_secrets;
        match error {
            ExecutionError::NoSuchKey(key) if is_public || self.source.contains(key.as_str()) => {
                format!("there is no key {key:?}")
            }
            ExecutionError::NoSuchKey(_) => "a map lacks the key that is looked up".to_owned(),
            ExecutionError::FunctionError { function, message } if is_public => format!("{function}: {message}"),
            ExecutionError::FunctionError { function, .. } => format!("{function} refuses its arguments"),
            ExecutionError::UndeclaredReference(_) | ExecutionError::NoSuchOverload(_) => error.to_string(),
            ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
                format!("cannot {operator} {} and {}", left.type_of(), right.type_of())
            }
            ExecutionError::IndexOutOfBounds(_) => "an index lies outside its list".to_owned(),
            ExecutionError::DuplicateKey(_) => "a map gets the same key twice".to_owned(),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".to_owned(),
            ExecutionError::Overflow(..) => "a number overflows".to_owned(),
            _ => "a value has the wrong type".to_owned(),
        }
    }
}

/// What an expression may give.
pub(super) enum Yield {
    Text(String),
    Map(BTreeMap<String, String>),
}

/// Evaluates the expressions of one object, which share a budget.
pub(super) struct Evaluator {
    version: &'static Version,
    object: Value,
    /// Whether the object has values that its stored status masks.
    pub holds_secrets: bool,
    converted: OnceCell<cel::Value>,
    budget: Budget,
}

impl Evaluator {
    pub(super) fn new(version: &'static Version, object: Value, holds_secrets: bool) -> Self {
        Self { version, object, holds_secrets, converted: OnceCell::new(), budget: Budget::new() }
    }

    pub(super) fn evaluate(&self, expression: &Expression, secrets: &Value) -> Result<Yield, String> {
        let object = self.converted.get_or_init(|| Type::Root(self.version).convert(&self.object));
        let (budget, holds_secrets) = (&self.budget, self.holds_secrets);
        on_own_stack(|| {
            let mut context = Context::with_env(Arc::clone(&ENV));
            functions::add_to(&mut context, budget);
            context.add_variable_from_value("self", object.clone());
            context.add_variable_from_value("secret", Type::Unknown.convert(secrets));
            match context.resolve(&expression.tree) {
                // `||` and `exists` swallow errors, so the budget itself is asked.
                _ if budget.is_spent() => Err("the object's expressions take too much work; simplify them".to_owned()),
                Ok(value) => accepted(&value),
                Err(error) => Err(format!("the expression fails: {}", expression.explain(&error, holds_secrets))),
            }
        })
    }
}

fn accepted(value: &cel::Value) -> Result<Yield, String> {
    let entry = |(key, value): (&Key, &cel::Value)| match (key, value) {
        (Key::String(key), cel::Value::String(value)) => Some((key.to_string(), value.to_string())),
        _ => None,
    };
    match value {
        cel::Value::String(text) => Ok(Yield::Text(text.to_string())),
        cel::Value::Map(map) => (map.map.iter().map(entry).collect::<Option<_>>().map(Yield::Map))
            .ok_or_else(|| "the expression gives a map of more than strings; convert with string()".to_owned()),
        other => Err(format!("the expression must give a string or a map of strings, but gives {}", other.type_of())),
    }
}

fn on_own_stack<T: Send, E: From<String> + Send>(work: impl FnOnce() -> Result<T, E> + Send) -> Result<T, E> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("no thread could be started for the expression: {error}"))?;
        thread.join().unwrap_or_else(|_| Err("the CEL library cannot handle the expression".to_owned().into()))
    })
}
