//! What a tenant in trouble costs the others.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::report::{Phase, Report};
use super::rig::Rig;
use super::targets::Target;
use super::trial::{Later, Trial};
use super::{Bench, fleet, unit};

/// The healthy namespace gets so many units in each of the three rounds.
const UNITS: u32 = 5;
const HANGING_TENANT: &str = "99999999-9999-9999-9999-999999999999";
/// It spends the whole budget of an object's expressions.
const COSTLY: &str =
    r#"string(TEN.all(a, TEN.all(b, TEN.all(c, TEN.all(d, TEN.all(e, self.status.name.matches("^\\S{1,200}$")))))))"#;

#[derive(Args)]
pub struct Options {
    /// How many objects hang, and how many are costly.
    #[arg(long, default_value_t = 1000)]
    objects: u32,
}

pub async fn run(bench: &Bench, &Options { objects }: &Options) -> Result<Report> {
    let title = format!("zaffre, alone and beside {objects} hanging and then {objects} costly objects");
    let rig = Rig::start(bench, &title, false).await?;
    let subscription = rig.azure.subscription.clone();
    rig.objects.ensure_namespace("hanging").await?;
    rig.objects.ensure_namespace("costly").await?;
    rig.apply_all([&rig.azure.credential("hanging", HANGING_TENANT, &subscription)]).await?;
    rig.azure.inject(&json!({"path": format!("/{HANGING_TENANT}/oauth2/v2.0/token"), "effect": "holdAnswer"})).await?;
    let is_made = rig.azure.put_as_outsider("/resourceGroups/troubled", &json!({"location": "westeurope"})).await?;
    ensure!(is_made, "the emulator has refused a resource group");

    let mut trial = Trial::start(bench, rig, &bench.zaffre(&[fleet::CRDS]), title, &unit::manifests(0)).await?;
    for (round, neighbour) in (0..).zip([None, Some("hanging"), Some("costly")]) {
        let troubled = neighbour.into_iter().flat_map(|namespace| (0..objects).map(move |number| (namespace, number)));
        let troubled: Vec<_> =
            troubled.map(|(namespace, number)| route_table(&subscription, namespace, number)).collect();
        trial.rig.apply_all(&troubled).await?;
        let healthy: Vec<_> = (round * UNITS..(round + 1) * UNITS).flat_map(unit::manifests).collect();
        trial.create_amid_noise(&healthy).await?;
    }
    let run = trial.finish(&Later { then: Vec::new(), sync_period: 0 }, &[]).await?;
    let seconds: Vec<_> = run.phases.iter().filter(|it| it.phase == Phase::Create).map(|it| it.seconds).collect();
    let targets = vec![
        Target::at_most(
            "The healthy namespace's time beside hanging objects, over its usual one",
            2.0,
            seconds[1] / seconds[0],
        ),
        Target::at_most("The same beside costly objects too", 2.0, seconds[2] / seconds[0]),
    ];
    Ok(Report { runs: vec![run], targets, ..Report::default() })
}

fn route_table(subscription: &str, namespace: &str, number: u32) -> Value {
    let name = format!("{namespace}{number}");
    let expression = json!({"name": name, "key": "valid", "value": COSTLY.replace("TEN", "[0,1,2,3,4,5,6,7,8,9]")});
    json!({
        "apiVersion": "network.azure.com/v1api20201101",
        "kind": "RouteTable",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "location": "westeurope",
            "owner": {"armId": format!("/subscriptions/{subscription}/resourceGroups/troubled")},
            "operatorSpec": {"configMapExpressions": [expression]},
        },
    })
}
