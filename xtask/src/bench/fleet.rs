//! Many small resources of ASO's kinds.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::contender::Contender;
use super::report::{Phase, Report, Run};
use super::rig::Rig;
use super::trial::{Later, Trial};
use super::{Bench, estate, targets, unit};

pub const CRDS: &str = "--crd-pattern=resources.azure.com/*;network.azure.com/*";

#[derive(Args)]
pub struct Options {
    /// A multiple of 10.
    #[arg(long, default_value_t = 1000, value_parser = multiple_of::<{ unit::SIZE }>)]
    objects: u32,
    /// Use the second fleet: storage, vaults, databases, identities and queues in 50 namespaces and 10 subscriptions.
    #[arg(long)]
    estate: bool,
    /// Turn on ARM's three buckets for the subscription.
    #[arg(long)]
    throttle: bool,
    /// How many Secrets of 1 KiB, which no object names, exist from the start.
    #[arg(long, default_value_t = 0, value_name = "COUNT")]
    unrelated_secrets: u32,
    #[command(flatten)]
    later: Later,
    /// A folder with a `peer.yaml`, to measure after zaffre.
    #[arg(long, value_name = "FOLDER")]
    peer: Option<PathBuf>,
}

#[derive(Args)]
pub struct ScaleOptions {
    /// The size of the large fleet, which is also the number of Secrets. A multiple of 100.
    #[arg(long, default_value_t = 10_000, value_parser = multiple_of::<{ 10 * unit::SIZE }>)]
    objects: u32,
}

pub async fn run(bench: &Bench, options: &Options) -> Result<Report> {
    let peer = options.peer.as_deref().map(Contender::peer).transpose()?;
    let ours = measure(bench, &bench.zaffre(&[if options.estate { estate::CRDS } else { CRDS }]), options).await?;
    let peer = match peer {
        Some(peer) => Some(measure(bench, &peer, options).await?),
        None => None,
    };
    if options.estate {
        return Ok(Report {
            targets: targets::no_writes_when_settled(&ours),
            runs: vec![ours],
            peer,
            ..Report::default()
        });
    }
    let mut targets = if options.throttle {
        targets::throttled_fleet(&ours, options.objects)
    } else {
        targets::free_fleet(&ours, peer.as_ref(), options.objects)
    };
    targets.extend(targets::settled_fleet(&ours, options.objects));
    Ok(Report { runs: vec![ours], peer, targets, ..Report::default() })
}

pub async fn run_scale(bench: &Bench, &ScaleOptions { objects }: &ScaleOptions) -> Result<Report> {
    let mut runs = Vec::new();
    for (objects, unrelated_secrets) in [(objects / 10, 0), (objects / 10, objects), (objects, 0)] {
        let later = Later { then: vec![Phase::Restart], sync_period: 0 };
        let options = Options { objects, estate: false, throttle: false, unrelated_secrets, later, peer: None };
        runs.push(measure(bench, &bench.zaffre(&[CRDS]), &options).await?);
    }
    Ok(Report { targets: targets::scale(&runs[0], &runs[1], &runs[2], objects), runs, ..Report::default() })
}

async fn measure(bench: &Bench, contender: &Contender, options: &Options) -> Result<Run> {
    let title = [
        Some(format!("{}, {} objects", contender.name, options.objects)),
        options.estate.then(|| "second fleet".to_owned()),
        options.throttle.then(|| "buckets on".to_owned()),
        (options.unrelated_secrets > 0).then(|| format!("{} Secrets", options.unrelated_secrets)),
    ];
    let title = title.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let unit = if options.estate { estate::application } else { unit::manifests };
    let mut manifests: Vec<_> = (0..options.objects / unit::SIZE).flat_map(unit).collect();
    fastrand::Rng::with_seed(bench.seed).shuffle(&mut manifests);

    let rig = Rig::start(bench, &title, options.throttle).await?;
    rig.apply_all(&(0..options.unrelated_secrets).map(unrelated_secret).collect::<Vec<_>>()).await?;
    if options.estate {
        estate::prepare(&rig).await?;
    }
    let mut trial = Trial::start(bench, rig, contender, title, &manifests).await?;
    trial.create(&manifests, manifests.len()).await?;
    let made = trial.rig.azure.ids().await?.len();
    ensure!(made >= manifests.len(), "{} objects are Ready, but Azure has {made} resources", manifests.len());
    trial.finish(&options.later, &manifests).await
}

fn unrelated_secret(number: u32) -> Value {
    unit::secret("default", &format!("unrelated-{number}"), &json!({"value": "x".repeat(1024)}))
}

fn multiple_of<const STEP: u32>(text: &str) -> Result<u32> {
    let count: u32 = text.parse()?;
    ensure!(count > 0 && count.is_multiple_of(STEP), "expected a positive multiple of {STEP}");
    Ok(count)
}
