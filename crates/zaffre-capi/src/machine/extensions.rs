//! A machine's extensions: the spec's, and the one that waits for the node's bootstrap.

use serde_json::{Value, json};
use zaffre_catalog::quirks;
use zaffre_model::{Desired, Digest, FieldPath, Pace, Problem, Reason, Secrets, Severity, Updates};

use super::spec::Extension;
use super::subject::Subject;
use super::{COMPUTE_VERSION, text, without_nulls};
use crate::cluster::id_under;
use crate::round::{Round, Step, Stop, all};
use crate::skus::Sku;

pub(super) const CONDITION: &str = "BootstrapSucceeded";
/// Cluster API's bootstrap providers write this file at their end.
const SENTINEL: &str = "/run/cluster-api/bootstrap-success.complete";

pub(super) fn keep(subject: &Subject, size: Option<Sku<'_>>, round: &mut Round<'_>) -> Step {
    let (mut ids, mut steps) = (Vec::new(), Vec::new());
    for extension in subject.spec.vm_extensions.iter().chain(&bootstrap_watch(subject, size)) {
        let desired = desired(subject, extension)?;
        ids.push(desired.id.clone());
        steps.push(round.keep(desired).and_then(|live| inspect(extension, live, round)));
    }
    round.judge(CONDITION, &ids);
    let kept = all(steps);
    match (&kept, round.problem_of(&ids)) {
        (Err(Stop::Pending), Some(problem)) if problem.severity == Severity::Info => {
            round.set(CONDITION, Some(Problem { reason: Reason::BootstrapInProgress, ..problem }));
        }
        (Err(Stop::Pending), Some(problem)) => {
            round.set(CONDITION, Some(Problem { reason: Reason::BootstrapFailed, ..problem }));
        }
        (Err(Stop::Blocked(problem)), _) => round.set(CONDITION, Some(problem.clone())),
        _ => {}
    }
    kept
}

fn inspect(extension: &Extension, live: &Value, round: &mut Round<'_>) -> Step {
    let (name, shown) = (&extension.name, &live["properties"]);
    if quirks::has_failed(live) {
        let message = format!("The extension {name} has failed. The machine's boot diagnostics may tell why");
        return Err(Problem { pace: Pace::Slow, ..Problem::error(Reason::BootstrapFailed, message) }.into());
    }
    let has_settings = extension.settings.iter().all(|(key, value)| shown["settings"][key] == *value);
    if !has_settings || text(&shown["typeHandlerVersion"]) != extension.version {
        let message =
            format!("The extension {name} differs from the spec, and is not installed again; replace the machine");
        round.warn("ChangeNotApplied", message);
    }
    Ok(())
}

/// The `properties` of an extension in ARM's body, with null for what is not set.
pub(super) fn properties(extension: &Extension) -> Value {
    let Extension { name, publisher, version, settings, protected_settings } = extension;
    json!({
        "publisher": publisher,
        "type": name,
        "typeHandlerVersion": version,
        "settings": (!settings.is_empty()).then_some(settings),
        "protectedSettings": (!protected_settings.is_empty()).then_some(protected_settings),
    })
}

fn desired(subject: &Subject, extension: &Extension) -> Result<Desired, Problem> {
    let Extension { name, protected_settings, .. } = extension;
    let id = id_under(&subject.id, "Microsoft.Compute/virtualMachines/extensions", name)?;
    let body = json!({ "location": subject.layout.spec.location, "properties": properties(extension) });
    let field = (FieldPath::of_keys(["properties", "protectedSettings"]), Digest::of(&json!([id, protected_settings])));
    let secrets = Secrets {
        fields: (!protected_settings.is_empty()).then_some(field).into_iter().collect(),
        values: protected_settings.values().cloned().collect(),
    };
    Ok(Desired { updates: Updates::Nothing, secrets, ..Desired::new(id, COMPUTE_VERSION, without_nulls(body)) })
}

/// The extension that fails unless the bootstrap ends within five minutes. Only the public cloud offers it.
pub(super) fn bootstrap_watch(subject: &Subject, size: Option<Sku<'_>>) -> Option<Extension> {
    let profile = &subject.spec.profile;
    let is_wanted = subject.spec.disable_bootstrap_extension == Some(false) && !profile.disable_extension_operations;
    if !is_wanted || subject.layout.spec.azure_environment != "AzurePublicCloud" {
        return None;
    }
    let is_arm = size.and_then(|size| size.capability("CpuArchitectureType")) == Some("Arm64");
    let (system, version, command) = if profile.is_windows() {
        let script =
            format!("foreach ($try in 1..60) {{ if (Test-Path '{SENTINEL}') {{ exit 0 }}; Start-Sleep 5 }}; exit 1");
        ("Windows", "1.0", format!("powershell.exe -Command \"{script}\""))
    } else {
        let wait = format!("for try in $(seq 60); do [ -f {SENTINEL} ] && exit 0; sleep 5; done");
        let script =
            format!("{wait}; echo 'The bootstrap has not ended; see the logs of cloud-init and kubelet'; exit 1");
        ("Linux", if is_arm { "1.1" } else { "1.0" }, script)
    };
    Some(Extension {
        name: format!("CAPZ.{system}.Bootstrapping"),
        publisher: "Microsoft.Azure.ContainerUpstream".to_owned(),
        version: version.to_owned(),
        protected_settings: [("commandToExecute".to_owned(), command)].into(),
        ..Extension::default()
    })
}
