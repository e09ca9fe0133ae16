//! Where an object's spec puts its resource, and how the object is tied to its owner.

use std::borrow::Cow;

use zaffre_model::ArmId;
use zaffre_model::names::{label, record};
use zaffre_plan::{Above, Site, Subject, site};

use crate::memory::{Signature, digest_of};
use crate::{Key, Meta, label_value};

/// How Kubernetes has an object tied to the owner that its spec names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tie {
    /// Not at all.
    None,
    /// By a reference to the object with this UID.
    Reference(Box<str>),
    /// It was, until someone else took the reference off, as a deletion with `--cascade=orphan` does.
    Cut(Box<str>),
}

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(crate) struct Placement {
    pub site: Site<Key>,
    pub arm_type: Cow<'static, str>,
    pub tie: Tie,
    /// A foreground deletion of the owner waits for the object.
    pub blocks_owner: bool,
    /// Kubernetes keeps the object for the sake of another owner.
    pub has_other_owner: bool,
    /// The spec names another owner than it did when the object was last placed.
    pub has_new_owner: bool,
    /// The stored id is not the one that the memory is of.
    pub is_id_altered: bool,
}

pub(super) fn stored_id(meta: Meta) -> Option<ArmId> {
    record::IDS.into_iter().find_map(|name| meta.annotation(name)?.parse().ok())
}

/// Whether an object whose memory names no object is a copy under another name, which has no status of its own yet.
pub(super) fn is_renamed_copy(subject: &Subject) -> bool {
    let is_another = |id: ArmId| {
        let name = site(subject).and_then(|site| site.name);
        !id.is_of_type(subject.arm_type()) || name.is_some_and(|name| name.to_lowercase() != id.name().to_lowercase())
    };
    let status = &subject.object["status"];
    status["id"].is_null() && status["zaffre"].is_null() && stored_id(Meta::of(subject.object)).is_some_and(is_another)
}

impl Placement {
    pub(super) fn of(subject: &Subject, key: &Key, signature: &Signature) -> Option<Self> {
        let Site { above, name } = Some(subject).filter(|subject| !subject.kind.is_cluster_api()).and_then(site)?;
        let above = match above {
            Above::Tenant => Above::Tenant,
            Above::Subscription => Above::Subscription,
            Above::Id(id) => Above::Id(id),
            Above::Object(owner) => Above::Object(Key { namespace: key.namespace.clone(), ..Key::of("", &owner)? }),
        };
        let meta = Meta::of(subject.object);
        let owner = if let Above::Object(owner) = &above { Some(owner) } else { None };
        let (ours, others): (Vec<_>, Vec<_>) = meta.owners().partition(|reference| {
            let group = reference.api_version.split('/').next().unwrap_or_default();
            owner.is_some_and(|owner| {
                (owner.kind.group, owner.kind.name, &*owner.name) == (group, reference.kind, reference.name)
            })
        });
        let tie = match (ours.first(), meta.label(label::OWNER_UID)) {
            (Some(reference), _) => Tie::Reference(reference.uid.into()),
            (None, Some(uid)) => Tie::Cut(uid.into()),
            (None, None) => Tie::None,
        };
        let former_owner = meta.label(label::OWNER_NAME);
        let held = stored_id(meta).or_else(|| subject.object["status"]["id"].as_str()?.parse().ok());
        Some(Self {
            arm_type: if subject.kind.is_generic() {
                subject.arm_type().to_owned().into()
            } else {
                subject.version.arm_type.into()
            },
            tie,
            blocks_owner: ours.iter().any(|reference| reference.block_owner_deletion),
            has_other_owner: !others.is_empty(),
            has_new_owner: owner.zip(former_owner).is_some_and(|(owner, former)| label_value(&owner.name) != former),
            is_id_altered: signature.resource.as_ref().zip(held).is_some_and(|(signed, id)| digest_of(&id) != *signed),
            site: Site { above, name },
        })
    }

    pub fn owner(&self) -> Option<&Key> {
        if let Above::Object(owner) = &self.site.above { Some(owner) } else { None }
    }
}
