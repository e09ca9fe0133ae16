//! Writes the files that clusterctl takes from a release, and the checksums of all that lies beside them.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// CAPZ's, which existing federated credentials name.
const NAMESPACE: &str = "capz-system";
const CHECKSUMS: &str = "SHA256SUMS";
const INCLUDE: &str = "# include ";

#[derive(clap::Args)]
pub struct Args {
    /// The binary of this release.
    #[arg(long, value_name = "PATH")]
    pub zaffre: PathBuf,
    /// The name of its image, without the tag.
    #[arg(long, value_name = "NAME")]
    pub image: String,
    /// The folder to write to. The files that are there already get checksums too.
    #[arg(long, value_name = "FOLDER")]
    pub output: PathBuf,
}

pub fn write(repository: &Path, args: &Args) -> anyhow::Result<()> {
    let sources = repository.join("clusterctl");
    let version = zaffre(args, &["--version"])?;
    let release = env!("CARGO_PKG_VERSION");
    ensure!(version.trim() == format!("zaffre {release}"), "the binary is {}, and this is {release}", version.trim());
    let metadata = read(&sources.join("metadata.yaml"))?;
    ensure!(lists_this_release(&metadata)?, "clusterctl/metadata.yaml lacks the series of {release}");

    let mut files = vec![
        ("metadata.yaml".to_owned(), metadata),
        ("infrastructure-components.yaml".to_owned(), components(&sources, args)?),
    ];
    for name in names_in(&sources)?.into_iter().filter(|name| name.starts_with("cluster-template")) {
        let text = expand(&sources.join(&name), &sources.join("parts"))?;
        files.push((name, text));
    }
    fs::create_dir_all(&args.output).with_context(|| format!("cannot create {}", args.output.display()))?;
    let save = |name: &str, text: &str| fs::write(args.output.join(name), text).context(format!("cannot write {name}"));
    files.iter().try_for_each(|(name, text)| save(name, text))?;
    save(CHECKSUMS, &checksums(&args.output)?)
}

fn lists_this_release(metadata: &str) -> anyhow::Result<bool> {
    let metadata: Value = serde_saphyr::from_str(metadata)?;
    let mut series = metadata["releaseSeries"].as_array().into_iter().flatten();
    Ok(series.any(|one| env!("CARGO_PKG_VERSION").starts_with(&format!("{}.{}.", one["major"], one["minor"]))))
}

fn components(sources: &Path, args: &Args) -> anyhow::Result<String> {
    let crds = zaffre(args, &["crds", "--crd-pattern=infrastructure.cluster.x-k8s.io/*"])?;
    let values = format!("--values={}", sources.join("values.yaml").display());
    let image = format!("--set-string=image.repositoryBase={}", args.image);
    let operator = zaffre(args, &["manifests", "--namespace", NAMESPACE, &values, &image])?;

    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}});
    let objects = zaffre_manifest::parse("the output of zaffre", &(crds + &operator))?;
    let mut text = String::new();
    for mut object in [namespace].into_iter().chain(objects.into_iter().map(|manifest| manifest.object)) {
        object["metadata"]["labels"]["cluster.x-k8s.io/provider"] = "infrastructure-azure".into();
        write!(text, "---\n{}", serde_saphyr::to_string(&object)?)?;
    }
    Ok(text)
}

/// Replaces each line `# include NAME` with that part, indented as the line is.
fn expand(file: &Path, parts: &Path) -> anyhow::Result<String> {
    let mut text = String::new();
    for line in read(file)?.lines() {
        match line.split_once(INCLUDE) {
            Some((indent, name)) => {
                expand(&parts.join(name), parts)?.lines().try_for_each(|line| writeln!(text, "{indent}{line}"))?;
            }
            None => writeln!(text, "{line}")?,
        }
    }
    Ok(text)
}

/// In the form that `sha256sum --check` reads.
fn checksums(folder: &Path) -> anyhow::Result<String> {
    let mut text = String::new();
    for name in names_in(folder)?.into_iter().filter(|name| name != CHECKSUMS && folder.join(name).is_file()) {
        let bytes = fs::read(folder.join(&name)).with_context(|| format!("cannot read {name}"))?;
        writeln!(text, "{}  {name}", hex::encode(Sha256::digest(bytes)))?;
    }
    Ok(text)
}

fn zaffre(args: &Args, arguments: &[&str]) -> anyhow::Result<String> {
    let output = Command::new(&args.zaffre).args(arguments).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", args.zaffre.display()))?;
    ensure!(output.status.success(), "zaffre {} failed", arguments[0]);
    Ok(String::from_utf8(output.stdout)?)
}

fn names_in(folder: &Path) -> anyhow::Result<Vec<String>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<anyhow::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn read(file: &Path) -> anyhow::Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}
