//! Waits until the API server enforces the admission policies, which it begins to a moment after they are stored.

use std::time::Duration;

use kube::Client;
use kube::api::PostParams;
use kube::core::Request;
use serde::de::IgnoredAny;
use tokio::time::Instant;
use zaffre_catalog::crd::AdmissionPolicy;

use super::admission::warn;

const POLL: Duration = Duration::from_millis(200);
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn wait(client: &Client, policies: Vec<&AdmissionPolicy>) {
    let deadline = Instant::now() + TIMEOUT;
    for policy in policies {
        loop {
            let (why, may_pass) = match probe(client, policy).await {
                Err(kube::Error::Api(status)) if status.message.contains(&policy.answer_to_probe) => break,
                // Only a refusal by the policy's former revision will give way to the answer.
                Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 422) => {
                    let is_outdated = status.message.contains(&format!("Policy '{}'", policy.name));
                    (status.message, is_outdated)
                }
                Err(error) => (error.to_string(), true),
                Ok(()) => ("the API server accepts a dry run that the policy refuses".to_owned(), true),
            };
            if !may_pass || Instant::now() > deadline {
                warn(&policy.name, &why);
                break;
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

async fn probe(client: &Client, policy: &AdmissionPolicy) -> kube::Result<()> {
    let crds = Request::new(crate::cluster::CRDS);
    let request =
        crds.create(&PostParams { dry_run: true, field_manager: None }, policy.probe.to_string().into_bytes());
    client.request::<IgnoredAny>(request.map_err(kube::Error::BuildRequest)?).await.map(drop)
}
