//! `kubectl replace` and its like drop the metadata that the manifest lacks, and with it all that we remember.

use std::sync::Arc;

use serde_json::{Map, json};
use zaffre_capi::{pool, zone};
use zaffre_model::names::record;

use crate::api::{ApiError, if_found, path_of};
use crate::key::Key;
use crate::operate::Shared;
use crate::store::{Record, Source, annotation};
use crate::version;

/// Without the version, which a replacement may choose anew.
const RECORDS: [&str; 8] = [
    record::INTENT,
    record::RESOURCE_ID,
    record::CREDENTIAL,
    record::RELEASED_CHILDREN,
    record::AZURE_NAME_FROM_CONFIG,
    record::CHILD_ID_OVERRIDE,
    record::OPERATOR_NAMESPACE,
    pool::HELD_SIZE,
];

/// Gives the object back its finalizer and our annotations, if it has lost them.
pub(super) async fn restore(shared: &Shared, key: &Key) -> Result<(), ApiError> {
    let (Some(before), Some(now)) = (shared.store.before_wipe(key), shared.store.get(key)) else { return Ok(()) };
    let (old, new) = (before.object(), now.object());
    // The kinds of Cluster API do not name their operator. A move takes the annotations off on purpose.
    let is_claimed = annotation(&old, record::OPERATOR_NAMESPACE) == Some(&shared.settings.pod_namespace);
    let is_ours = (is_claimed || key.kind.is_cluster_api()) && !now.has_moved;
    let mut lost: Map<_, _> =
        (RECORDS.into_iter().chain(zone::RECORDS).filter(|name| annotation(&new, name).is_none()))
            .filter_map(|name| Some((name.to_owned(), annotation(&old, name)?.into())))
            .collect();
    if is_ours && before.uid == now.uid && !lost.is_empty() {
        if let (Some(recorded), None) = (annotation(&old, record::VERSION), annotation(&new, record::VERSION))
            && (old["spec"] == new["spec"] || !has_chosen_a_version(shared, key).await?)
        {
            lost.insert(record::VERSION.to_owned(), recorded.into());
        }
        let mut finalizers = new["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
        finalizers.extend((!now.has_finalizer && !now.face.is_deleting).then(|| now.finalizer().into()));
        let changes = json!({ "annotations": lost, "finalizers": finalizers });
        let mended = shared.api.patch_metadata(&path_of(key), &now.resource_version.to_string(), changes).await?;
        shared.store.put(&Arc::new(Record::new(key.kind, mended)), Source::Write);
    }
    shared.store.forget_wipe(&before);
    Ok(())
}

/// Otherwise only the object's creator is left to go by, who after a restore has used whichever version kubectl prefers.
async fn has_chosen_a_version(shared: &Shared, key: &Key) -> Result<bool, ApiError> {
    let with_managed_fields = if_found(shared.api.get(path_of(key)).await)?;
    Ok(with_managed_fields.is_some_and(|object| version::is_chosen_by_replacement(key.kind, &object)))
}
