//! A plan that also reads a cluster: what the operator there would do once the files are applied.
//!
//! ```text
//! cluster ─> Snapshot ─ apply the files ─> Objects ─┬─ those involved ─> Work ─> creates and updates
//!                                                   └─ those that go ──> Work ─> deletions
//! ```

mod dependants;
mod involved;
mod objects;
mod pruning;
mod snapshot;

use self::objects::Objects;
pub use self::objects::{Name, as_manifest, name_of, title};
use self::snapshot::Snapshot;
use super::work::{self, Work};
use super::{Azure, Plan};
use crate::kubernetes::Connection;
use crate::offline::{Absent, Findings, Source};

#[derive(clap::Args)]
#[group(id = "live")]
#[command(next_help_heading = "With a cluster")]
#[command(mut_arg("kubeconfig", |arg| arg.requires("cluster")), mut_arg("context", |arg| arg.requires("cluster")))]
pub struct Options {
    /// Also read the live objects: the operator's memory, Secrets, ConfigMaps, owners and references
    #[arg(long)]
    pub cluster: bool,
    /// Show the deletion of the applied objects that match --selector and that the files lack
    #[arg(long, requires_all = ["cluster", "selector"])]
    pub prune: bool,
    /// The labels of the objects to prune, as for kubectl
    #[arg(short = 'l', long, requires = "prune", value_parser = parse_selector)]
    selector: Option<String>,
    /// Read and prune in every namespace [default: in those of the files]
    #[arg(short = 'A', long, requires = "cluster")]
    all_namespaces: bool,
    #[command(flatten)]
    connection: Connection,
}

/// Kubernetes takes a blank one, as an unset variable leaves, to match everything.
fn parse_selector(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("name at least one label") } else { Ok(text.to_owned()) }
}

pub async fn plan(azure: &Azure, source: &Source, options: &Options) -> anyhow::Result<Plan> {
    let (defaults, mut findings, mut batch) = (&work::settings()?.defaults, Findings::default(), source.read_files());
    let files = objects::in_namespace(std::mem::take(&mut batch.manifests), &source.namespace);
    let snapshot = Snapshot::read(options, &files, &source.namespace).await?;
    let mut objects = Objects::after_applying(files, &snapshot, &mut findings).await?;
    if let Some(selector) = options.selector.as_ref().filter(|_| snapshot.selected.is_empty()) {
        findings.warnings.push(format!("no object that was read matches {selector}, so nothing is pruned"));
    }
    let mut claims = objects.claims(azure, defaults);
    objects.mark_going(options.prune, &mut claims, &mut findings);

    let involved = objects.involved(&claims);
    batch.manifests = objects.manifests(&involved)?;
    batch.manifests.extend(objects.absent_stores(&involved, &snapshot, &mut findings).await?);
    batch.elsewhere = objects.elsewhere(&involved);
    // An owner that goes would be reported again, as missing.
    let contents = findings.errors.is_empty().then(|| source.render_batch(batch, Absent::Secrets, &mut findings));
    let live = |name: &Name| objects.record(name);
    let work = contents.flatten().and_then(|contents| Work::of(contents, Vec::new(), defaults, live, &mut findings));
    let Some(work) = work else { return Ok(Plan::default().after(findings)) };
    claims.add(&work);

    let mut plan = Plan::of(azure, &work, &claims, false).await;
    let mut pruned = pruning::plan(azure, source, &objects, defaults, &mut claims).await?;
    dependants::warn(&mut pruned, &objects);
    if pruned.has_changes() && !options.all_namespaces {
        let message = "objects of other namespaces may hold up a deletion, or rely on what it takes; -A reads them";
        pruned.findings.warnings.push(message.to_owned());
    }
    plan.append(pruned);
    Ok(plan.after(findings))
}
