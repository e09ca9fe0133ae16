//! One pass over a parsed expression. It checks and defaults fields by their types, notes which secrets are read,
//! expands loops with two variables, fixes the order of loops over maps, and charges each value to the budget.

use std::mem::take;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr, operators};
use zaffre_catalog::{Output, Version};
use zaffre_model::Mistake;

use super::functions::{
    CHARGE, CHARGE_PIECES, CHARGE_PRODUCT, FIELD, FORMAT_ARGUMENTS, FORMAT_CLAUSES, IN_ORDER, MATCHES,
};
use super::schema::Type;
use super::syntax::{bind, call, has_two_variables, node, text, variable, with_one_variable};

const SECRET: &str = "secret";

/// The expression to evaluate, and the secret outputs that it reads.
pub(super) fn rewrite(
    parsed: IdedExpr,
    version: &'static Version,
    offered: Option<&'static [Output]>,
) -> Result<(IdedExpr, Vec<&'static Output>), Mistake> {
    let mut rewriter = Rewriter { scope: vec![("self".to_owned(), Type::Root(version))], offered, read: Vec::new() };
    let (tree, _) = rewriter.visit(parsed)?;
    Ok((tree, rewriter.read))
}

type Typed = Result<(IdedExpr, Type), Mistake>;

struct Rewriter {
    /// The variables, innermost last.
    scope: Vec<(String, Type)>,
    offered: Option<&'static [Output]>,
    read: Vec<&'static Output>,
}

impl Rewriter {
    fn visit(&mut self, expression: IdedExpr) -> Typed {
        match expression.expr {
            Expr::Ident(ref name) => {
                if self.is_secret(&expression) {
                    self.read_secret(None)?;
                }
                let found = self.variable(name).cloned().unwrap_or_default();
                Ok((expression, found))
            }
            Expr::Select(select) => self.select(select),
            Expr::Call(call) if has_two_variables(&call) => self.visit(with_one_variable(call)?),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(*comprehension),
            Expr::List(mut list) => {
                let mut item_type = Type::Unknown;
                for element in &mut list.elements {
                    item_type = item_type.or(self.charge(element)?);
                }
                Ok((node(Expr::List(list)), Type::List(Box::new(item_type))))
            }
            Expr::Map(mut map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.charge(&mut entry.key)?;
                        self.charge(&mut entry.value)?;
                    }
                }
                Ok((node(Expr::Map(map)), Type::Unknown))
            }
            Expr::Literal(_) => Ok((expression, Type::Unknown)),
            Expr::Struct(_) | Expr::Unspecified => Err(Mistake::advised("cannot build a message", "use a map")),
        }
    }

    fn in_place(&mut self, expression: &mut IdedExpr) -> Result<Type, Mistake> {
        let (rewritten, found) = self.visit(take(expression))?;
        *expression = rewritten;
        Ok(found)
    }

    /// Rewrites an operand so that its weight is charged whenever it is evaluated.
    fn charge(&mut self, operand: &mut IdedExpr) -> Result<Type, Mistake> {
        let found = self.in_place(operand)?;
        // What these hold is paid for. The evaluator also needs to see `accumulator + [item]` to append in place.
        let is_paid = match &operand.expr {
            Expr::List(_) | Expr::Map(_) => true,
            Expr::Ident(name) => name.starts_with('@'),
            _ => false,
        };
        if !is_paid {
            *operand = call(CHARGE, vec![take(operand)]);
        }
        Ok(found)
    }

    fn variable(&self, name: &str) -> Option<&Type> {
        self.scope.iter().rev().find(|(own, _)| own == name).map(|(_, found)| found)
    }

    fn is_secret(&self, expression: &IdedExpr) -> bool {
        matches!(&expression.expr, Expr::Ident(name) if name.trim_start_matches('.') == SECRET && self.variable(name).is_none())
    }

    /// Notes that this secret is read; without a name, that any may be.
    fn read_secret(&mut self, name: Option<&str>) -> Result<(), Mistake> {
        let misplaced = || Mistake::advised("cannot use `secret` for a ConfigMap", "move it to secretExpressions");
        let offered = self.offered.ok_or_else(misplaced)?;
        if let Some(name) = name.filter(|name| offered.iter().all(|output| output.key != *name)) {
            let names: Vec<_> = offered.iter().map(|output| output.key).collect();
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            return Err(Mistake::advised(format!("there is no secret {name:?}"), format!("this kind has {known}")));
        }
        self.read.extend(offered.iter().filter(|output| name.is_none_or(|name| output.key == name)));
        Ok(())
    }

    /// Rewrites what `field` is selected from, and gives its type and the field's.
    fn holder(&mut self, holder: &mut IdedExpr, field: &str) -> Result<(Type, Type), Mistake> {
        if self.is_secret(holder) {
            return self.read_secret(Some(field)).map(|()| Default::default());
        }
        let holder_type = self.in_place(holder)?;
        let field_type =
            holder_type.field(field).ok_or_else(|| format!("there is no field {field:?} at this version"))?;
        Ok((holder_type, field_type))
    }

    fn select(&mut self, mut select: SelectExpr) -> Typed {
        select.field = unescaped(&select.field);
        let (holder_type, field_type) = self.holder(&mut select.operand, &select.field)?;
        Ok(if select.test {
            (node(Expr::Select(select)), Type::Unknown)
        } else if holder_type.is_object() {
            (call(FIELD, vec![*select.operand, text(&select.field), field_type.zero()]), field_type)
        } else {
            (node(Expr::Select(select)), field_type)
        })
    }

    fn call(&mut self, mut call: CallExpr) -> Typed {
        let found = match (call.func_name.as_str(), call.args.as_mut_slice()) {
            (operator @ (operators::OPT_SELECT | operators::OPT_INDEX | operators::INDEX), [holder, key]) => {
                let found = if let Expr::Literal(LiteralValue::String(name)) = &key.expr {
                    let name = if operator == operators::OPT_SELECT { unescaped(name) } else { name.to_string() };
                    *key = text(&name);
                    self.holder(holder, &name)?.1
                } else {
                    self.charge(key)?;
                    self.in_place(holder)?.element()
                };
                if operator == operators::INDEX { found } else { Type::Unknown }
            }
            (operators::CONDITIONAL, [condition, then, otherwise]) => {
                self.in_place(condition)?;
                self.in_place(then)?.or(self.in_place(otherwise)?)
            }
            (operators::ADD, [left, right]) => self.charge(left)?.or(self.charge(right)?),
            (_, args) => {
                for argument in args {
                    self.charge(argument)?;
                }
                // The target of `optional.of(x)` is a namespace.
                let is_value = |target: &IdedExpr| match &target.expr {
                    Expr::Ident(name) => self.variable(name).is_some() || self.is_secret(target),
                    _ => true,
                };
                if let Some(target) = call.target.as_deref_mut().filter(|target| is_value(target)) {
                    self.charge(target)?;
                }
                return Ok((with_care(call), Type::Unknown));
            }
        };
        Ok((node(Expr::Call(call)), found))
    }

    fn comprehension(&mut self, mut fold: ComprehensionExpr) -> Typed {
        let range = self.charge(&mut fold.iter_range)?;
        fold.iter_range = call(IN_ORDER, vec![take(&mut fold.iter_range)]);
        let start = self.charge(&mut fold.accu_init)?;
        let item = if matches!(range, Type::List(_)) { range.element() } else { Type::Unknown };
        let outer = self.scope.len();
        self.scope.extend([(fold.accu_var.clone(), start.clone()), (fold.iter_var.clone(), item)]);
        self.in_place(&mut fold.loop_cond)?;
        let step = self.in_place(&mut fold.loop_step)?;
        self.scope.truncate(outer);
        self.scope.push((fold.accu_var.clone(), start.or(step)));
        let found = self.charge(&mut fold.result)?;
        self.scope.truncate(outer);
        Ok((node(Expr::Comprehension(Box::new(fold))), found))
    }
}

/// Handles the functions that cost more than their arguments weigh, and `format`, which has changed since version 3.
fn with_care(mut function: CallExpr) -> IdedExpr {
    let (first, second) = ("@first", "@second");
    let both = |name| call(name, vec![variable(first), variable(second)]);
    let (position, target, argument) = match (function.func_name.as_str(), function.args.len()) {
        ("replace", 2..) => (1, both(CHARGE_PRODUCT), variable(second)),
        ("join" | "indexOf" | "lastIndexOf", 1..) => (0, both(CHARGE_PRODUCT), variable(second)),
        ("split", 1..) => (0, call(CHARGE_PIECES, vec![variable(first)]), variable(second)),
        ("format", 1) => (0, call(FORMAT_CLAUSES, vec![variable(first)]), both(FORMAT_ARGUMENTS)),
        ("matches", count) if count + usize::from(function.target.is_some()) == 2 => {
            return call(MATCHES, function.target.map(|text| *text).into_iter().chain(function.args).collect());
        }
        _ => return node(Expr::Call(function)),
    };
    let Some(own_target) = function.target.take() else { return node(Expr::Call(function)) };
    function.target = Some(Box::new(target));
    let own_argument = std::mem::replace(&mut function.args[position], argument);
    bind(first, *own_target, bind(second, own_argument, node(Expr::Call(function))))
}

/// A field's name without the escapes by which CEL spells what is no identifier.
fn unescaped(name: &str) -> String {
    let escapes = [("__dot__", "."), ("__dash__", "-"), ("__slash__", "/"), ("__underscores__", "__")];
    let plain = escapes.iter().fold(name.to_owned(), |name, (escape, plain)| name.replace(escape, plain));
    let keyword = name.strip_prefix("__").and_then(|name| name.strip_suffix("__"));
    keyword.filter(|word| plain == name && word.chars().all(|c| c.is_ascii_lowercase())).map_or(plain, str::to_owned)
}
