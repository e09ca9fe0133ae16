//! The folder with the old CRDs, webhooks and objects, as JSON. It holds no Secret.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write as _};
use std::os::unix::fs::DirBuilderExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use serde_json::{Value, json};

use super::api::{Api, each};
use super::crds::{self, Crd, Stage};
use super::survey::Survey;
use super::text;
use zaffre_command::terminal;

const CLUSTER: &str = "cluster.json";
const CRDS: &str = "crds";
const OBJECTS: &str = "objects";
const WEBHOOKS: &str = "webhooks";

pub(super) struct Backup(PathBuf);

impl Backup {
    /// Saves what is still the old operators'. What an interrupted run has saved and then changed stays as it is.
    pub async fn save(api: &Api, survey: &Survey, folder: &Path) -> anyhow::Result<Self> {
        let (backup, cluster) = (Self(folder.to_owned()), identity(api).await?);
        for part in [CRDS, OBJECTS, WEBHOOKS] {
            let made = DirBuilder::new().recursive(true).mode(0o700).create(folder.join(part));
            made.with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        let is_usable = read(&folder.join(CLUSTER))?.is_none_or(|known| known == cluster);
        ensure!(is_usable, "{} holds the backup of another cluster; name another with --backup", folder.display());
        write(&folder.join(CLUSTER), &cluster)?;
        for (_, webhooks) in &survey.webhooks {
            let name = format!("{}.{}", text(&webhooks["metadata"]["name"]), text(&webhooks["kind"]));
            write(&backup.file(WEBHOOKS, &name), webhooks)?;
        }
        let save = async |crd: &Crd| {
            let list = json!({ "apiVersion": "v1", "kind": "List", "items": crd.objects });
            write(&backup.file(OBJECTS, &crd.name), &list)?;
            write(&backup.file(CRDS, &crd.name), &api.get(&crds::path(&crd.name)).await?)
        };
        each(survey.to_take_over().filter(|crd| crd.stage == Stage::Old), save).await?;
        if survey.to_take_over().any(|crd| !backup.file(CRDS, &crd.name).exists()) {
            terminal::note("warning: an earlier run used another folder; the way back needs the files of both");
        }
        terminal::note(format_args!("Saved the backup in {}", folder.display()));
        Ok(backup)
    }

    pub async fn open(api: &Api, folder: &Path) -> anyhow::Result<Self> {
        let shown = folder.display();
        let known = read(&folder.join(CLUSTER))?.with_context(|| format!("{shown} holds no backup; see --backup"))?;
        ensure!(known == identity(api).await?, "{shown} holds the backup of another cluster");
        Ok(Self(folder.to_owned()))
    }

    pub fn crd(&self, name: &str) -> anyhow::Result<Option<Value>> {
        let path = self.file(CRDS, name);
        let crd = read(&path)?;
        let is_whole = |crd: &Value| crd["metadata"]["name"] == name && crd["spec"]["versions"].is_array();
        ensure!(crd.as_ref().is_none_or(is_whole), "{} is not the CRD {name}", path.display());
        Ok(crd)
    }

    pub fn webhooks(&self) -> anyhow::Result<Vec<Value>> {
        let folder = self.0.join(WEBHOOKS);
        let mut all = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            if path.extension().is_some_and(|ending| ending == "json") {
                let is_whole = |found: &Value| found["metadata"]["name"].is_string() && found["webhooks"].is_array();
                let found = read(&path)?.filter(is_whole);
                all.push(found.with_context(|| format!("{} is no webhook configuration", path.display()))?);
            }
        }
        Ok(all)
    }

    fn file(&self, part: &str, name: &str) -> PathBuf {
        self.0.join(part).join(format!("{name}.json"))
    }
}

/// What tells a cluster from all others.
async fn identity(api: &Api) -> anyhow::Result<Value> {
    Ok(json!({ "kube-system": api.get("/api/v1/namespaces/kube-system").await?["metadata"]["uid"] }))
}

fn read(path: &Path) -> anyhow::Result<Option<Value>> {
    let parsed = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(anyhow::Error::from(error)),
        Ok(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(Into::into),
    };
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

/// The file is whole, and on the disk, or as it was.
fn write(path: &Path, value: &Value) -> anyhow::Result<()> {
    let part = path.with_extension("part");
    let written = File::create(&part).and_then(|mut file| {
        file.write_all(value.to_string().as_bytes())?;
        file.sync_all()?;
        fs::rename(&part, path)
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}
