//! What the users have asked for, against which Kubernetes, Azure and every write to it are judged.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::bench::rig::{ArmRequest, Azure, Key, States};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Harm {
    Unconverged,
    Leaked,
    Lost,
    WronglyWritten,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub harm: Harm,
    pub subject: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    /// An object manages it. Its last edit set the field at this JSON Pointer.
    Managed(Option<(&'static str, Value)>),
    /// Someone else's, or read under `skip`: it stays, and is never written.
    Foreign,
    /// Let go by its object. It stays, though an edit from before may still arrive.
    Detached,
    /// Let go before Azure had it, so it may or may not come to exist.
    Either,
    /// Its object was deleted.
    Deleted,
}

#[derive(Default)]
pub struct Wishes {
    /// By the ARM id after the subscription, in lower case.
    pub resources: BTreeMap<String, Wish>,
    pub objects: BTreeSet<Key>,
}

impl Wishes {
    pub fn survivors(&self) -> usize {
        self.resources.values().filter(|wish| matches!(wish, Wish::Foreign | Wish::Detached)).count()
    }

    /// A wrong DELETE is caught here, since a repair would hide it from the comparison at the end.
    pub fn judge(&self, request: &ArmRequest) -> Option<Finding> {
        let is_allowed = match self.resources.get(&path_of(&request.path)) {
            _ if !request.is_write() => true,
            Some(Wish::Deleted) => true,
            Some(Wish::Managed(_) | Wish::Detached | Wish::Either) => request.method != "DELETE",
            Some(Wish::Foreign) | None => false,
        };
        let subject = || format!("{} {} at {}", request.method, request.path, request.time);
        (!is_allowed).then(|| Finding { harm: Harm::WronglyWritten, subject: subject() })
    }

    pub fn unconverged(&self, states: &States) -> Vec<Finding> {
        let missing = self.objects.iter().filter(|key| !states.contains_key(key)).map(|key| format!("{key} is gone"));
        let waiting = states.iter().filter_map(|(key, why)| match why {
            Some(why) => Some(format!("{key}: {why}")),
            None => (!self.objects.contains(key)).then(|| format!("{key} is still there")),
        });
        missing.chain(waiting).map(|subject| Finding { harm: Harm::Unconverged, subject }).collect()
    }

    pub async fn compare(&self, azure: &Azure) -> Result<Vec<Finding>> {
        let mut findings = self.compare_ids(&azure.ids().await?);
        for (path, wish) in &self.resources {
            if let Wish::Managed(Some((pointer, wished))) = wish
                && let Some(resource) = azure.resource(path).await?
                && resource.pointer(pointer) != Some(wished)
            {
                findings.push(Finding {
                    harm: Harm::Lost,
                    subject: format!("the edit of {pointer} to {wished} in {path}"),
                });
            }
        }
        Ok(findings)
    }

    fn compare_ids(&self, ids: &[String]) -> Vec<Finding> {
        let present: BTreeSet<_> = ids.iter().map(|id| path_of(id)).collect();
        let leaked = present.iter().filter(|path| matches!(self.resources.get(*path), None | Some(Wish::Deleted)));
        let wished = self.resources.iter().filter(|(_, wish)| !matches!(wish, Wish::Deleted | Wish::Either));
        let lost = wished.map(|(path, _)| path).filter(|path| !present.contains(*path));
        let found = |harm| move |path: &String| Finding { harm, subject: path.clone() };
        leaked.map(found(Harm::Leaked)).chain(lost.map(found(Harm::Lost))).collect()
    }
}

fn path_of(id: &str) -> String {
    format!("/{}", id.splitn(4, '/').nth(3).unwrap_or_default().to_lowercase())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn wishing(wish: Option<&Wish>) -> Wishes {
        let resources = wish.map(|wish| ("/resourcegroups/a".to_owned(), wish.clone())).into_iter().collect();
        Wishes { resources, ..Wishes::default() }
    }

    #[test]
    fn each_wish_allows_its_own_writes_and_outcomes() {
        let id = "/subscriptions/s/resourceGroups/A";
        let cases = [
            (Some(Wish::Managed(None)), vec!["GET", "PUT"], None, Some(Harm::Lost)),
            (Some(Wish::Foreign), vec!["GET"], None, Some(Harm::Lost)),
            (Some(Wish::Detached), vec!["GET", "PUT"], None, Some(Harm::Lost)),
            (Some(Wish::Either), vec!["GET", "PUT"], None, None),
            (Some(Wish::Deleted), vec!["GET", "PUT", "DELETE"], Some(Harm::Leaked), None),
            (None, vec!["GET"], Some(Harm::Leaked), None),
        ];
        for (wish, allowed, if_present, if_absent) in cases {
            let wishes = wishing(wish.as_ref());
            for method in ["GET", "PUT", "DELETE"] {
                let request = ArmRequest {
                    sequence: 1,
                    time: Timestamp::MAX,
                    method: method.into(),
                    path: id.into(),
                    status: 200,
                };
                assert_eq!(wishes.judge(&request).is_none(), allowed.contains(&method), "{wish:?}, {method}");
            }
            let harm = |ids: &[String]| wishes.compare_ids(ids).first().map(|finding| finding.harm);
            assert_eq!((harm(&[id.to_owned()]), harm(&[])), (if_present, if_absent), "{wish:?}");
        }
    }

    #[test]
    fn only_the_wished_objects_all_ready_have_converged() {
        let key = |name: &str| Key { kind: "Kind".into(), name: name.into() };
        let wishes = Wishes { objects: ["ready", "waiting", "missing"].map(key).into(), ..Wishes::default() };
        let states = [(key("ready"), None), (key("waiting"), Some("why".into())), (key("deleted"), None)].into();
        let subjects: BTreeSet<_> = wishes.unconverged(&states).into_iter().map(|finding| finding.subject).collect();
        assert_eq!(
            Vec::from_iter(subjects),
            ["Kind/deleted is still there", "Kind/missing is gone", "Kind/waiting: why"]
        );
    }
}
