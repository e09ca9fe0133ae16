//! A contender's programs on a rig.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::net::TcpStream;
use zaffre_sandbox::{Port, Process, Webhooks};

use super::{Key, Rig, Usage, apply};
use crate::bench::contender::{Contender, Placeholders, Program};

/// What Kubernetes gives a pod by default.
const GRACE: Duration = Duration::from_secs(30);

pub struct Installation {
    /// The service account that all its programs sign in as.
    pub account: String,
    pub processes: Vec<Process>,
    slots: Vec<Slot>,
    folder: PathBuf,
    kubeconfig: PathBuf,
}

/// A program, with the ports that it keeps over restarts.
struct Slot {
    program: Program,
    webhooks: Webhooks,
    health: Port,
}

impl Installation {
    /// Applies the contender's manifests, and starts nothing.
    pub async fn new(rig: &Rig, contender: &Contender, account: &str) -> Result<Self> {
        let slot = |program: &Program| -> Result<_> {
            let webhooks = Webhooks::new(rig.cluster.supervisor())?;
            Ok(Slot { program: program.clone(), webhooks, health: Port::reserve()? })
        };
        let installation = Self {
            account: account.to_owned(),
            processes: Vec::new(),
            slots: contender.programs.iter().map(slot).collect::<Result<_>>()?,
            folder: contender.folder.clone(),
            kubeconfig: rig.add_account(account).await?,
        };
        for slot in &installation.slots {
            installation.apply_manifests(rig, slot).await?;
        }
        Ok(installation)
    }

    async fn apply_manifests(&self, rig: &Rig, slot: &Slot) -> Result<()> {
        let placeholders = self.placeholders(rig, slot);
        let paths: Vec<_> = slot.program.manifests.iter().map(|path| self.folder.join(path)).collect();
        for mut manifest in zaffre_manifest::read(&paths)?.into_iter().map(|manifest| manifest.object) {
            slot.webhooks.redirect(&mut manifest);
            fill(&mut manifest, &placeholders);
            if manifest["kind"] == "CustomResourceDefinition" {
                let installed = rig.objects.install_crd(&manifest).await;
                installed.with_context(|| format!("cannot install {}", Key::of(&manifest)))?;
            } else {
                apply(&rig.objects, &manifest).await?;
            }
        }
        Ok(())
    }

    /// Starts the programs, each when the one before it calls itself ready.
    pub async fn start(&mut self, rig: &Rig, sync_period: Duration) -> Result<()> {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        self.processes.clear();
        for slot in &self.slots {
            let process = self.spawn(rig, slot, sync_period)?;
            let url = format!("http://{}/readyz", slot.health.address);
            let is_ready = || async { client.get(&url).send().await.is_ok_and(|answer| answer.status().is_success()) };
            process.ready(is_ready).await?;
            // ASO calls itself ready before its webhooks listen, and an object applied meanwhile would be refused.
            if slot.program.serves_webhooks() {
                process.ready(|| async { TcpStream::connect(slot.webhooks.address()).await.is_ok() }).await?;
            }
            self.processes.push(process);
        }
        Ok(())
    }

    fn spawn(&self, rig: &Rig, slot: &Slot, sync_period: Duration) -> Result<Process> {
        let mut placeholders = self.placeholders(rig, slot);
        placeholders.0.insert("sync_period".to_owned(), format!("{}s", sync_period.as_secs()));
        let file = self.folder.join(&slot.program.command);
        let mut command = Command::new(&file);
        command.env_clear().envs(&rig.azure.environment).env("KUBECONFIG", &self.kubeconfig);
        for argument in &slot.program.args {
            command.arg(placeholders.fill(argument)?);
        }
        for (name, value) in &slot.program.env {
            command.env(name, placeholders.fill(value)?);
        }
        let name = format!("{}-{}", self.account, file.file_name().unwrap_or_default().display());
        Ok(rig.cluster.supervisor().spawn(&name, &mut command)?)
    }

    pub async fn stop(&mut self) {
        self.processes.iter().for_each(Process::terminate);
        for process in self.processes.drain(..) {
            // One that overstays is killed as it is dropped.
            let _ = tokio::time::timeout(GRACE, process.ended()).await;
        }
    }

    /// Fails if a program has ended.
    pub fn check(&self) -> Result<()> {
        Ok(self.processes.iter().try_for_each(Process::check)?)
    }

    /// Of all programs together, since they were last started.
    pub fn usage(&self) -> Result<Usage> {
        self.check()?;
        self.processes.iter().map(|process| Usage::of(process.id())).sum()
    }

    fn placeholders(&self, rig: &Rig, slot: &Slot) -> Placeholders {
        let own = [
            ("folder", self.folder.display().to_string()),
            ("kubeconfig", self.kubeconfig.display().to_string()),
            ("cert_dir", slot.webhooks.certificate_folder().display().to_string()),
            ("webhook_port", slot.webhooks.address().port().to_string()),
            ("health_port", slot.health.address.port().to_string()),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        Placeholders(rig.azure.environment.clone().into_iter().chain(own).collect())
    }
}

fn fill(value: &mut Value, placeholders: &Placeholders) {
    match value {
        Value::String(text) if text.contains('{') => *text = placeholders.fill_known(text),
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, placeholders)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, placeholders)),
        _ => {}
    }
}
