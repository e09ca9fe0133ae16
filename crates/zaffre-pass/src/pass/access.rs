//! What an object may do, and as whom.

use zaffre_arm::Session;
use zaffre_model::names::{record, setting};
use zaffre_model::{Hold, Pace, Policy, Problem, Reason};
use zaffre_object::gate::{Circumstances, Gate, Oversight, gate};
use zaffre_object::{Annotations, Controls, Defaults, Record};
use zaffre_object::{Meta, if_found};
use zaffre_plan::Context;
use zaffre_plan::principals::Access;

use super::cluster_api::session_of_translated;
use super::draft::Draft;
use super::tracked::Tracked;
use crate::sign_in::Choice;
use crate::store::Stamp;
use crate::store::{Link, Source};
use crate::{Controller, Level, Sort};

/// Whether a watch is recent enough, or the API server must be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read {
    Cached,
    Fresh,
}

/// The defaults that a Namespace sets.
pub(super) async fn namespace_annotations(
    controller: &Controller,
    namespace: &str,
    read: Read,
) -> Result<Annotations, Problem> {
    if let Some(annotations) = controller.store.namespace(namespace).filter(|_| read == Read::Cached) {
        return Ok(annotations);
    }
    let object = controller.host.metadata(&Sort::Namespace.at("", namespace)).await.map_err(|error| {
        let message =
            format!("Cannot read Namespace {namespace}, whose annotations may forbid writing or deleting: {error}");
        Problem::warning(Reason::NamespaceUnreadable, message, Pace::Fast)
    })?;
    controller.store.set_namespace(&object, Source::Write);
    Ok(Annotations::of(&object))
}

impl Tracked<'_> {
    pub async fn controls(&self, read: Read) -> Result<Controls, Problem> {
        let (controller, record) = (self.controller, &self.record);
        let only_reads =
            record.annotations.get(setting::RECONCILE_POLICY).is_some_and(|text| text.parse() == Ok(Policy::Skip));
        let namespace = match namespace_annotations(controller, &record.key.namespace, read).await {
            // Nothing that the Namespace could say would make this object write.
            Err(_) if only_reads => Annotations::default(),
            other => other?,
        };
        let mut controls = record.controls(&namespace, &controller.settings.defaults)?;
        controls.rules.hold = controller.host.hold(&record.key.namespace);
        controls.rules.is_imported |= controller.command.is_some_and(|command| command.vouches_for_secrets);
        self.set_sync_period(controls.rules.sync_period);
        Ok(controls)
    }

    /// What may be done with the object. A deletion goes by what the API server says now.
    pub async fn gate(&self, oversight: Result<Oversight, Problem>, read: Read) -> Result<Gate, Problem> {
        let controls = match &oversight {
            Err(problem) if !self.record.face.is_deleting => Err(problem.clone()),
            _ => self.controls(if self.is_about_to_delete() { Read::Fresh } else { read }).await,
        };
        self.gate_under(oversight, self.while_deleting(controls)).await
    }

    /// A DELETE that Azure has accepted is followed to its end, or others would stay Ready for what is gone.
    ///
    /// A policy that is in doubt or keeps the resource then only forbids a further DELETE. If the polls fail, the latter lets go.
    fn while_deleting(&self, controls: Result<Controls, Problem>) -> Result<Controls, Problem> {
        if !self.record.face.is_deleting || self.is_about_to_delete() {
            return controls;
        }
        let is_going_well = self.record.shown_reason() == Some(&Reason::Deleting);
        let hold = match controls {
            Err(doubt) => Hold { reason: doubt.reason, message: doubt.message },
            Ok(own) if own.rules.policy != Policy::Manage && is_going_well => {
                Hold { reason: Reason::Deleting, message: "The reconcile policy keeps the resource".to_owned() }
            }
            Ok(own) => return Ok(own),
        };
        let mut controls = Controls::of(None, &Annotations::default(), &Annotations::default(), &Defaults::default())?;
        controls.rules.hold = Some(hold);
        Ok(controls)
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
        let weigh = |now| {
            gate(
                &self.record,
                Circumstances { deleted, is_crd_going, oversight: oversight.clone(), controls: controls.clone(), now },
            )
        };
        Ok(self.past_delay(weigh, |gate| if let Gate::Delay(_, end) = gate { Some(*end) } else { None }))
    }

    /// Once the DELETE is accepted, a pass only polls.
    pub fn is_about_to_delete(&self) -> bool {
        self.record.deletion.as_ref().is_some_and(|deletion| !deletion.is_under_way)
    }

    pub async fn is_crd_being_removed(&self) -> Result<bool, Problem> {
        let is_going = self.controller.host.is_crd_going(self.record.key.kind).await;
        is_going.map_err(|error| error.while_trying_to("check whether the CRD is being removed"))
    }
}

/// What an object of one resource says about its credential.
pub(super) fn choice_of(record: &Record, may_use_global: bool) -> Choice<'_> {
    let from = record.annotations.get(setting::CREDENTIAL_FROM).filter(|name| !name.is_empty());
    Choice { from, pinned: record.credential.as_deref(), may_use_global }
}

/// What it says once it has been placed. A database user may have taken its owner's credential, which it then keeps.
pub(super) fn lasting_choice_of(record: &Record, may_use_global: bool) -> Choice<'_> {
    let choice = choice_of(record, may_use_global);
    let is_user = record.key.kind.principal().is_some_and(zaffre_model::Principal::is_user);
    Choice { from: choice.from.or(choice.pinned.filter(|_| is_user)), ..choice }
}

impl Draft<'_> {
    /// The operator's settings say which types `ArmResource`, which bypasses RBAC by kind, and the typed kinds may reach.
    pub fn check_type(&self) -> Result<(), Problem> {
        let arm_type = self.subject().arm_type();
        if !self.record.key.kind.is_unreviewed() || self.controller.settings.arm_resource_types.allows(arm_type) {
            return Ok(());
        }
        let message = format!("The type {arm_type:?} is not in the operator's setting ZAFFRE_ARM_RESOURCE_TYPES");
        Err(Problem::error(Reason::TypeNotAllowed, message))
    }

    pub fn credential_link(&self) -> Link {
        Link::Credential((self.record.key.namespace.clone(), choice_of(&self.record, false).secret().into()))
    }

    pub async fn session(&self, controls: &Controls, read: Read) -> Result<Session, Problem> {
        let (controller, namespace) = (self.controller, &self.record.key.namespace);
        if let Some(session) = session_of_translated(self).await? {
            self.annotate(record::CREDENTIAL, None::<&str>);
            return Ok(session);
        }
        let mut choice = choice_of(&self.record, controls.may_use_global_credential);
        // Under ASO, a user whose admin has a password needs no credential. Its server is read with its owner's.
        let borrows = choice.from.is_none()
            && self.record.key.kind.principal().is_some()
            && Access::is_by_password(&self.subject());
        let owner = self.record.owner().filter(|_| borrows).and_then(|owner| controller.store.get(owner));
        if let Some(owner) = &owner {
            choice = Choice { pinned: owner.credential.as_deref(), ..choice_of(owner, choice.may_use_global) };
        } else if borrows {
            choice = lasting_choice_of(&self.record, choice.may_use_global);
        }
        let name = choice.secret();
        let mut stamp = controller.store.stamp(Sort::Secret, &(namespace.clone(), name.into()));
        // A Secret applied along with the object may not have reached the watch, and the global credential must not step in.
        if stamp.is_none() && choice.from.is_none() && read == Read::Fresh {
            let found = if_found(controller.host.metadata(&Sort::Secret.at(namespace, name)).await);
            stamp = found
                .map_err(|error| error.while_trying_to(&format!("read Secret {name}")))?
                .map(|secret| Stamp::of(Meta::of(&secret)));
        }
        let resolved =
            controller.sign_in.of_object(&self.record.key, choice, stamp.map(|stamp| stamp.resource_version)).await?;
        if let Some(secret) =
            resolved.secret.as_deref().filter(|&secret| self.record.credential.as_deref() != Some(secret))
        {
            self.emit(Level::Normal, "CredentialFrom", &format!("Using the credential in Secret {namespace}/{secret}"));
        }
        self.annotate(record::CREDENTIAL, resolved.secret);
        Ok(resolved.session)
    }

    pub fn context<'s>(&self, session: &'s Session) -> Context<'s> {
        Context {
            subscription: session.subscription(),
            allow_other_subscriptions: self.controller.settings.allow_other_subscriptions,
        }
    }
}
