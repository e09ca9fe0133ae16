//! The functions that rewritten expressions call, and `aso.parseResourceId`.

use std::collections::HashMap;
use std::sync::Arc;

use cel::common::types::{CelString, Kind};
use cel::common::value::{CowVal, Val};
use cel::{Context, ExecutionError, FunctionContext, ResolveResult, Value};
use serde_json::json;
use zaffre_model::ArmId;

use super::budget::{Budget, PER_VALUE, length, weight};
use super::format;
use super::pattern::Patterns;
use super::schema::Type;

/// `(value)`: the value, whose weight is charged.
pub(super) const CHARGE: &str = "@charge";
/// `(text, pattern)`: whether the pattern is found in the text.
pub(super) const MATCHES: &str = "@matches";
/// `(text)`: the text, with a charge for splitting it at every byte.
pub(super) const CHARGE_PIECES: &str = "@chargePieces";
/// `(first, second)`: the first, with the product of their lengths charged.
pub(super) const CHARGE_PRODUCT: &str = "@chargeProduct";
/// `(object, name, zero)`: the field, or `zero` if it is unset.
pub(super) const FIELD: &str = "@field";
/// `(range)`: a list as it is; a map's keys, sorted.
pub(super) const IN_ORDER: &str = "@inOrder";
/// `(range)`: a list's positions; a map's keys, sorted.
pub(super) const KEYS: &str = "@keys";
/// `(maps)`: one map with the entries of all.
pub(super) const MERGE: &str = "@merge";
/// `(template)`: see [`format::clauses`].
pub(super) const FORMAT_CLAUSES: &str = "@formatClauses";
/// `(template, arguments)`: see [`format::arguments`].
pub(super) const FORMAT_ARGUMENTS: &str = "@formatArguments";

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;
/// A function that takes and gives values without copying them.
type InPlace = Box<dyn for<'b, 'v> Fn(&mut FunctionContext<'b, 'v>) -> Outcome<'b, 'v> + Send + Sync>;

pub(super) fn add_to(context: &mut Context, budget: &Budget) {
    let charging = |cost: fn(&[CowVal]) -> usize| -> InPlace {
        let budget = budget.clone();
        Box::new(move |call| budget.spend(|| cost(&call.args)).map(|()| call.args.swap_remove(0)))
    };
    let (patterns, of_patterns) = (Patterns::default(), budget.clone());
    let added = [
        context.add_function(CHARGE, charging(|args| weight(args[0].as_ref()))),
        context.add_function(CHARGE_PIECES, charging(|args| length(args[0].as_ref()) * PER_VALUE)),
        context.add_function(MATCHES, move |text: Arc<String>, pattern: Arc<String>| -> ResolveResult {
            patterns.is_match(&text, &pattern, &of_patterns).map(Value::Bool)
        }),
        context.add_function(
            CHARGE_PRODUCT,
            charging(|args| length(args[0].as_ref()).saturating_mul(length(args[1].as_ref()))),
        ),
        context.add_function(FIELD, Box::new(field) as InPlace),
        context.add_function(IN_ORDER, Box::new(in_order) as InPlace),
        context.add_function(KEYS, |range: Value| keys(&range)),
        context.add_function(MERGE, |maps: Value| merge(&maps)),
        context.add_function(FORMAT_CLAUSES, |template: Value| -> ResolveResult { Ok(format::clauses(template)) }),
        context.add_function(FORMAT_ARGUMENTS, |template: Value, arguments: Value| -> ResolveResult {
            Ok(format::arguments(&template, arguments))
        }),
        context.add_function("aso.parseResourceId", |id: Value| parse_resource_id(&id)),
    ];
    added.into_iter().collect::<Result<(), _>>().expect("the library has no function of these names");
}

fn field<'b, 'v>(call: &mut FunctionContext<'b, 'v>) -> Outcome<'b, 'v> {
    let zero = call.args.swap_remove(2);
    let name = call.args[1].downcast_ref::<CelString>().map(|name| CelString::from(name.inner().to_owned()));
    let name = name.ok_or_else(ExecutionError::missing_argument_or_target)?;
    let found = match call.args.swap_remove(0) {
        CowVal::Borrowed(object) => object.as_indexer().and_then(|fields| fields.get(&name).ok()),
        CowVal::Owned(object) => {
            object.as_indexer().and_then(|fields| fields.get(&name).ok()).map(|found| CowVal::Owned(found.into_owned()))
        }
    };
    Ok(found.unwrap_or(zero))
}

fn in_order<'b, 'v>(call: &mut FunctionContext<'b, 'v>) -> Outcome<'b, 'v> {
    let range = call.args.swap_remove(0);
    if range.get_type().kind() != Kind::Map {
        return Ok(range);
    }
    Box::<dyn Val>::try_from(keys(&Value::try_from(range.as_ref())?)?).map(CowVal::Owned)
}

fn keys(range: &Value) -> ResolveResult {
    match range {
        Value::List(items) => Ok((0_i64..).take(items.len()).collect::<Vec<_>>().into()),
        Value::Map(map) => {
            let mut keys: Vec<_> = map.map.keys().collect();
            keys.sort();
            Ok(keys.into())
        }
        other => {
            Err(ExecutionError::function_error("a loop", format!("needs a list or a map, not {}", other.type_of())))
        }
    }
}

fn merge(maps: &Value) -> ResolveResult {
    let not_maps = || ExecutionError::function_error("transformMapEntry", "each step must give a map");
    let Value::List(maps) = maps else { return Err(not_maps()) };
    let mut merged = HashMap::new();
    for map in maps.iter() {
        let Value::Map(map) = map else { return Err(not_maps()) };
        for (key, value) in map.map.iter() {
            if merged.insert(key.clone(), value.clone()).is_some() {
                return Err(ExecutionError::DuplicateKey(key.into()));
            }
        }
    }
    Ok(merged.into())
}

fn parse_resource_id(id: &Value) -> ResolveResult {
    let refusal = |why: String| ExecutionError::function_error("aso.parseResourceId", why);
    let Value::String(id) = id else { return Err(refusal(format!("needs a string, not {}", id.type_of()))) };
    let id = id.parse::<ArmId>().map_err(|error| refusal(error.to_string()))?;
    Ok(Type::Unknown.convert(&parts(Some(&id))))
}

/// The parts of an id under the names that Azure's SDK for Go gives them. No id stands for the tenant.
fn parts(id: Option<&ArmId>) -> serde_json::Value {
    let arm_type = id.map_or_else(|| "Microsoft.Resources/tenants".to_owned(), ArmId::arm_type);
    let (namespace, type_name) = arm_type.split_once('/').unwrap_or_default();
    let region = id.and_then(|id| id.levels().find(|level| level.collection.eq_ignore_ascii_case("locations")));
    json!({
        "name": id.map_or("", ArmId::name),
        "subscriptionId": id.and_then(ArmId::subscription).unwrap_or_default(),
        "resourceGroupName": id.and_then(ArmId::resource_group).unwrap_or_default(),
        "provider": "",
        "location": region.map_or("", |level| level.name),
        "resourceType": {"namespace": namespace, "type": type_name},
        "parent": id.map(|id| parts(id.parent().as_ref())),
    })
}
