//! Keeps a credential Secret for as long as objects need it to delete their resources.

use std::time::Duration;

use crate::store::Stamp;
use crate::{Controller, Sort};
use zaffre_model::names::CREDENTIAL_FINALIZER;
use zaffre_object::Named;
use zaffre_object::{ApiError, Meta, if_found};

const RETRY_AFTER: Duration = Duration::from_secs(2);

/// Puts the finalizer on a Secret that an object has just been recorded as using.
pub(crate) async fn hold(controller: &Controller, secret: &Named) -> Result<(), ApiError> {
    let _turn = controller.retention.lock().await;
    // A Secret that is being deleted takes no new finalizer.
    if controller.store.stamp(Sort::Secret, secret).is_some_and(|stamp| stamp.is_held || stamp.is_deleting) {
        return Ok(());
    }
    set_held(controller, secret, true).await
}

/// Takes the finalizer off each Secret that is reported, unless it is in use by then.
pub(crate) async fn release_unused(controller: &Controller) {
    let (mut reported, mut failed) = (controller.unused_credentials.lock().await, Vec::new());
    loop {
        let patience = if failed.is_empty() { Duration::MAX } else { RETRY_AFTER };
        let secrets = match tokio::time::timeout(patience, reported.recv()).await {
            Ok(Some(secret)) => vec![secret],
            Ok(None) => return,
            Err(_) => std::mem::take(&mut failed),
        };
        for secret in secrets {
            let _turn = controller.retention.lock().await;
            if !controller.store.is_credential_in_use(&secret)
                && let Err(error) = if_found(set_held(controller, &secret, false).await)
            {
                tracing::warn!(namespace = &*secret.0, name = &*secret.1, %error, "cannot release a credential Secret");
                failed.push(secret);
            }
        }
    }
}

async fn set_held(controller: &Controller, secret: &Named, is_held: bool) -> Result<(), ApiError> {
    let place = Sort::Secret.at(&secret.0, &secret.1);
    let mut object = controller.host.metadata(&place).await?;
    let meta = Meta::of(&object);
    if Stamp::of(meta).is_held != is_held {
        let others = meta.finalizers().filter(|name| *name != CREDENTIAL_FINALIZER);
        let changes = serde_json::json!({ "finalizers": others.chain(is_held.then_some(CREDENTIAL_FINALIZER)).collect::<Vec<_>>() });
        object = controller.host.patch_metadata(&place, meta.resource_version(), changes).await?;
    }
    // The next pass must see this before the watch does. A Secret that is going is left to the watch, which reports its end.
    let stamp = Stamp::of(Meta::of(&object));
    if !stamp.is_deleting {
        controller.store.set_stamp(Sort::Secret, secret.clone(), Some(stamp));
    }
    Ok(())
}
