//! The reads that show many resources at once.

use serde_json::Value;
use zaffre_catalog::quirks::{self, Shown};
use zaffre_model::ArmId;

const GROUP: &str = "Microsoft.Resources/resourceGroups";

/// A list, or the body of a parent that holds its children.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Listing {
    /// All that it shows lies under this, or is this.
    pub scope: ArmId,
    /// The rest of the list's path; none for the body of `scope` itself.
    collection: Option<String>,
    /// Where its items hold their children.
    children: &'static [String],
}

impl Listing {
    /// Those that show a resource as its own GET would, the widest first.
    pub fn all_of(id: &ArmId) -> Vec<Self> {
        let arm_type = id.arm_type();
        let children = quirks::children_in_body(&arm_type);
        let list = |scope, collection: &str| Self { scope, collection: Some(collection.to_owned()), children };
        let (Some(shown), Some(parent), Some(level)) = (quirks::shown(&arm_type), id.parent(), id.levels().last())
        else {
            return Vec::new();
        };
        let mut all = match shown {
            Shown::InParent(_) => return Self::all_of(&parent),
            Shown::InSharedList(collection) => vec![list(parent, collection)],
            Shown::InOwnList if level.provider.is_none() => vec![list(parent, level.collection)],
            Shown::InOwnList => {
                let subscription = id.subscription().and_then(|name| ArmId::of_subscription(name).ok());
                let group = id.resource_group().and_then(|name| ArmId::build(subscription.as_ref(), GROUP, name).ok());
                let collection = format!("providers/{arm_type}");
                subscription.into_iter().chain(group).map(|scope| list(scope, &collection)).collect()
            }
        };
        all.extend((!children.is_empty()).then(|| Self { scope: id.clone(), collection: None, children }));
        all
    }

    pub fn is_list(&self) -> bool {
        self.collection.is_some()
    }

    pub fn path(&self) -> String {
        let scope = self.scope.url_path();
        self.collection.as_ref().map_or(scope.clone(), |collection| format!("{scope}/{collection}"))
    }

    /// An item, and the children that it holds.
    pub fn resources_in<'a>(&self, item: &'a Value) -> impl Iterator<Item = &'a Value> {
        let children = self.children.iter().filter_map(|list| item["properties"][list].as_array()).flatten();
        std::iter::once(item).chain(children)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listings_narrow_from_the_subscription_to_the_parent() {
        let networks =
            ["/providers/N/virtualNetworks", "/G/providers/N/virtualNetworks", "/G/providers/N/virtualNetworks/v"];
        let cases: [(&str, &[&str]); 6] = [
            ("/G", &["/resourceGroups"]),
            ("/G/providers/N/virtualNetworks/v", &networks),
            ("/G/providers/N/virtualNetworks/v/subnets/s", &networks),
            ("/G/providers/N/privateDnsZones/z/A/www", &["/G/providers/N/privateDnsZones/z/ALL"]),
            ("/G/providers/N/dnsZones/z/A/www", &["/G/providers/N/dnsZones/z/A"]),
            ("/G/providers/Microsoft.Web/sites/w", &[]),
        ];
        let whole = |path: &str| {
            format!("/subscriptions/s{path}").replace("/G", "/resourceGroups/g").replace("/N/", "/Microsoft.Network/")
        };
        for (id, expected) in cases {
            let paths: Vec<_> = Listing::all_of(&whole(id).parse().unwrap()).iter().map(Listing::path).collect();
            assert_eq!(paths, expected.iter().map(|path| whole(path)).collect::<Vec<_>>(), "{id}");
        }
    }
}
