//! The annotations that govern an object, with its namespace's and the operator's defaults.

use std::collections::BTreeMap;

use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_capi::{pool, zone};
use zaffre_model::names::setting;
use zaffre_model::{Policy, Problem, Reason, Rules};
use zaffre_plan::Subject;

use crate::settings::{Settings, parse_period};

/// These may stand on a Namespace too.
pub(crate) const INHERITED: [&str; 5] =
    [setting::RECONCILE_POLICY, setting::DRIFT, setting::ADOPTION, setting::DELETION_PROTECTION, setting::SYNC_PERIOD];
pub(crate) const OBJECT_ONLY: [&str; 7] = [
    setting::CREDENTIAL_FROM,
    setting::USE_GLOBAL_CREDENTIAL,
    setting::IGNORE_FIELDS,
    setting::CHECK_NOW,
    setting::DELETE_RELEASED_CHILDREN,
    setting::TAKE_OVER_FROM,
    setting::IMPORTED,
];
const ONE_RESOURCE_ONLY: [&str; 3] = [setting::CREDENTIAL_FROM, setting::USE_GLOBAL_CREDENTIAL, setting::IGNORE_FIELDS];
/// For all else, an instance of a pool follows the pool.
const OF_POOL_MACHINE: [&str; 3] = [setting::RECONCILE_POLICY, setting::DELETION_PROTECTION, setting::CHECK_NOW];
const RECORDS: [&str; 5] = {
    use zaffre_model::names::record;
    [record::INTENT, record::VERSION, record::CREDENTIAL, record::RELEASED_CHILDREN, zaffre_capi::aks::MARK]
};

/// The annotations of an object or a Namespace that users set for the operator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Annotations(BTreeMap<String, String>);

impl Annotations {
    /// Keeps the known ones, and unknown ones under our prefix so that a misspelt name can be reported.
    pub fn pick<'a>(all: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let is_record =
            |name: &str| RECORDS.contains(&name) || zone::RECORDS.contains(&name) || name == pool::HELD_SIZE;
        let is_setting = |name: &str| is_known(name) || name.starts_with("zaffre.dev/") && !is_record(name);
        Self(
            all.into_iter()
                .filter(|(name, _)| is_setting(name))
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    /// Those of a whole object, which may be null.
    pub fn of(object: &Value) -> Self {
        let all = object["metadata"]["annotations"].as_object().into_iter().flatten();
        Self::pick(all.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?))))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Those of a Cluster API object that govern it as they would any other. The rest is for its recipe, or refused.
    pub fn for_part(&self, part: Part) -> Result<Self, Problem> {
        let is_misplaced = |name: &&str| match part {
            Part::PoolMachine => is_known(name) && !OF_POOL_MACHINE.contains(name),
            _ => ONE_RESOURCE_ONLY.contains(name),
        };
        if let Some(name) = self.0.keys().map(String::as_str).find(is_misplaced) {
            let message = format!("The annotation {name} has no meaning on an {}; remove it", part.kind().name);
            return Err(Problem::error(Reason::InvalidPolicy, message));
        }
        let mut common = self.clone();
        common.0.retain(|name, _| part != Part::Cluster || !zone::ANNOTATIONS.contains(&name.as_str()));
        Ok(common)
    }
}

fn is_known(name: &str) -> bool {
    INHERITED.contains(&name) || OBJECT_ONLY.contains(&name)
}

/// What the annotations and the settings say about one object.
#[derive(Clone, Debug, PartialEq)]
pub struct Controls {
    /// What governs its resources.
    pub rules: Rules,
    /// Whether it must not be deleted.
    pub is_protected: bool,
    /// Whether its deletion may take skipped and detached resources with it.
    pub deletes_released_children: bool,
    pub(crate) may_use_global_credential: bool,
}

struct Layers<'a> {
    object: &'a Annotations,
    namespace: &'a Annotations,
}

impl Layers<'_> {
    /// A mistyped value is an error and never falls to a default, which could be the one that deletes.
    fn get<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<Option<T>, Problem> {
        let found = (self.object.get(name).map(|value| (value, "this object")))
            .or_else(|| self.namespace.get(name).map(|value| (value, "the Namespace")));
        let invalid = |value: &str, place: &str, why: String| {
            let value: String = value.chars().take(64).collect();
            Problem::error(
                Reason::InvalidPolicy,
                format!("The annotation {name} of {place} cannot be {value:?}: {why}"),
            )
        };
        found.map(|(value, place)| parse(value).map_err(|why| invalid(value, place, why))).transpose()
    }

    fn either(&self, name: &str, yes: &str, no: &str) -> Result<Option<bool>, Problem> {
        self.get(name, |value| {
            if value == yes || value == no { Ok(value == yes) } else { Err(format!("expected {yes} or {no}")) }
        })
    }

    fn is_on(&self, name: &str) -> Result<Option<bool>, Problem> {
        self.either(name, "true", "false")
    }

    /// A misspelt protection must not pass for none.
    fn refuse_unknown_names(&self) -> Result<(), Problem> {
        let on_object = self.object.0.keys().find(|name| !is_known(name)).map(|name| (name, "an object"));
        let on_namespace = || {
            // ASO passes over this one there, so manifests written for it may have it.
            let is_misplaced =
                |name: &&String| !INHERITED.contains(&name.as_str()) && *name != setting::CREDENTIAL_FROM;
            self.namespace.0.keys().find(is_misplaced).map(|name| (name, "a Namespace"))
        };
        on_object.or_else(on_namespace).map_or(Ok(()), |(name, place)| {
            let message = format!("{name} is not an annotation that zaffre knows on {place}; correct or remove it");
            Err(Problem::error(Reason::InvalidPolicy, message))
        })
    }
}

impl Controls {
    /// Those of an object in a file. `namespace` is its Namespace, or null.
    pub fn of_manifest(subject: &Subject, namespace: &Value, settings: &Settings) -> Result<Self, Problem> {
        let own = match Part::of(subject.kind) {
            Some(part) => Annotations::of(subject.object).for_part(part)?,
            None => Annotations::of(subject.object),
        };
        Self::resolve(&own, &Annotations::of(namespace), settings)
    }

    pub(crate) fn resolve(object: &Annotations, namespace: &Annotations, settings: &Settings) -> Result<Self, Problem> {
        let layers = Layers { object, namespace };
        layers.refuse_unknown_names()?;
        let rules = Rules {
            policy: layers.get(setting::RECONCILE_POLICY, str::parse::<Policy>)?.unwrap_or(settings.default_policy),
            repairs_drift: layers.either(setting::DRIFT, "repair", "report")?.unwrap_or(settings.repairs_drift),
            adopts: layers.either(setting::ADOPTION, "allow", "refuse")?.unwrap_or(settings.adopts),
            is_imported: layers.is_on(setting::IMPORTED)?.unwrap_or(false),
            installation: settings.installation_id.clone(),
            takes_over_from: object.get(setting::TAKE_OVER_FROM).map(str::to_owned),
            hold: None,
            sync_period: layers.get(setting::SYNC_PERIOD, parse_period)?.unwrap_or(settings.sync_period),
        };
        Ok(Self {
            rules,
            is_protected: layers.is_on(setting::DELETION_PROTECTION)?.unwrap_or(settings.deletion_protection),
            deletes_released_children: layers.is_on(setting::DELETE_RELEASED_CHILDREN)?.unwrap_or(false),
            may_use_global_credential: layers.is_on(setting::USE_GLOBAL_CREDENTIAL)?.unwrap_or(false),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(object: &[(&str, &str)], namespace: &[(&str, &str)]) -> Result<Controls, Problem> {
        let settings = Settings { default_policy: Policy::DetachOnDelete, ..Settings::default() };
        Controls::resolve(
            &Annotations::pick(object.iter().copied()),
            &Annotations::pick(namespace.iter().copied()),
            &settings,
        )
    }

    #[test]
    fn the_object_wins_over_its_namespace_and_that_over_the_default() {
        let (skip, manage) = ([(setting::RECONCILE_POLICY, "skip")], [(setting::RECONCILE_POLICY, "manage")]);
        assert_eq!(resolve(&manage, &skip).unwrap().rules.policy, Policy::Manage);
        assert_eq!(resolve(&[], &skip).unwrap().rules.policy, Policy::Skip);
        assert_eq!(resolve(&[("other.io/x", "y")], &[]).unwrap().rules.policy, Policy::DetachOnDelete);
    }

    #[test]
    fn a_mistake_names_its_place_and_never_falls_to_a_default() {
        let cases: [(&[_], &[_], &str); 4] = [
            (&[(setting::RECONCILE_POLICY, "Skip")], &[], "of this object cannot be \"Skip\""),
            (&[], &[(setting::DELETION_PROTECTION, "yes")], "of the Namespace cannot be \"yes\""),
            (&[("zaffre.dev/delete-protection", "true")], &[], "delete-protection is not an annotation"),
            (&[], &[(setting::DELETE_RELEASED_CHILDREN, "true")], "knows on a Namespace"),
        ];
        for (object, namespace, expected) in cases {
            let problem = resolve(object, namespace).unwrap_err();
            assert!(problem.message.contains(expected), "{problem}");
        }
    }
}
