//! The API server of a workload cluster, reached by the Secret `<cluster>-kubeconfig`.
//!
//! Whoever may write that Secret chooses the kubeconfig, so it may name no program and no file of the operator's.

use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, Node};
use kube::api::{ListParams, Patch, PatchParams};
use kube::config::Kubeconfig;
use kube::{Api, Client, Config};
use serde_json::json;
use zaffre_model::names::FIELD_MANAGER;
use zaffre_pass::Unreachable;

use crate::election::Term;

/// For all pages together.
const DEADLINE: Duration = Duration::from_secs(15);
const PAGE_SIZE: u32 = 250;

/// The Nodes that match a label selector, which may be empty.
pub(crate) async fn nodes(kubeconfig: &[u8], selector: &str, term: Option<&Term>) -> Result<Vec<Node>, Unreachable> {
    ask(kubeconfig, term, |client| list(client, selector)).await
}

/// Writes `kube-public/cluster-info` where it differs. The signatures that Kubernetes adds to it stay.
pub(crate) async fn set_cluster_info(kubeconfig: &[u8], text: &str, term: Option<&Term>) -> Result<(), Unreachable> {
    const NAME: &str = "cluster-info";
    let write = async |client| {
        let api = Api::<ConfigMap>::namespaced(client, "kube-public");
        let present = api.get_opt(NAME).await?.and_then(|found| found.data?.remove("kubeconfig"));
        if present.as_deref() != Some(text) {
            let object = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": NAME }, "data": { "kubeconfig": text } });
            api.patch(NAME, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(object)).await?;
        }
        Ok(())
    };
    ask(kubeconfig, term, write).await
}

/// With a `term`, no request leaves once the Lease is lost.
async fn ask<Answer, Work: Future<Output = kube::Result<Answer>>>(
    kubeconfig: &[u8],
    term: Option<&Term>,
    work: impl FnOnce(Client) -> Work,
) -> Result<Answer, Unreachable> {
    let client = Client::try_from(config_in(kubeconfig).map_err(Unreachable::Kubeconfig)?);
    let client = client.map_err(|_| Unreachable::Kubeconfig("has a certificate or a key that cannot be used"))?;
    let client = if let Some(term) = term { term.guard_client(client) } else { client };
    Err(Unreachable::Server(match tokio::time::timeout(DEADLINE, work(client)).await {
        Ok(Ok(answer)) => return Ok(answer),
        // What the server says is left out, since the Secret's author may not be allowed to ask it.
        Ok(Err(kube::Error::Api(status))) => format!("its API server answers with status {}", status.code),
        Ok(Err(kube::Error::SerdeError(_))) => "the answer is not one of Kubernetes".to_owned(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its API server did not answer in time".to_owned(),
    }))
}

async fn list(client: Client, selector: &str) -> kube::Result<Vec<Node>> {
    let (api, mut nodes) = (Api::<Node>::all(client), Vec::new());
    let mut params = ListParams::default().labels(selector).limit(PAGE_SIZE);
    loop {
        let page = api.list(&params).await?;
        nodes.extend(page.items.into_iter().map(without_bulk));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(nodes);
        }
    }
}

fn without_bulk(mut node: Node) -> Node {
    node.metadata.managed_fields = None;
    node.status.iter_mut().for_each(|status| status.images = None);
    node
}

/// An error completes "The kubeconfig …". It never quotes the text, as the parser's would.
fn config_in(text: &[u8]) -> Result<Config, &'static str> {
    let parsed = str::from_utf8(text).ok().and_then(|text| Kubeconfig::from_yaml(text).ok());
    let kubeconfig = parsed.ok_or("cannot be parsed")?;
    for cluster in kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref()) {
        if cluster.certificate_authority.is_some() {
            return Err("names a file; put the certificate itself in certificate-authority-data");
        }
    }
    for user in kubeconfig.auth_infos.iter().filter_map(|named| named.auth_info.as_ref()) {
        if user.exec.is_some() || user.auth_provider.is_some() {
            return Err("signs in through a plugin, which zaffre never runs; give it a token or a client certificate");
        }
        if [&user.token_file, &user.client_certificate, &user.client_key].iter().any(|path| path.is_some()) {
            return Err("names a file; put the token, the certificate and the key themselves in it");
        }
    }
    let mut config = Config::try_from(kubeconfig).map_err(|_| "has no usable current context")?;
    config.default_retry = false;
    (config.cluster_url.scheme_str() == Some("https")).then_some(config).ok_or("names a server that is not https")
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_kubeconfig_may_name_no_program_and_no_file() {
        let verdict = |cluster: &Value, user: &Value| {
            let kubeconfig = json!({
                "clusters": [{ "name": "c", "cluster": cluster }],
                "users": [{ "name": "u", "user": user }],
                "contexts": [{ "name": "x", "context": { "cluster": "c", "user": "u" } }],
                "current-context": "x",
            });
            config_in(kubeconfig.to_string().as_bytes()).err().unwrap_or("is used")
        };
        let (server, token) = (json!({ "server": "https://127.0.0.1" }), json!({ "token": "t" }));
        let cases = [
            (&server, &token, "is used"),
            (&server, &json!({ "exec": { "command": "kubelogin" } }), "signs in through a plugin"),
            (&server, &json!({ "auth-provider": { "name": "oidc" } }), "signs in through a plugin"),
            (&server, &json!({ "tokenFile": "token" }), "names a file"),
            (&server, &json!({ "client-certificate": "tls.crt" }), "names a file"),
            (&server, &json!({ "client-key": "tls.key" }), "names a file"),
            (&json!({ "server": "https://127.0.0.1", "certificate-authority": "ca.crt" }), &token, "names a file"),
            (&json!({ "server": "http://127.0.0.1" }), &token, "names a server that is not https"),
            (&json!(7), &token, "cannot be parsed"),
        ];
        for (cluster, user, expected) in cases {
            assert!(verdict(cluster, user).starts_with(expected), "{cluster} {user}");
        }
    }
}
