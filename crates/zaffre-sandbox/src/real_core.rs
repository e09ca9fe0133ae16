//! Cluster API's own core controller, with its CRDs and webhooks.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::{Cluster, Error, Process, Webhooks};

/// The controller, all on loopback. It ends when this is dropped.
pub struct RealCore {
    process: Process,
    webhooks: Webhooks,
    folder: PathBuf,
}

impl RealCore {
    /// The label that `clusterctl init` gives every provider's CRDs.
    pub const CRD_LABEL: &str = "clusterctl.cluster.x-k8s.io";

    /// Builds the core that a checkout of zaffre pins, which takes minutes the first time, and installs and starts it.
    pub async fn start(cluster: &Cluster, repository: &Path) -> Result<Self, Error> {
        let (folder, objects) = (build(repository)?, cluster.objects().await?);
        let webhooks = Webhooks::new(cluster.supervisor())?;

        let mut crds = read(&folder.join("config/crd/bases"))?;
        for crd in &mut crds {
            let webhook =
                json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"path": "/convert"}}});
            crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
            crd["metadata"]["labels"][Self::CRD_LABEL] = json!("");
            webhooks.redirect(crd);
        }
        try_join_all(crds.iter().map(|crd| objects.install_crd(crd))).await?;
        for mut configuration in read(&folder.join("config/webhook/manifests.yaml"))? {
            webhooks.redirect(&mut configuration);
            objects.apply(&configuration, "zaffre-sandbox").await?;
        }

        let mut command = Command::new(folder.join("core"));
        command.env_clear().env("KUBECONFIG", cluster.kubeconfig());
        command.args(["--health-addr=0", "--diagnostics-address=0", "--insecure-diagnostics", "--v=0"]);
        command.arg("--feature-gates=ClusterTopology=true");
        command.arg(format!("--webhook-port={}", webhooks.address().port()));
        command.arg("--webhook-cert-dir").arg(webhooks.certificate_folder());
        let core = Self { process: cluster.supervisor().spawn("cluster-api", &mut command)?, webhooks, folder };
        core.process.ready(|| async { tokio::net::TcpStream::connect(core.webhooks.address()).await.is_ok() }).await?;
        Ok(core)
    }

    /// The process.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The clusterctl of the same version.
    pub fn clusterctl(&self) -> PathBuf {
        self.folder.join("clusterctl")
    }
}

fn build(repository: &Path) -> Result<PathBuf, Error> {
    let script = repository.join("tools/cluster-api/build");
    let output = Command::new(&script)
        .stderr(Stdio::inherit())
        .output()
        .map_err(Error::io(format!("run {}", script.display())))?;
    if !output.status.success() {
        return Err(Error::CoreBuild);
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
}

fn read(path: &Path) -> Result<Vec<Value>, Error> {
    let manifests = zaffre_manifest::read(&[path]).map_err(|error| Error::CoreManifests(Box::new(error)))?;
    Ok(manifests.into_iter().map(|manifest| manifest.object).collect())
}
