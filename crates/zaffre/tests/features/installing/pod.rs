//! Runs the operator as a kubelet would run a Deployment's pod.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use zaffre_sandbox::Operator;

use crate::harness::*;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Starts a replica of the Deployment `zaffre` with its arguments and variables, and its service account's rights.
///
/// Probes and metrics move to loopback, and Azure is the emulator.
pub async fn start(world: &World, namespace: &str, more_flags: &[&str]) -> Arc<Operator> {
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "zaffre"}});
    let spec = world.get(&deployment.in_namespace(namespace)).await["spec"]["template"]["spec"].take();
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "zaffre"}, "spec": spec});
    let create = ["create", "--dry-run=server", "--validate=false", "--namespace", namespace, "--filename=-"];
    world.kubectl_with_input(&create, &pod.to_string()).await.ok();

    let container = &spec["containers"][0];
    assert_eq!(container["command"], json!(["/zaffre", "run"]));
    let emptied = ["AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_SUBSCRIPTION_ID", "AZURE_TENANT_ID"];
    let mut variables = BTreeMap::from(emptied.map(|name| (name, String::new())));
    variables.insert("AZURE_TARGET_NAMESPACES", String::new());
    let source = secret(text(&container["envFrom"][0]["secretRef"]["name"]), &[]).in_namespace(namespace);
    let source = world.get(&source).await;
    for (name, value) in source["data"].as_object().into_iter().flatten() {
        variables.insert(name, String::from_utf8(BASE64_STANDARD.decode(text(value)).unwrap()).unwrap());
    }
    for variable in items(&container["env"]) {
        let is_namespace = variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace";
        variables
            .insert(text(&variable["name"]), if is_namespace { namespace } else { text(&variable["value"]) }.into());
    }

    let account = text(&spec["serviceAccountName"]);
    let token = async |flags: &[&str]| {
        world
            .kubectl(&[&["create", "token", account, "--namespace", namespace], flags].concat())
            .await
            .trim()
            .to_owned()
    };
    let save = |name: &str, contents: String| {
        world.cluster.supervisor().write(&format!("{namespace}-{name}"), contents).unwrap().display().to_string()
    };
    variables.insert("KUBECONFIG", save("kubeconfig", world.cluster.kubeconfig_for(&token(&[]).await)));
    let projected = &spec["volumes"][0]["projected"]["sources"][0]["serviceAccountToken"];
    let mounted = format!("{}/{}", text(&container["volumeMounts"][0]["mountPath"]), text(&projected["path"]));
    assert_eq!(mounted, "/var/run/secrets/tokens/azure-identity", "that is where the operator looks");
    let federated = token(&["--audience", text(&projected["audience"])]).await;
    variables.insert("AZURE_FEDERATED_TOKEN_FILE", save("azure-identity", federated));

    let variables: Vec<_> = variables.iter().map(|(name, value)| (*name, value.as_str())).collect();
    let flags = ["--crd-pattern="].into_iter().chain(items(&container["args"]).map(text));
    world.second_operator(&variables, &flags.chain(more_flags.iter().copied()).collect::<Vec<_>>()).await
}

pub async fn stop(operator: &Operator) {
    operator.process().terminate();
    assert!(operator.process().ended().await.success());
}

/// The secure metrics, as a service account gets them.
pub async fn scrape(world: &World, operator: &Operator, namespace: &str, account: &str) -> String {
    let token = world.kubectl(&["create", "token", account, "--namespace", namespace]).await;
    let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true).build().unwrap();
    let request = client.get(operator.metrics_url().replacen("http", "https", 1)).bearer_auth(token.trim());
    request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
}

/// How many requests RBAC has refused, whoever sent them and whether or not they said so.
pub async fn refusals(world: &World) -> u64 {
    let metrics = world.kubectl(&["get", "--raw", "/metrics"]).await;
    let attempts: Vec<_> = metrics.lines().filter(|line| line.starts_with("authorization_attempts_total")).collect();
    assert!(!attempts.is_empty(), "the API server counts its decisions");
    let refused = attempts.iter().filter(|line| !line.contains("allowed"));
    refused.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

/// The subject of a service account's tokens, which a federated credential names.
pub fn subject(namespace: &str, account: &str) -> String {
    format!("system:serviceaccount:{namespace}:{account}")
}

/// Creates a namespace that admits only pods of the restricted level.
pub async fn restricted_namespace(world: &World, name: &str) {
    let namespace = world.namespace_object().with("/metadata/name", name);
    world.apply(&clusters::labelled(namespace, "pod-security.kubernetes.io/enforce", "restricted")).await;
}
