//! Keeps a credential Secret for as long as objects need it to delete their resources.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use zaffre_model::names::CREDENTIAL_FINALIZER;
use zaffre_object::{Named, is_object_name};

use crate::api::{ApiError, core_path, if_found, metadata_in};
use crate::operate::Shared;
use crate::store::InputKind;
use crate::watch::stamp_of;

const RETRY_AFTER: Duration = Duration::from_secs(2);

/// Puts the finalizer on a Secret that an object has just been recorded as using.
pub(crate) async fn hold(shared: &Shared, secret: &Named) -> Result<(), ApiError> {
    let _turn = shared.retention.lock().await;
    // A Secret that is being deleted takes no new finalizer.
    if shared.store.stamp(InputKind::Secret, secret).is_some_and(|stamp| stamp.is_held || stamp.is_deleting) {
        return Ok(());
    }
    set_held(shared, secret, true).await
}

/// Takes the finalizer off each Secret that is reported, unless it is in use by then.
pub(crate) async fn release_unused(shared: Arc<Shared>, mut reported: mpsc::UnboundedReceiver<Named>) {
    let mut failed = Vec::new();
    loop {
        let secrets = match tokio::time::timeout(RETRY_AFTER, reported.recv()).await {
            Ok(Some(secret)) => vec![secret],
            Ok(None) => return,
            Err(_) => std::mem::take(&mut failed),
        };
        for secret in secrets {
            let _turn = shared.retention.lock().await;
            if !shared.store.is_credential_in_use(&secret)
                && let Err(error) = if_found(set_held(&shared, &secret, false).await)
            {
                tracing::warn!(namespace = &*secret.0, name = &*secret.1, %error, "cannot release a credential Secret");
                failed.push(secret);
            }
        }
    }
}

async fn set_held(shared: &Shared, secret: &Named, is_held: bool) -> Result<(), ApiError> {
    // The name comes from an annotation, which anyone who may edit the object can set.
    if !is_object_name(&secret.1) {
        return Err(ApiError::NotFound);
    }
    let path = core_path(&secret.0, "secrets", &secret.1);
    let mut metadata = shared.api.metadata(path.clone()).await?;
    if stamp_of(&metadata).is_held != is_held {
        let mut finalizers = metadata.finalizers.unwrap_or_default();
        finalizers.retain(|name| name != CREDENTIAL_FINALIZER);
        finalizers.extend(is_held.then(|| CREDENTIAL_FINALIZER.to_owned()));
        let version = metadata.resource_version.unwrap_or_default();
        metadata = metadata_in(
            shared.api.patch_metadata(&path, &version, serde_json::json!({ "finalizers": finalizers })).await?,
        )?;
    }
    // The next pass must see this before the watch does. A Secret that is going is left to the watch, which reports its end.
    let stamp = stamp_of(&metadata);
    if !stamp.is_deleting {
        shared.store.set_stamp(InputKind::Secret, secret.clone(), Some(stamp));
    }
    Ok(())
}
