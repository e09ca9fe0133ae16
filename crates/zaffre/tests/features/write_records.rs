//! What zaffre tells of each write that it sends.

use zaffre_emulator::OUTSIDER;

use crate::harness::*;

#[tokio::test]
async fn each_write_gives_one_log_line_that_leads_to_its_commit_and_to_azures_own_record() {
    let world = World::start().await;
    let group = group("rg").annotated("kustomize.toolkit.fluxcd.io/revision", "main@sha1:0123abc");
    world.apply_ready([&group]).await;
    world.apply_ready([&(&group).with("/spec/tags/team", "a")]).await;

    let log = world.log();
    let lines: Vec<_> = log.lines().filter(|line| line.contains("write to Azure")).collect();
    assert_eq!(lines.len(), 2, "{log}");
    for part in ["rg", "generation", "tags.team", "request_id", "correlation_id", "0123abc"] {
        assert!(lines[1].contains(part), "{part} is not in {}", lines[1]);
    }
}

#[tokio::test]
async fn an_event_names_what_a_write_removes_and_what_others_have_set_stays() {
    let world = World::start().await;
    let network = vnet("net", "rg");
    world.apply_ready([&group("rg"), &(&network).with("/spec/dhcpOptions/dnsServers", ["10.0.0.4"])]).await;
    world.edit_in_azure(&network, json!({"properties": {"flowTimeoutInMinutes": 9}})).await;

    world.apply_ready([&network]).await;
    let event = world.wait_event(&network, "FieldsRemoved").await;
    assert!(event.message.contains("dhcpOptions") && !event.message.contains("flowTimeout"), "{event:?}");
    let shown = &world.in_azure(&network).await["properties"];
    assert_eq!((&shown["dhcpOptions"]["dnsServers"], &shown["flowTimeoutInMinutes"]), (&Value::Null, &json!(9)));
}

#[tokio::test]
async fn a_repair_names_who_made_the_change() {
    let world = World::start().await;
    let group = group("rg").with("/spec/tags/team", "ours");
    world.apply_ready([&group]).await;
    let stamp = json!({"lastModifiedBy": OUTSIDER, "lastModifiedAt": "2025-03-04T05:06:07Z"});
    world.edit_in_azure(&group, json!({"tags": {"team": "theirs"}, "systemData": stamp})).await;
    world.check_now(&group).await;

    let event = world.wait_event(&group, "DriftRepair").await;
    assert!(event.message.contains(OUTSIDER) && event.message.contains(" at 20"), "{event:?}");
}
