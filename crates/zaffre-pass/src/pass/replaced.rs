//! `kubectl replace` and its like drop all that we remember, and a copy of an export brings another object's memory.

use std::sync::Arc;

use serde_json::{Map, json};
use zaffre_model::names::record;
use zaffre_object::{Key, Meta, Record, memory, version};

use super::parting::amend;
use crate::store::Source;
use crate::{Controller, Place};
use zaffre_object::{ApiError, if_found};

/// Without the version, which a replacement may choose anew.
const RECORDS: [&str; 10] = [
    record::DIRECTORY_ID,
    record::INTENT,
    record::RESOURCE_ID,
    record::CREDENTIAL,
    record::RELEASED_CHILDREN,
    record::AZURE_NAME_FROM_CONFIG,
    record::GENERATED_NAME,
    record::LINK_NAME,
    record::CHILD_ID_OVERRIDE,
    record::OPERATOR_NAMESPACE,
];

/// Makes the object's annotations hold its own memory, and no other.
pub(super) async fn mend(controller: &Controller, key: &Key) -> Result<(), ApiError> {
    forget_foreign_memory(controller, key).await?;
    restore(controller, key).await
}

async fn forget_foreign_memory(controller: &Controller, key: &Key) -> Result<(), ApiError> {
    let is_ours =
        |copy: &Arc<Record>| !copy.has_left() && copy.other_operator(&controller.settings.pod_namespace).is_none();
    let Some(copy) = controller.store.get(key).filter(|copy| copy.has_foreign_memory && is_ours(copy)) else {
        return Ok(());
    };
    // The status goes first, since only the annotations tell that it is another's.
    if_found(controller.host.replace_status(key, &copy.uid, json!({})).await)?;
    let oblivion = || ("annotations".to_owned(), memory::oblivion(key.kind.is_cluster_api()));
    amend(controller, key, |now| now.has_foreign_memory.then(oblivion).into_iter().collect()).await.map(drop)
}

/// Gives the object back its finalizer and our annotations, if it has lost them.
async fn restore(controller: &Controller, key: &Key) -> Result<(), ApiError> {
    let (Some(before), Some(now)) = (controller.store.before_wipe(key), controller.store.get(key)) else {
        return Ok(());
    };
    let (old, new) = (before.object(), now.object());
    // The kinds of Cluster API do not name their operator. A move takes the annotations off on purpose.
    let is_claimed = Meta::of(&old).annotation(record::OPERATOR_NAMESPACE) == Some(&controller.settings.pod_namespace);
    let is_ours = (is_claimed || key.kind.is_cluster_api()) && !now.has_moved;
    let mut lost: Map<_, _> =
        (RECORDS.into_iter().chain(zaffre_capi::RECORDS).filter(|name| Meta::of(&new).annotation(name).is_none()))
            .filter_map(|name| Some((name.to_owned(), Meta::of(&old).annotation(name)?.into())))
            .collect();
    if is_ours && before.uid == now.uid && !lost.is_empty() {
        if let (Some(recorded), None) =
            (Meta::of(&old).annotation(record::VERSION), Meta::of(&new).annotation(record::VERSION))
            && (old["spec"] == new["spec"] || !has_chosen_a_version(controller, key).await?)
        {
            lost.insert(record::VERSION.to_owned(), recorded.into());
        }
        let mut finalizers = new["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
        finalizers.extend((!now.has_finalizer && !now.face.is_deleting).then(|| now.finalizer().into()));
        let changes = json!({ "annotations": lost, "finalizers": finalizers });
        let mended = controller.host.patch_metadata(&Place::of(key), now.resource_version, changes).await?;
        controller.store.put(&Arc::new(Record::new(key.kind, mended)), Source::Write);
    }
    controller.store.forget_wipe(&before);
    Ok(())
}

/// Otherwise only the object's creator is left to go by, who after a restore has used whichever version kubectl prefers.
async fn has_chosen_a_version(controller: &Controller, key: &Key) -> Result<bool, ApiError> {
    let with_managed_fields = if_found(controller.host.get(&Place::of(key)).await)?;
    Ok(with_managed_fields.is_some_and(|object| version::is_chosen_by_replacement(key.kind, &object)))
}
