//! Whether a list shows a resource as its own GET does, wherever the catalog says so.

use std::collections::BTreeSet;

use anyhow::Context as _;
use serde::Deserialize;
use serde_json::Value;
use zaffre_catalog::quirks::{self, Shown};

use super::client::{Client, Resource};
use super::difference;
use super::table::{Seen, Table, Topic};

const QUIRKS: &str = include_str!("../../../crates/zaffre-catalog/quirks/lists.yaml");

#[derive(Deserialize)]
struct Quirks {
    alike: Vec<String>,
}

pub(super) async fn test(client: &Client, resource: &Resource, table: &Table) {
    let (id, arm_type) = (&resource.id, &resource.id.arm_type());
    let (Some(shown), Some(parent), Some(level)) = (quirks::shown(arm_type), id.parent(), id.levels().last()) else {
        return;
    };
    let claim = |assumption| table.claim(Topic::List, arm_type, assumption, "equal");
    let lists = match shown {
        Shown::InParent(field) => {
            let children = async {
                let body = client.get(&Resource { id: parent, ..resource.clone() }).await?.body;
                Ok(body["properties"][field].as_array().cloned().unwrap_or_default())
            };
            return claim("Its parent's body shows what a GET does").compare(compare(client, resource, children).await);
        }
        Shown::InSharedList(list) => vec![("Its parent's list shows what a GET does", parent, list.to_owned())],
        Shown::InOwnList if level.provider.is_none() => {
            vec![("Its parent's list shows what a GET does", parent, level.collection.to_owned())]
        }
        Shown::InOwnList => {
            let assumptions = ["The group's list shows what a GET does", "The subscription's list shows the same"];
            let scopes = assumptions.into_iter().zip(id.ancestors());
            scopes.map(|(assumption, scope)| (assumption, scope, format!("providers/{arm_type}"))).collect()
        }
    };
    for (assumption, scope, list) in lists {
        let path = format!("{}/{list}", scope.url_path());
        claim(assumption).compare(compare(client, resource, client.list(&path, resource.api_version)).await);
    }
}

async fn compare(
    client: &Client,
    resource: &Resource,
    items: impl Future<Output = anyhow::Result<Vec<Value>>>,
) -> anyhow::Result<String> {
    let (items, own) = (items.await?, client.get(resource).await?.body);
    Ok(match find(&items, resource) {
        Some(item) => difference::describe(item, &own, &["systemdata"]),
        None => "not listed".to_owned(),
    })
}

pub(super) fn find<'a>(items: &'a [Value], resource: &Resource) -> Option<&'a Value> {
    items.iter().find(|item| item["id"].as_str().is_some_and(|id| id.eq_ignore_ascii_case(resource.id.as_str())))
}

/// Gives a row to each entry of the catalog that no sample stands for, so that the table does not pass for complete.
pub(super) fn name_the_untested(sampled: &BTreeSet<&str>, table: &Table) -> anyhow::Result<()> {
    let Quirks { alike } = serde_saphyr::from_str(QUIRKS).context("cannot read lists.yaml")?;
    for entry in alike.iter().filter(|entry| !sampled.iter().any(|arm_type| arm_type.starts_with(*entry))) {
        let claim = table.claim(Topic::List, entry, "A list shows what a GET does", "equal");
        claim.judge(Ok(Seen::skipped("there is no sample of it")));
    }
    Ok(())
}
