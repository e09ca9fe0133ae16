//! What the roles of the identity allow, in a subscription and in its groups.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt as _, TryStreamExt as _, stream};
use serde_json::Value;
use zaffre_files::{Azure, Use};
use zaffre_model::{Answer, ArmId, Query, QueryKind, Secrets};

pub(super) const GROUP: &str = "Microsoft.Resources/resourceGroups";
const API_VERSION: &str = "2022-04-01";
const AT_ONCE: usize = 8;

pub(super) struct Permissions {
    pub subscription: ArmId,
    /// A group that does not exist has no entry, and will inherit that of the subscription.
    by_scope: HashMap<ArmId, Vec<Value>>,
}

impl Permissions {
    /// The error says which scope cannot be read, and why.
    pub async fn read(azure: &Azure, subscription: &ArmId, uses: &[&Use]) -> Result<Self, String> {
        let groups = uses.iter().filter_map(|one| group_of(&one.id));
        let scopes: HashSet<_> = groups.chain([subscription.clone()]).collect();
        let read = async |scope: ArmId| {
            let path = format!("{}/providers/Microsoft.Authorization/permissions", scope.url_path());
            // Whoever has roles only on groups may not ask about the subscription, nor about a group that is missing.
            let query = Query { may_be_forbidden: !uses.is_empty(), ..Query::new(QueryKind::List, path, API_VERSION) };
            match azure.read(&query, &Secrets::default()).await {
                Ok(Answer::Found(Value::Array(roles))) => Ok(Some((scope, roles))),
                Ok(_) => Ok(None),
                Err(problem) => Err(format!("Cannot read the rights in {scope}: {}", problem.message)),
            }
        };
        let found: Vec<_> = stream::iter(scopes).map(read).buffered(AT_ONCE).try_collect().await?;
        let by_scope: HashMap<_, _> = found.into_iter().flatten().collect();
        if by_scope.is_empty() {
            return Err(format!("Azure does not tell the rights in {subscription}"));
        }
        Ok(Self { subscription: subscription.clone(), by_scope })
    }

    /// The narrowest scope above the resource whose roles are known.
    pub fn scope_of(&self, id: &ArmId) -> ArmId {
        group_of(id).filter(|group| self.by_scope.contains_key(group)).unwrap_or_else(|| self.subscription.clone())
    }

    pub fn allows(&self, scope: &ArmId, action: &str) -> bool {
        self.by_scope.get(scope).is_some_and(|roles| allows(roles, action))
    }

    pub fn may_register(&self, provider: &str) -> bool {
        self.allows(&self.subscription, &format!("{provider}/register/action"))
    }
}

fn group_of(id: &ArmId) -> Option<ArmId> {
    std::iter::once(id.clone()).chain(id.ancestors()).find(|id| id.is_of_type(GROUP))
}

/// `notActions` take from their own role alone, so another role may still allow the action.
fn allows(roles: &[Value], action: &str) -> bool {
    let names = |list: &Value| {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).any(|pattern| matches(pattern, action))
    };
    roles.iter().any(|role| names(&role["actions"]) && !names(&role["notActions"]))
}

/// A star stands for any text, slashes included, and case does not count.
fn matches(pattern: &str, action: &str) -> bool {
    let (pattern, action) = (pattern.to_lowercase(), action.to_lowercase());
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| action.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        let cases = [
            ("*", true),
            ("*/write", true),
            ("*/read", false),
            ("microsoft.network/*", true),
            ("Microsoft.Network/*/Write", true),
            ("Microsoft.*/virtualNetworks/*/write", true),
            ("Microsoft.Network/virtualNetworks/subnets/write", true),
            ("Microsoft.Network/virtualNetworks/write", false),
            ("Microsoft.Network/virtualNetworks", false),
            ("Microsoft.Network/virtualNetworks/subnets/*/write", false),
            ("Microsoft.Compute/*", false),
            ("", false),
        ];
        for (pattern, expected) in cases {
            assert_eq!(matches(pattern, "Microsoft.Network/virtualNetworks/subnets/write"), expected, "{pattern}");
        }
    }

    #[test]
    fn an_exception_binds_only_its_own_role() {
        let action = "Microsoft.Authorization/roleAssignments/write";
        let contributor = json!({"actions": ["*"], "notActions": ["Microsoft.Authorization/*/Write"]});
        let roles = [contributor, json!({"actions": ["Microsoft.Authorization/*"]})];
        assert!(!allows(&roles[..1], action));
        assert!(allows(&roles, action));
    }
}
