//! Carries ASO's relaxed workload identity over where a credential Secret relies on it, since zaffre's is strict.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use zaffre_capi::{aks, contract};
use zaffre_model::names::setting;
use zaffre_pass::settings::WORKLOAD_IDENTITY_MODE;
use zaffre_pass::sign_in::NAMESPACE_SECRET;

use super::access::{Access, SETTINGS, input_of};
use super::api::Api;
use super::operators::Product;
use super::report::Report;
use super::{annotation, text};

const RELAXED: &str = "relaxed";

/// The namespaces of the installations whose settings must be changed for these objects to go on signing in.
pub(super) async fn plan<'a>(
    api: &Api,
    access: &mut Access<'_>,
    objects: impl Iterator<Item = &'a Value>,
    report: &mut Report,
) -> anyhow::Result<Vec<String>> {
    let (mut seen, mut relying) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
    // The objects of an AzureManagedControlPlane will sign in with its identity, and not with the Secret that they name.
    for object in objects.filter(|object| !aks::controller_of(object).is_some_and(contract::is_translated)) {
        let installation = access.installation(Product::Aso, object).await?;
        let namespace = text(&object["metadata"]["namespace"]);
        let secret = annotation(object, setting::CREDENTIAL_FROM).filter(|name| !name.is_empty());
        let secret = secret.unwrap_or(NAMESPACE_SECRET);
        let secrets = relying.entry(installation.namespace.clone()).or_default();
        if seen.insert((installation.namespace.clone(), namespace, secret))
            && installation.lends_its_token(namespace, secret).await
        {
            secrets.push(format!("{namespace}/{secret}"));
        }
    }
    let mut to_relax = Vec::new();
    for (namespace, secrets) in relying {
        let settings = api.find_core(&namespace, "secrets", SETTINGS).await?;
        let is_relaxed = settings.as_ref().is_some_and(says_relaxed);
        if secrets.is_empty() {
            report.notes.extend(is_relaxed.then(|| {
                format!(
                    "No credential Secret in use relies on {WORKLOAD_IDENTITY_MODE}={RELAXED}. Take it out of Secret \
                     {namespace}/{SETTINGS}, so that no namespace can sign in as another's identity"
                )
            }));
            continue;
        }
        let what_to_do = if settings.is_some() {
            format!(
                "zaffre takes the mode from Secret {namespace}/{SETTINGS}; if Git or Helm writes that, set it there too, or"
            )
        } else {
            format!("Secret {namespace}/{SETTINGS} is gone, so")
        };
        report.notes.push(format!(
            "These credential Secrets sign in with ASO's own token, and so need {WORKLOAD_IDENTITY_MODE}={RELAXED}: {}. \
             {what_to_do} install zaffre with workloadIdentityAuthMode: {RELAXED}. Until each identity trusts a service \
             account of its own namespace and the mode is strict, any namespace can sign in as any of them",
            secrets.join(", "),
        ));
        to_relax.extend((settings.is_some() && !is_relaxed).then_some(namespace));
    }
    Ok(to_relax)
}

fn says_relaxed(settings: &Value) -> bool {
    input_of(settings).data.get(WORKLOAD_IDENTITY_MODE).is_some_and(|mode| mode.trim_ascii() == RELAXED.as_bytes())
}

/// The line of the report for [`relax`].
pub(super) fn change(namespace: &str) -> String {
    format!("Set {WORKLOAD_IDENTITY_MODE}={RELAXED} in Secret {namespace}/{SETTINGS}")
}

/// It only spells out ASO's default, so the way back need not undo it.
pub(super) async fn relax(api: &Api, namespace: &str) -> anyhow::Result<()> {
    let path = format!("/api/v1/namespaces/{namespace}/secrets/{SETTINGS}");
    let edit = |settings: &mut Value| {
        settings["data"][WORKLOAD_IDENTITY_MODE] = BASE64_STANDARD.encode(RELAXED).into();
        Ok(())
    };
    api.rewrite([&path; 2], edit).await
}
