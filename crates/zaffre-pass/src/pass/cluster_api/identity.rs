//! AzureClusterIdentities: who may use one, and keeping it while a cluster needs it for its teardown.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube_core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::{Map, Value};
use zaffre_arm::{Priority, Session};
use zaffre_capi::contract::Part;
use zaffre_capi::{Context, zone};
use zaffre_model::names::CREDENTIAL_FINALIZER;
use zaffre_model::{Pace, Problem, Reason};
use zaffre_object::membership::{Membership, named_by, named_in};
use zaffre_object::{Key, Named, Record};

use super::family::read_secret;
use crate::pass::parting::amend;
use crate::pass::tracked::Tracked;
use crate::retention;
use crate::sign_in::{Data, Identity, needs_secret};
use crate::store::Link;
use crate::{Place, Sort};
use zaffre_object::{ApiError, Meta, if_found};

/// An identity that the object may use.
pub(super) struct Granted {
    pub name: Named,
    pub spec: Value,
    pub secret: Option<Data>,
}

/// Who signs a cluster's requests.
pub(super) struct Access {
    /// None in a command, which signs in as its user.
    pub identity: Option<Granted>,
    pub session: Session,
}

/// Who signs those for its private DNS zone, where that is someone else or somewhere else.
pub(super) struct ZoneAccess {
    pub delegation: zone::Delegation,
    pub session: Session,
    identity: Option<Granted>,
}

impl Access {
    /// `cluster` is an AzureCluster or an AzureManagedControlPlane.
    pub async fn of(tracked: &Tracked<'_>, cluster: &Value) -> Result<Self, Problem> {
        if let Some(session) = tracked.controller.sign_in.in_place_of_identities(cluster) {
            return Ok(Self { identity: None, session });
        }
        let (kind, spec) = (cluster["kind"].as_str().unwrap_or_default(), &cluster["spec"]);
        let invalid = |what: &str| Problem::error(Reason::InvalidSpec, format!("The {kind} needs {what}"));
        let name = named_in(&spec["identityRef"], &tracked.record.key.namespace);
        let identity = Granted::read(tracked, name.ok_or_else(|| invalid("a valid name in spec.identityRef"))?).await?;
        let subscription = (spec["subscriptionID"].as_str().filter(|id| !id.is_empty()))
            .or(tracked.controller.sign_in.default_subscription())
            .ok_or_else(|| invalid("spec.subscriptionID, since the operator has no AZURE_SUBSCRIPTION_ID"))?;
        let session = identity.sign_in(tracked, subscription, spec)?;
        Ok(Self { identity: Some(identity), session })
    }

    pub async fn for_zone(&self, tracked: &Tracked<'_>, context: Context<'_>) -> Result<Option<ZoneAccess>, Problem> {
        let Some((delegation, own)) = zone::delegation(context)?.zip(self.identity.as_ref()) else { return Ok(None) };
        let mut identity = None;
        if let Some(text) = &delegation.identity {
            let name = named_by(text, &tracked.record.key.namespace).ok_or_else(|| {
                let message = format!("The annotation {} must be NAME or NAMESPACE/NAME", zone::IDENTITY);
                Problem::error(Reason::InvalidPolicy, message)
            })?;
            identity = Some(Granted::read(tracked, name).await?);
        }
        let signer = identity.as_ref().unwrap_or(own);
        let session = signer.sign_in(tracked, &delegation.subscription, &context.azure_cluster["spec"])?;
        Ok(Some(ZoneAccess { delegation, session, identity }))
    }

    /// Keeps the identities and their Secrets from going before the cluster does.
    pub async fn hold(&self, tracked: &Tracked<'_>, zone: Option<&ZoneAccess>) -> Result<(), Problem> {
        for identity in [self.identity.as_ref(), zone.and_then(|zone| zone.identity.as_ref())].into_iter().flatten() {
            identity.hold(tracked).await?;
        }
        Ok(())
    }
}

fn key_of((namespace, name): &Named) -> Key {
    Key { kind: Part::Identity.kind(), namespace: namespace.clone(), name: name.clone() }
}

impl Granted {
    async fn read(tracked: &Tracked<'_>, name: Named) -> Result<Self, Problem> {
        let (controller, own, key) = (tracked.controller, &tracked.record.key, key_of(&name));
        controller.store.add_link(own, Link::Edits(key.clone()));
        // It may lie in a namespace that is not watched.
        let found = match controller.store.get(&key) {
            Some(record) => Some(record.object()),
            None => if_found(controller.host.get(&Place::of(&key)).await)
                .map_err(|error| error.while_trying_to(&format!("read {}", describe(&name))))?,
        };
        let missing = |reason, what: String| Problem::warning(reason, format!("{what} does not exist"), Pace::Slow);
        let spec = found.ok_or_else(|| missing(Reason::ReferenceNotFound, describe(&name)))?["spec"].take();
        check_namespace(tracked, &name, &spec["allowedNamespaces"]).await?;
        if !needs_secret(&spec) {
            return Ok(Self { name, spec, secret: None });
        }
        let secret_name = named_in(&spec["clientSecret"], &name.0)
            .ok_or_else(|| invalid(&name, "spec.clientSecret needs a valid name"))?;
        if controller.settings.strict_credentials && secret_name.0 != name.0 {
            return Err(invalid(&name, "strict mode refuses a Secret of another namespace"));
        }
        let secret = read_secret(tracked, &secret_name).await?.ok_or_else(|| {
            let what = format!("Secret {}/{}, which {} names,", secret_name.0, secret_name.1, describe(&name));
            missing(Reason::SecretNotFound, what)
        })?;
        Ok(Self { name, spec, secret: Some(secret.data.unwrap_or_default()) })
    }

    fn sign_in(&self, tracked: &Tracked<'_>, subscription: &str, cluster_spec: &Value) -> Result<Session, Problem> {
        let cloud = cluster_spec["azureEnvironment"].as_str();
        let identity =
            Identity { name: &self.name, spec: &self.spec, secret: self.secret.as_ref(), subscription, cloud };
        tracked.controller.sign_in.of_identity(&identity).map_err(|why| invalid(&self.name, &why))
    }

    async fn hold(&self, tracked: &Tracked<'_>) -> Result<(), Problem> {
        let (controller, key) = (tracked.controller, key_of(&self.name));
        // Nothing would ever release one that is not watched.
        let Some(record) = controller.store.get(&key) else { return Ok(()) };
        let failed = |error: ApiError| error.while_trying_to(&format!("hold {}", describe(&self.name)));
        if !record.has_finalizer {
            let _turn = controller.retention.lock().await;
            amend(controller, &key, with_finalizer).await.map_err(failed)?;
            controller.queue.add(&key, Priority::Recheck);
        }
        let secret = record.membership.as_ref().and_then(|membership| membership.secret.as_ref());
        if let Some(secret) = secret.filter(|secret| self.secret.is_some() && controller.settings.serves(&secret.0)) {
            if_found(retention::hold(controller, secret).await).map_err(failed)?;
        }
        Ok(())
    }
}

fn with_finalizer(identity: &Record) -> Map<String, Value> {
    let mut finalizers = identity.object()["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
    let is_due = !identity.face.is_deleting && !finalizers.iter().any(|name| name == CREDENTIAL_FINALIZER);
    finalizers.push(CREDENTIAL_FINALIZER.into());
    is_due.then(|| ("finalizers".to_owned(), finalizers.into())).into_iter().collect()
}

fn describe((namespace, name): &Named) -> String {
    format!("AzureClusterIdentity {namespace}/{name}")
}

fn invalid(identity: &Named, why: &str) -> Problem {
    Problem::error(Reason::InvalidCredential, format!("{}: {why}", describe(identity)))
}

async fn check_namespace(tracked: &Tracked<'_>, identity: &Named, allowed: &Value) -> Result<(), Problem> {
    let namespace = &tracked.record.key.namespace;
    let mut labels = BTreeMap::new();
    if !allowed["selector"].is_null() {
        let read = tracked.controller.host.metadata(&Sort::Namespace.at("", namespace)).await;
        let object = read.map_err(|error| error.while_trying_to("read the Namespace's labels"))?;
        labels.extend(Meta::of(&object).labels().map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
    if allows(allowed, namespace, &labels) {
        return Ok(());
    }
    let message =
        format!("{} does not allow namespace {namespace}; see its spec.allowedNamespaces", describe(identity));
    // A Namespace's labels are not watched.
    Err(Problem { pace: Pace::Normal, ..Problem::error(Reason::NamespaceNotAllowedByIdentity, message) })
}

fn allows(allowed: &Value, namespace: &str, labels: &BTreeMap<String, String>) -> bool {
    let (list, selector) = (&allowed["list"], &allowed["selector"]);
    let is_open = allowed.is_object() && list.is_null() && selector.is_null();
    let selector = LabelSelector::deserialize(selector).ok().and_then(|selector| Selector::try_from(selector).ok());
    is_open
        || list.as_array().is_some_and(|names| names.iter().any(|name| name == namespace))
        || selector.is_some_and(|selector| !selector.selects_all() && selector.matches(labels))
}

/// The pass over an identity: lets it and its Secret go once no cluster has a use for them.
pub(super) async fn release_unused(tracked: &Tracked<'_>) -> Result<(), Problem> {
    let (controller, key) = (tracked.controller, &tracked.record.key);
    let name = (key.namespace.clone(), key.name.clone());
    let users = || {
        // The machines of an externally managed cluster still sign in with its identity.
        let is_user = |record: &Record, membership: &Membership| {
            (record.has_finalizer || membership.is_externally_managed) && membership.identities.contains(&name)
        };
        [Part::Cluster, Part::ManagedControlPlane].map(|part| controller.store.members(part, is_user)).concat()
    };
    controller.store.link(key, users().iter().map(|user| Link::Edits(user.key.clone())).collect());
    let _turn = controller.retention.lock().await;
    if users().is_empty() {
        controller.sign_in.forget_identity(&name);
        tracked.remove_finalizer().await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_identity_allows_all_namespaces_only_when_it_says_so_with_an_empty_object() {
        let labels = BTreeMap::from([("team".to_owned(), "a".to_owned())]);
        let in_a = json!({ "matchExpressions": [{ "key": "team", "operator": "In", "values": ["a"] }] });
        let cases = [
            (Value::Null, false),
            (json!({}), true),
            (json!({ "list": [] }), false),
            (json!({ "list": ["own"] }), true),
            (json!({ "selector": {} }), false),
            (json!({ "list": ["other"], "selector": in_a }), true),
            (json!({ "selector": { "matchLabels": { "team": "b" } } }), false),
        ];
        for (allowed, expected) in cases {
            assert_eq!(allows(&allowed, "own", &labels), expected, "{allowed}");
        }
    }
}
