//! What governs an object: its annotations, over its Namespace's, over the installation's defaults.

use std::str::FromStr;
use std::time::Duration;

use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_catalog::{Kind, quirks};
use zaffre_model::names::setting;
use zaffre_model::{Mistake, Policy, Problem, Reason, Rules};
use zaffre_plan::{Subject, compare};

use crate::{Annotations, parse_delay, parse_sync_period};

/// What a deletion may take although zaffre did not make it. A later variant allows more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consent {
    /// Nothing.
    #[default]
    Withheld,
    /// What an object has adopted.
    Adopted,
    /// That, and whatever else lies in a resource group.
    Given,
}

impl FromStr for Consent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "false" => Ok(Self::Withheld),
            "adopted" => Ok(Self::Adopted),
            "true" => Ok(Self::Given),
            _ => Err("expected true, adopted or false".to_owned()),
        }
    }
}

/// What holds where no annotation says otherwise.
#[derive(Clone, Debug)]
pub struct Defaults {
    /// The reconcile policy.
    pub policy: Policy,
    /// Whether drift is repaired.
    pub repairs_drift: bool,
    /// Whether existing resources are adopted.
    pub adopts: bool,
    /// Whether objects are protected from deletion.
    pub is_protected: bool,
    /// What deletions may take.
    pub consent: Consent,
    /// How long the deletion of a resource that is not replaceable waits.
    pub deletion_delay: Option<Duration>,
    /// The time between rechecks; none for never.
    pub sync_period: Option<Duration>,
    /// The value of owner tags, which are off without it.
    pub installation_id: Option<String>,
}

impl Default for Defaults {
    fn default() -> Self {
        let Rules { policy, repairs_drift, adopts, sync_period, installation, .. } = Rules::default();
        Self {
            policy,
            repairs_drift,
            adopts,
            is_protected: false,
            consent: Consent::Withheld,
            deletion_delay: None,
            sync_period,
            installation_id: installation,
        }
    }
}

/// What the annotations and the defaults say about one object.
#[derive(Clone, Debug, PartialEq)]
pub struct Controls {
    /// What governs its resources.
    pub rules: Rules,
    /// Whether it must not be deleted.
    pub is_protected: bool,
    /// What its deletion may take although zaffre did not make it.
    pub consent: Consent,
    /// How long the deletion of a resource that is not replaceable waits.
    pub deletion_delay: Option<Duration>,
    /// Whether its deletion may take skipped and detached resources with it.
    pub deletes_released_children: bool,
    /// Whether it may leave its namespace's credential for the global one.
    pub may_use_global_credential: bool,
}

struct Layers<'a> {
    object: &'a Annotations,
    namespace: &'a Annotations,
}

impl Layers<'_> {
    /// A mistyped value is an error and never falls to a default, which could be the one that deletes.
    fn get<T, E: Into<Mistake>>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Problem> {
        let found = (self.object.get(name).map(|value| (value, "this object")))
            .or_else(|| self.namespace.get(name).map(|value| (value, "the Namespace")));
        let invalid = |value: &str, place: &str, why: Mistake| {
            let value: String = value.chars().take(64).collect();
            let message = format!("The annotation {name} of {place} cannot be {value:?}: {}", why.message);
            Problem::error(Reason::InvalidPolicy, Mistake { message, ..why })
        };
        found.map(|(value, place)| parse(value).map_err(|why| invalid(value, place, why.into()))).transpose()
    }

    fn either(&self, name: &str, yes: &str, no: &str) -> Result<Option<bool>, Problem> {
        self.get(name, |value| {
            if value == yes || value == no { Ok(value == yes) } else { Err(format!("expected {yes} or {no}")) }
        })
    }

    fn is_on(&self, name: &str) -> Result<Option<bool>, Problem> {
        self.either(name, "true", "false")
    }
}

impl Controls {
    /// Whether the object's own policies let its resources be deleted.
    pub fn allow_deletion(&self) -> bool {
        self.rules.policy == Policy::Manage && !self.is_protected
    }

    /// Those of an object in a file. `namespace` is its Namespace, or null.
    pub fn of_manifest(subject: &Subject, namespace: &Value, defaults: &Defaults) -> Result<Self, Problem> {
        Self::of(Part::of(subject.kind), &Annotations::of(subject.object), &Annotations::of(namespace), defaults)
            .map(|controls| controls.for_kind(subject.kind))
    }

    /// Turns `manage` into `detach-on-delete` for a kind whose resources are always left in place.
    pub(crate) fn for_kind(mut self, kind: &Kind) -> Self {
        if self.rules.policy == Policy::Manage
            && !kind.storage.verbs.delete
            && quirks::mechanisms(kind.arm_type).deletion.detaches
        {
            self.rules.policy = Policy::DetachOnDelete;
        }
        self
    }

    /// Those of an object that is this `part` of a cluster, if any.
    pub fn of(
        part: Option<Part>,
        own: &Annotations,
        namespace: &Annotations,
        defaults: &Defaults,
    ) -> Result<Self, Problem> {
        match part {
            Some(part) => Self::resolve(&own.for_part(part)?, namespace, defaults),
            None => Self::resolve(own, namespace, defaults),
        }
    }

    fn resolve(object: &Annotations, namespace: &Annotations, defaults: &Defaults) -> Result<Self, Problem> {
        object.refuse_doubts(false)?;
        namespace.refuse_doubts(true)?;
        let layers = Layers { object, namespace };
        let rules = Rules {
            policy: layers.get(setting::RECONCILE_POLICY, str::parse)?.unwrap_or(defaults.policy),
            repairs_drift: layers.either(setting::DRIFT, "repair", "report")?.unwrap_or(defaults.repairs_drift),
            adopts: layers.either(setting::ADOPTION, "allow", "refuse")?.unwrap_or(defaults.adopts),
            is_imported: layers.is_on(setting::IMPORTED)?.unwrap_or(false),
            installation: defaults.installation_id.clone(),
            takes_over_from: object.get(setting::TAKE_OVER_FROM).map(str::to_owned),
            hold: None,
            lead: None,
            sync_period: layers.get(setting::SYNC_PERIOD, parse_sync_period)?.unwrap_or(defaults.sync_period),
            omitted: layers.get(setting::OMIT_FIELDS, compare::parse_paths)?.unwrap_or_default(),
            ready_states: object
                .get(setting::READY_STATES)
                .into_iter()
                .flat_map(|words| words.split(','))
                .map(|word| word.trim().to_owned())
                .collect(),
            has_own_parent: false,
        };
        Ok(Self {
            rules,
            is_protected: layers.is_on(setting::DELETION_PROTECTION)?.unwrap_or(defaults.is_protected),
            consent: layers.get(setting::DELETE_FOREIGN, str::parse)?.unwrap_or(defaults.consent),
            deletion_delay: layers.get(setting::DELETION_DELAY, parse_delay)?.unwrap_or(defaults.deletion_delay),
            deletes_released_children: layers.is_on(setting::DELETE_RELEASED_CHILDREN)?.unwrap_or(false),
            may_use_global_credential: layers.is_on(setting::USE_GLOBAL_CREDENTIAL)?.unwrap_or(false),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(object: &[(&str, &str)], namespace: &[(&str, &str)]) -> Result<Controls, Problem> {
        let defaults = Defaults { policy: Policy::DetachOnDelete, ..Defaults::default() };
        Controls::resolve(
            &Annotations::pick(object.iter().copied(), []),
            &Annotations::pick(namespace.iter().copied(), []),
            &defaults,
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
    fn a_vault_key_is_detached_where_another_kind_is_deleted() {
        let cases = [
            ("Vault", "manage", Policy::Manage),
            ("VaultKey", "manage", Policy::DetachOnDelete),
            ("VaultKey", "skip", Policy::Skip),
        ];
        for (name, policy, expected) in cases {
            let kind = zaffre_catalog::kind("keyvault.azure.com", name).unwrap();
            let controls = resolve(&[(setting::RECONCILE_POLICY, policy)], &[]).unwrap();
            assert_eq!(controls.for_kind(kind).rules.policy, expected, "{name} {policy}");
        }
    }

    #[test]
    fn a_mistake_names_its_place_and_never_falls_to_a_default() {
        let cases: [(&[_], &[_], &str); 6] = [
            (
                &[("serviceoperator.azure.com/reconcile_policy", "skip")],
                &[],
                "correct it to serviceoperator.azure.com/reconcile-policy,",
            ),
            (&[(setting::DELETION_DELAY, "never")], &[], "cannot be \"never\""),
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
