//! The checks of `zaffre doctor`. Every request that they send to ARM or to the cluster is a GET.
//!
//! ```text
//! files ───> uses ────────┬─> sign-in ─> each subscription ─> rights, providers
//! cluster ─> its objects ─┘
//!    └─────> CRDs, admission policies, Leases, freezes, other operators
//! ```

mod azure;
mod check;
mod cluster;
mod crds;
mod needs;
mod operators;
mod permissions;
mod providers;
mod rights;

use zaffre_command::terminal::count;
use zaffre_files::{Azure, Findings, Source, Use, Work};

use self::check::some_of;
pub use self::check::{Check, Status};
pub use self::cluster::ClusterOptions;

/// Runs every check. One that fails holds back only those that cannot do without it.
pub async fn examine(
    azure: anyhow::Result<Azure>,
    source: &Source,
    options: &ClusterOptions,
) -> anyhow::Result<Vec<Check>> {
    let (of_files, uses) = if source.paths.is_empty() { (None, Vec::new()) } else { read(source)? };
    let (of_cluster, in_cluster) = cluster::examine(options, &uses).await;
    let of_azure = azure::examine(azure, &uses, &in_cluster).await;
    Ok(of_files.into_iter().chain(of_azure).chain(of_cluster).collect())
}

fn read(source: &Source) -> anyhow::Result<(Option<Check>, Vec<Use>)> {
    const NAME: &str = "manifests";
    let mut findings = Findings::default();
    let work = Work::of_batch(source, source.read_files(), &crate::flags::defaults()?, &mut findings);
    let uses = work.as_ref().map(Work::uses).unwrap_or_default();
    let unchecked = uses.iter().filter(|one| one.id.subscription().is_none()).map(|one| &one.id).collect::<Vec<_>>();
    let check = if work.is_none() {
        Check::failed(NAME, some_of(&findings.errors), "Mend the files; `zaffre validate` shows every mistake")
    } else if uses.is_empty() {
        Check::warning(NAME, "The files stand for no Azure resource", "Check the paths after -f")
    } else if unchecked.is_empty() {
        Check::ok(NAME, format!("The files stand for {}", count(uses.len(), "Azure resource")))
    } else {
        let message = format!("Rights are not checked for what is in no subscription: {}", some_of(unchecked));
        Check::warning(NAME, message, "Check those in the portal")
    };
    Ok((Some(check), uses))
}
