//! `zaffre doctor`.

mod azure;
mod cluster;

use std::process::Command;

use zaffre_emulator::Emulator;

use crate::harness::*;

/// The checks of one run, as JSON.
struct Checks(Vec<Value>);

/// Runs it on these objects. Every run must send ARM nothing but GETs, and end as its checks say.
async fn doctor(azure: &Emulator, mut command: Command, objects: &[&Value]) -> Checks {
    command.args(["-o", "json"]).args(if objects.is_empty() { &[][..] } else { &["-f", "-"] });
    let input: Vec<_> = objects.iter().map(ToString::to_string).collect();
    azure.cloud().clear_requests();
    let run = Run::of(command, &input.join("\n---\n")).await;
    let requests = azure.cloud().requests().to_vec();
    assert!(requests.iter().all(|request| request.method == "GET"), "{requests:#?}");

    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:#?}"));
    let checks = report["checks"].as_array().unwrap().clone();
    let has_failed = checks.iter().any(|check| check["status"] == "failed");
    assert_eq!((run.code, &report["ok"]), (Some(has_failed.into()), &json!(!has_failed)), "{run:#?}");
    Checks(checks)
}

/// It sees the emulator, and no cluster.
fn command(azure: &Emulator, flags: &[&str]) -> Command {
    let mut command = Command::new(ZAFFRE);
    command.env_clear().envs(azure.environment()).env("HOME", env!("CARGO_TARGET_TMPDIR")).arg("doctor").args(flags);
    command
}

impl Checks {
    #[track_caller]
    fn has(&self, name: &str, status: &str, words: &str) -> &Self {
        let is_it =
            |check: &Value| check["name"] == name && check["status"] == status && check.to_string().contains(words);
        assert!(self.0.iter().any(is_it), "no {status} {name} with {words:?} in {:#}", json!(self.0));
        self
    }

    #[track_caller]
    fn is_well(&self) -> &Self {
        assert!(self.0.iter().all(|check| check["advice"].is_null()), "{:#}", json!(self.0));
        self
    }
}
