//! The commands that read files, at two sizes.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};
use zaffre_sandbox::Supervisor;

use super::report::Report;
use super::rig::{Azure, Usage};
use super::targets::Target;
use super::{Bench, clusters, unit};

#[derive(Args)]
pub struct Options {
    /// How many objects or machines the large input has. The small one has a tenth.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(100..))]
    objects: u32,
}

pub async fn run(bench: &Bench, &Options { objects }: &Options) -> Result<Report> {
    let supervisor = Supervisor::new()?;
    let azure = Azure::start(&supervisor, bench, false).await?;
    let cpu_seconds = |command: &str, manifests: Vec<Value>| -> Result<f64> {
        let documents: Vec<_> = manifests.iter().map(serde_saphyr::to_string).collect::<Result<_, _>>()?;
        let (file, before) = (supervisor.write("input.yaml", documents.join("---\n"))?, Usage::of_ended_children()?);
        let mut zaffre = Command::new(&bench.zaffre);
        zaffre.env_clear().envs(&azure.environment).args([command, "-f"]).arg(file).stdout(Stdio::null());
        let output = zaffre.output()?;
        // A plan with changes ends with 2.
        ensure!(matches!(output.status.code(), Some(0 | 2)), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(Usage::of_ended_children()? - before)
    };
    let input = |command: &str, count: u32| match command {
        "plan" => (0..count / unit::SIZE).flat_map(unit::manifests).collect(),
        _ => machines(count, &azure),
    };
    let mut targets = Vec::new();
    for (command, what) in [("plan", "new objects"), ("render", "machines")] {
        let (small, large) =
            (cpu_seconds(command, input(command, objects / 10))?, cpu_seconds(command, input(command, objects))?);
        targets.push(Target::at_most(
            format!("CPU seconds of {command} for {objects} {what}"),
            f64::from(objects) / 5000.0,
            large,
        ));
        targets.push(Target::at_most(format!("The same over that of {command} for a tenth"), 12.0, large / small));
    }
    Ok(Report { targets, ..Report::default() })
}

/// One cluster with so many worker machines. Of machines of the control plane, only twenty would get an SSH port.
fn machines(count: u32, azure: &Azure) -> Vec<Value> {
    let [azure_cluster, cluster, mut azure_machine, mut machine] = clusters::cluster("large", azure);
    for manifest in [&mut azure_machine, &mut machine] {
        manifest["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": "large"});
    }
    let mut all = vec![azure_cluster, cluster];
    all.extend(clusters::identity("large", "any", azure));
    for name in (0..count).map(|number| json!(format!("large-{number}"))) {
        let (mut azure_machine, mut machine) = (azure_machine.clone(), machine.clone());
        (azure_machine["metadata"]["name"], machine["metadata"]["name"]) = (name.clone(), name.clone());
        machine["spec"]["infrastructureRef"]["name"] = name;
        all.extend([azure_machine, machine]);
    }
    all
}
