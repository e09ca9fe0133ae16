//! Private clusters, each with an identity of its own, both outbound load balancers, a bastion and a control-plane machine.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use zaffre_sandbox::RealCore;

use super::contender::Contender;
use super::report::{Report, Run};
use super::rig::{Azure, Rig};
use super::trial::{Later, Trial};
use super::{Bench, targets, unit};

const CRDS: &str = "--crd-pattern=infrastructure.cluster.x-k8s.io/*;resources.azure.com/*;network.azure.com/*";
const CLIENT_SECRET: &str = "made-up";
const CORE: &str = "cluster.x-k8s.io/v1beta2";
const GROUP: &str = "infrastructure.cluster.x-k8s.io";

#[derive(Args)]
pub struct Options {
    /// How many are made at once.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    clusters: u32,
    /// Turn on ARM's three buckets for the subscription.
    #[arg(long)]
    throttle: bool,
    #[command(flatten)]
    later: Later,
    /// A folder with a `peer.yaml`, to measure after zaffre.
    #[arg(long, value_name = "FOLDER")]
    peer: Option<PathBuf>,
}

pub async fn run(bench: &Bench, options: &Options) -> Result<Report> {
    let peer = options.peer.as_deref().map(Contender::peer).transpose()?;
    let ours = measure(bench, &bench.zaffre(&[CRDS]), options).await?;
    let peer = match peer {
        Some(peer) => Some(measure(bench, &peer, options).await?),
        None => None,
    };
    Ok(Report {
        targets: targets::clusters(&ours, peer.as_ref(), options.clusters),
        runs: vec![ours],
        peer,
        ..Report::default()
    })
}

async fn measure(bench: &Bench, contender: &Contender, options: &Options) -> Result<Run> {
    let plural = if options.clusters == 1 { "" } else { "s" };
    let title = format!("{}, {} cluster{plural}", contender.name, options.clusters);
    let rig = Rig::start(bench, &title, options.throttle).await?;
    let _core = RealCore::start(&rig.cluster, crate::repository()).await?;

    let manifests: Vec<_> =
        (0..options.clusters).flat_map(|number| cluster(&format!("cluster{number}"), &rig.azure)).collect();
    let of_kinds = |kinds: &[&str]| -> Vec<_> {
        manifests.iter().filter(|manifest| kinds.iter().any(|kind| manifest["kind"] == *kind)).cloned().collect()
    };
    let tracked = of_kinds(&["AzureCluster", "AzureMachine"]);
    let mut trial = Trial::start(bench, rig, contender, title, &tracked).await?;
    trial
        .rig
        .apply_all([&unit::secret(
            "default",
            "bootstrap",
            &json!({"format": "cloud-config", "value": "#cloud-config\n"}),
        )])
        .await?;
    for number in 0..options.clusters {
        let client = format!("44444444-0000-0000-0000-{number:012}");
        trial.rig.azure.add_principal(&client, CLIENT_SECRET).await?;
        trial.rig.apply_all(&identity(&format!("cluster{number}"), &client, &trial.rig.azure)).await?;
    }
    trial.create(&manifests, tracked.len()).await?;
    eprintln!("  Azure has {} resources", trial.rig.azure.ids().await?.len());
    trial.finish(&options.later, &of_kinds(&["Cluster"])).await
}

fn infrastructure(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": format!("{GROUP}/v1beta1"), "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn identity(name: &str, client: &str, azure: &Azure) -> [Value; 2] {
    let spec = json!({
        "type": "ServicePrincipal",
        "tenantID": azure.environment["AZURE_TENANT_ID"],
        "clientID": client,
        "clientSecret": {"name": name, "namespace": "default"},
        "allowedNamespaces": {},
    });
    [
        unit::secret("default", name, &json!({"clientSecret": CLIENT_SECRET})),
        infrastructure("AzureClusterIdentity", name, &spec),
    ]
}

pub fn cluster(name: &str, azure: &Azure) -> [Value; 4] {
    let owner = |kind: &str, mut spec: Value| {
        spec["infrastructureRef"] = json!({"apiGroup": GROUP, "kind": format!("Azure{kind}"), "name": name});
        json!({"apiVersion": CORE, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    let of_control_plane = |mut manifest: Value| {
        manifest["metadata"]["labels"] =
            json!({"cluster.x-k8s.io/cluster-name": name, "cluster.x-k8s.io/control-plane": ""});
        manifest
    };
    let azure_cluster = json!({
        "location": "westeurope",
        "subscriptionID": azure.subscription,
        "identityRef": {"apiVersion": format!("{GROUP}/v1beta1"), "kind": "AzureClusterIdentity", "name": name},
        "bastionSpec": {"azureBastion": {}},
        "networkSpec": {
            "apiServerLB": {"type": "Internal"},
            "controlPlaneOutboundLB": {"frontendIPsCount": 1},
            "nodeOutboundLB": {"frontendIPsCount": 1},
        },
    });
    let azure_machine = json!({
        "vmSize": "Standard_D2s_v3",
        "osDisk": {"osType": "Linux", "diskSizeGB": 64},
        "image": {"marketplace": {"publisher": "example", "offer": "linux", "sku": "lts", "version": "1.0.0"}},
    });
    let machine = json!({"clusterName": name, "version": "v1.34.1", "bootstrap": {"dataSecretName": "bootstrap"}});
    [
        infrastructure("AzureCluster", name, &azure_cluster),
        owner("Cluster", json!({})),
        of_control_plane(infrastructure("AzureMachine", name, &azure_machine)),
        of_control_plane(owner("Machine", machine)),
    ]
}
