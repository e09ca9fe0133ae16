//! The servers around a contender. Each run has a rig of its own.

mod audit;
mod azure;
mod installation;
mod tracker;
mod usage;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{DeleteParams, PostParams};
use serde_json::{Value, json};
use zaffre_sandbox::{Cluster, Objects, Programs};

pub use self::audit::{ApiRequest, Audit};
pub use self::azure::{ArmRequest, Azure};
pub use self::installation::Installation;
pub use self::tracker::{Key, States, Tracker};
pub use self::usage::{Overhead, Usage};
use super::Bench;

const OPERATOR_NAMESPACE: &str = "azureserviceoperator-system";
const FIELD_MANAGER: &str = "bench";
/// How many objects are applied or deleted at a time.
const AT_ONCE: usize = 8;

pub struct Rig {
    pub azure: Azure,
    pub objects: Objects,
    pub cluster: Cluster,
    pub audit: Audit,
    logs: Option<PathBuf>,
}

impl Rig {
    /// `title` names the folder for the logs.
    pub async fn start(bench: &Bench, title: &str, throttle: bool) -> Result<Self> {
        let audit = Audit::new(OPERATOR_NAMESPACE)?;
        let programs = Programs::find_or_install(|line| eprintln!("{line}")).await?;
        let cluster = Cluster::start_with_flags(programs, audit.flags()).await?;
        let objects = cluster.objects().await?;
        objects.ensure_namespace(OPERATOR_NAMESPACE).await?;
        let azure = Azure::start(cluster.supervisor(), bench, throttle).await?;
        let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let logs = bench.logs.as_ref().map(|folder| folder.join(words.join("-")));
        Ok(Self { azure, objects, cluster, audit, logs })
    }

    /// Starts the garbage collector. The CRDs should exist.
    pub fn start_controllers(&self) -> Result<()> {
        ensure!(self.cluster.start_controllers()?, "kube-controller-manager is not installed beside kube-apiserver");
        Ok(())
    }

    pub fn overhead(&self) -> Result<Overhead> {
        let cpu = |process| Usage::of(process).map(|usage| usage.cpu_seconds);
        Ok(Overhead {
            kubernetes: self.cluster.servers().map(|server| cpu(server.id())).sum::<Result<_>>()?,
            emulator: cpu(self.azure.process.id())?,
            driver: cpu(std::process::id())?,
        })
    }

    /// Makes an administrator whom the audit log tells apart, and gives its kubeconfig.
    async fn add_account(&self, name: &str) -> Result<PathBuf> {
        let metadata = json!({"name": name, "namespace": OPERATOR_NAMESPACE});
        let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": name},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": OPERATOR_NAMESPACE}],
        });
        self.apply_all([&account, &binding]).await?;
        let request = json!({"spec": {"expirationSeconds": 30 * 24 * 3600}});
        let accounts = self.objects.api(&account).await?;
        let answer: Value = accounts.create_subresource("token", name, &PostParams::default(), &request).await?;
        let token = answer["status"]["token"].as_str().context("the API server gave no token")?;
        Ok(self.cluster.supervisor().write(&format!("{name}.kubeconfig"), self.cluster.kubeconfig_for(token))?)
    }

    pub async fn apply_all<'a>(&self, manifests: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        let each = stream::iter(manifests).map(Ok);
        each.try_for_each_concurrent(AT_ONCE, |manifest| apply(&self.objects, manifest)).await
    }

    /// Asks for the deletions. An object that is gone already counts as deleted.
    pub async fn delete_all<'a>(&self, manifests: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        let delete = async |manifest: &Value| {
            let key = Key::of(manifest);
            match self.objects.api(manifest).await?.delete(&key.name, &DeleteParams::background()).await {
                Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
                other => other.map(drop).with_context(|| format!("cannot delete {key}")),
            }
        };
        stream::iter(manifests).map(Ok).try_for_each_concurrent(AT_ONCE, delete).await
    }

    fn keep_logs(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        for entry in fs::read_dir(self.cluster.supervisor().folder())? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "log") {
                fs::copy(entry.path(), folder.join(entry.file_name()))?;
            }
        }
        fs::copy(self.audit.file(), folder.join("audit.log"))?;
        Ok(())
    }
}

/// Logs matter most after a failure, so they are kept on every way out.
impl Drop for Rig {
    fn drop(&mut self) {
        if let Some(folder) = &self.logs
            && let Err(error) = self.keep_logs(folder)
        {
            eprintln!("cannot keep the logs in {}: {error}", folder.display());
        }
    }
}

pub async fn apply(objects: &Objects, manifest: &Value) -> Result<()> {
    let applied = objects.apply(manifest, FIELD_MANAGER).await;
    applied.map(drop).with_context(|| format!("cannot apply {}", Key::of(manifest)))
}
