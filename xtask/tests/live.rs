//! `cargo xtask live`, against the emulator.

#![allow(clippy::unwrap_used, reason = "helpers fail a test the way its body does")]

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::process::{Child, Command};
use tokio::time::timeout;
use zaffre_emulator::{Cloud, Effect, Emulator, Fault, Options, Refusal, SUBSCRIPTION_ID, Settings};

const DEADLINE: Duration = Duration::from_mins(5);
const ARGUMENTS: [&str; 2] = ["--subscription", SUBSCRIPTION_ID];
const GROUP: &str = "/resourceGroups/zaffre-live-*";

struct Run {
    code: Option<i32>,
    text: String,
}

async fn azure() -> Emulator {
    Emulator::start(Options { settings: Settings::instant(), ..Options::default() }).await.unwrap()
}

fn start(azure: &Emulator, arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("live").args(arguments).env_clear().envs(azure.environment());
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap()
}

async fn end(child: Child) -> Run {
    let output = timeout(DEADLINE, child.wait_with_output()).await.unwrap().unwrap();
    Run { code: output.status.code(), text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap() }
}

impl Run {
    #[track_caller]
    fn has_line(&self, words: &[&str]) {
        assert!(self.text.lines().any(|line| words.iter().all(|word| line.contains(word))), "{words:?}\n{}", self.text);
    }
}

/// Interrupts a run while Azure keeps it waiting for a create, and after `meanwhile`.
async fn interrupted(azure: &Emulator, meanwhile: impl FnOnce(&mut Cloud)) -> Run {
    let held = "/virtualNetworks/sample";
    azure.cloud().inject(Fault::new("PUT", held, Effect::HoldAnswer));
    let child = start(azure, &ARGUMENTS);
    let is_held = |cloud: &Cloud| cloud.writes().iter().any(|request| request.path.ends_with(held));
    timeout(DEADLINE, azure.wait_until(is_held)).await.unwrap();
    meanwhile(&mut azure.cloud());
    kill_process(Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap(), Signal::INT).unwrap();
    end(child).await
}

#[tokio::test]
async fn every_assumption_holds_on_the_emulator_and_only_its_own_group_is_written() {
    let azure = azure().await;
    let other = format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/zaffre-live-other");
    azure.cloud().put(&other, json!({"location": "westeurope", "tags": {"zaffre-live": "other"}})).unwrap();
    let run = end(start(&azure, &ARGUMENTS)).await;

    assert_eq!(run.code, Some(0), "{}", run.text);
    run.has_line(&["holds", "Microsoft.Network/routeTables ", "stops a second create", "PreconditionFailed"]);
    run.has_line(&["holds", "containers", "stops a stale ETag"]);
    run.has_line(&["holds", "Microsoft.EventGrid/topics", "subscription's list"]);
    run.has_line(&["holds", "A link keeps its zone from going"]);
    run.has_line(&["skipped", "Microsoft.Cache/redis/firewallRules", "no sample"]);
    assert_eq!(azure.cloud().ids(), [other]);
    let writes = azure.cloud().writes();
    assert!(writes.iter().all(|request| request.path.starts_with(&writes[0].path)));
}

#[tokio::test]
async fn another_answer_is_a_row_and_a_failure_and_the_group_still_goes() {
    let azure = azure().await;
    let raw = |body: serde_json::Value| Effect::Raw { status: 200, body: body.to_string() };
    let refuse = |status, code| Effect::Refuse(Refusal::new(status, code, "no\u{1b}[2J\nway"));
    let faults = [
        Fault::new("PUT", "/routeTables/sample", refuse(400, "UnknownHeader")).times(1),
        Fault::new("PUT", "/registries/*", refuse(409, "MissingSubscriptionRegistration")),
        Fault::new("DELETE", "/A/apiserver", raw(json!({}))).times(1),
        Fault::new("GET", "/Microsoft.EventGrid/topics", raw(json!({"value": []}))),
    ];
    for fault in faults {
        azure.cloud().inject(fault);
    }
    let run = end(start(&azure, &ARGUMENTS)).await;

    assert_eq!(run.code, Some(1), "{}", run.text);
    run.has_line(&["DIFFERS", "routeTables", "lets a create through", "UnknownHeader: no\\u{1b}[2J way"]);
    run.has_line(&["ERROR", "registries", "MissingSubscriptionRegistration"]);
    run.has_line(&["DIFFERS", "stale delete of a record", "PreconditionFailed", "accepted"]);
    run.has_line(&["DIFFERS", "topics", "not listed"]);
    assert!(!run.text.contains('\u{1b}'));
    assert!(azure.cloud().ids().is_empty());
}

#[tokio::test]
async fn an_interrupt_deletes_the_group() {
    let azure = azure().await;
    let run = interrupted(&azure, |_| ()).await;
    assert_eq!(run.code, Some(1), "{}", run.text);
    run.has_line(&["Error: interrupted"]);
    assert!(azure.cloud().ids().is_empty(), "{}", run.text);
}

#[tokio::test]
async fn a_group_without_the_tag_of_the_run_is_not_deleted() {
    let azure = azure().await;
    let retag = |cloud: &mut Cloud| {
        let group = cloud.writes()[0].path.clone();
        cloud.patch(&group, json!({"tags": {"zaffre-live": "other"}})).unwrap();
    };
    let run = interrupted(&azure, retag).await;
    run.has_line(&["may be left", "az group delete", "lacks the tag"]);
    let writes = azure.cloud().writes();
    assert!(!writes.iter().any(|request| request.is("DELETE", &writes[0].path)));
}

#[tokio::test]
async fn nothing_is_written_without_the_flag_or_to_a_group_that_exists() {
    let azure = azure().await;
    end(start(&azure, &[])).await.has_line(&["--subscription <ID>"]);
    azure.cloud().inject(Fault::new("GET", GROUP, Effect::Raw { status: 200, body: "{}".to_owned() }));
    end(start(&azure, &ARGUMENTS)).await.has_line(&["exists already, and is left alone"]);
    assert!(azure.cloud().writes().is_empty());
}
