//! What an object may do, and as whom.

use jiff::Timestamp;
use zaffre_arm::Session;
use zaffre_model::names::{record, setting};
use zaffre_model::{Pace, Policy, Problem, Reason};
use zaffre_object::gate::{Circumstances, Gate, Oversight, gate};
use zaffre_object::{Annotations, Controls, Record};
use zaffre_plan::Context;

use super::draft::Draft;
use super::tracked::Tracked;
use crate::api::{core_path, if_found};
use crate::credentials::Choice;
use crate::events::Level;
use crate::operate::Shared;
use crate::store::{InputKind, Link, Source};
use crate::watch::{namespace_of, stamp_of};

/// Whether a watch is recent enough, or the API server must be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read {
    Cached,
    Fresh,
}

/// The defaults that a Namespace sets.
pub(super) async fn namespace_annotations(
    shared: &Shared,
    namespace: &str,
    read: Read,
) -> Result<Annotations, Problem> {
    if let Some(annotations) = shared.store.namespace(namespace).filter(|_| read == Read::Cached) {
        return Ok(annotations);
    }
    let metadata = shared.api.metadata(format!("/api/v1/namespaces/{namespace}")).await.map_err(|error| {
        let message =
            format!("Cannot read Namespace {namespace}, whose annotations may forbid writing or deleting: {error}");
        Problem::warning(Reason::NamespaceUnreadable, message, Pace::Fast)
    })?;
    shared.store.set_namespace(&metadata, Source::Write);
    Ok(namespace_of(&metadata).annotations)
}

impl Tracked<'_> {
    pub async fn controls(&self, read: Read) -> Result<Controls, Problem> {
        let (shared, record) = (self.shared, &self.record);
        let only_reads =
            record.annotations.get(setting::RECONCILE_POLICY).is_some_and(|text| text.parse() == Ok(Policy::Skip));
        let namespace = match namespace_annotations(shared, &record.key.namespace, read).await {
            // Nothing that the Namespace could say would make this object write.
            Err(_) if only_reads => Annotations::default(),
            other => other?,
        };
        let mut controls = record.controls(&namespace, &shared.settings.defaults)?;
        controls.rules.hold = shared.brake.hold(&record.key.namespace);
        self.set_sync_period(controls.rules.sync_period);
        Ok(controls)
    }

    /// What may be done with the object. A deletion goes by what the API server says now.
    pub async fn gate(&self, oversight: Result<Oversight, Problem>, read: Read) -> Result<Gate, Problem> {
        let controls = match &oversight {
            Err(problem) if !self.record.face.is_deleting => Err(problem.clone()),
            _ => self.controls(if self.is_about_to_delete() { Read::Fresh } else { read }).await,
        };
        self.gate_under(oversight, controls).await
    }

    /// What may be done with an object that these controls govern.
    pub async fn gate_under(
        &self,
        oversight: Result<Oversight, Problem>,
        controls: Result<Controls, Problem>,
    ) -> Result<Gate, Problem> {
        let is_crd_going = self.is_about_to_delete() && self.is_crd_being_removed().await?;
        if self.is_about_to_delete() && !is_crd_going {
            self.read_fresh().await?;
        }
        let deleted = self.record.deletion.as_ref().map(|deletion| deletion.since);
        Ok(gate(&self.record, Circumstances { deleted, is_crd_going, oversight, controls, now: Timestamp::now() }))
    }

    /// Once the DELETE is accepted, a pass only polls.
    pub fn is_about_to_delete(&self) -> bool {
        self.record.deletion.as_ref().is_some_and(|deletion| !deletion.is_under_way)
    }

    pub async fn is_crd_being_removed(&self) -> Result<bool, Problem> {
        let kind = self.record.key.kind;
        let crd = (self.shared.api.crd_metadata(&format!("{}.{}", kind.plural, kind.group)).await)
            .map_err(|error| error.while_trying_to("check whether the CRD is being removed"))?;
        Ok(crd.is_none_or(|crd| crd.deletion_timestamp.is_some()))
    }
}

/// What an object of one resource says about its credential.
pub(super) fn choice_of(record: &Record, may_use_global: bool) -> Choice<'_> {
    let from = record.annotations.get(setting::CREDENTIAL_FROM).filter(|name| !name.is_empty());
    Choice { from, pinned: record.credential.as_deref(), may_use_global }
}

impl Draft<'_> {
    /// `ArmResource` bypasses RBAC by kind, so the operator's settings say which types it may reach.
    pub fn check_type(&self) -> Result<(), Problem> {
        let arm_type = self.subject().arm_type();
        if !self.record.key.kind.is_generic() || self.shared.settings.arm_resource_types.allows(arm_type) {
            return Ok(());
        }
        let message = format!("The type {arm_type:?} is not in the operator's setting ZAFFRE_ARM_RESOURCE_TYPES");
        Err(Problem::error(Reason::TypeNotAllowed, message))
    }

    pub fn credential_link(&self) -> Link {
        Link::Credential((self.record.key.namespace.clone(), choice_of(&self.record, false).secret().into()))
    }

    pub async fn session(&self, controls: &Controls, read: Read) -> Result<Session, Problem> {
        let (shared, namespace) = (self.shared, &self.record.key.namespace);
        let choice = choice_of(&self.record, controls.may_use_global_credential);
        let name = choice.secret();
        let mut stamp = shared.store.stamp(InputKind::Secret, &(namespace.clone(), name.into()));
        // A Secret applied along with the object may not have reached the watch, and the global credential must not step in.
        if stamp.is_none() && choice.from.is_none() && read == Read::Fresh {
            let found = if_found(shared.api.metadata(core_path(namespace, "secrets", name)).await);
            stamp =
                found.map_err(|error| error.while_trying_to(&format!("read Secret {name}")))?.as_ref().map(stamp_of);
        }
        let version = stamp.map(|stamp| stamp.resource_version.to_string());
        let resolved = shared.credentials.resolve(namespace, choice, |_| version.clone()).await?;
        if let Some(secret) = resolved.secret.as_deref().filter(|&secret| choice.pinned != Some(secret)) {
            self.emit(Level::Normal, "CredentialFrom", &format!("Using the credential in Secret {namespace}/{secret}"));
        }
        self.annotate(record::CREDENTIAL, resolved.secret);
        Ok(resolved.session)
    }

    pub fn context<'s>(&self, session: &'s Session) -> Context<'s> {
        Context {
            subscription: session.subscription(),
            allow_other_subscriptions: self.shared.settings.allow_other_subscriptions,
        }
    }
}
