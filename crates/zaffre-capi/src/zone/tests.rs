use serde_json::{Value, json};
use zaffre_model::{Answer, ArmId, ClusterTags, Facts, Wants};

use super::claim::{Claim, Past};
use super::{Existing, Member, Zone, delegation};
use crate::round::Round;
use crate::{Context, Memories};

const OWN: &str = "00000000-0000-0000-0000-000000000001";
const OTHER: &str = "00000000-0000-0000-0000-00000000000f";
static NO_MEMORIES: Memories = Memories::new();

fn id(subscription: &str, rest: &str) -> String {
    format!("/subscriptions/{subscription}/resourceGroups/{}", rest.replacen('/', "/providers/Microsoft.Network/", 1))
}

/// A private AzureCluster with annotations, each of which is named by what follows `zaffre.dev/private-dns-`.
fn azure_cluster(annotations: &[(&str, &str)]) -> Value {
    let network = json!({
        "apiServerLB": {"type": "Internal"}, "privateDNSZoneName": "k8s.test", "privateDNSZoneResourceGroup": "dns",
    });
    let mut object = json!({"metadata": {"name": "blue"}, "spec": {"networkSpec": network}});
    for (name, value) in annotations {
        object["metadata"]["annotations"][format!("zaffre.dev/private-dns-{name}")] = (*value).into();
    }
    object
}

fn context(azure_cluster: &Value) -> Context<'_> {
    Context::new(&Value::Null, azure_cluster, OWN)
}

fn owner(name: &str) -> ClusterTags {
    ClusterTags { name: name.into(), signatures: vec![format!("default/{name}")] }
}

fn member() -> Member {
    let own = |rest| id(OWN, rest).parse::<ArmId>().unwrap();
    Member {
        owner: owner("blue"),
        group: own("blue"),
        balancer: own("blue/loadBalancers/Blue-internal-lb"),
        address: "10.0.0.100".into(),
        vnet: own("blue/virtualNetworks/v"),
        peers: Vec::new(),
        tags: json!({}),
    }
}

fn zone(azure_cluster: &Value, member: Member) -> Zone<'_> {
    Zone::new(context(azure_cluster), member, &NO_MEMORIES).unwrap().unwrap()
}

fn record(path: &str, address: &str, owner: Option<&str>) -> Value {
    let metadata = owner.map(|owner| json!({"ZaffreOwner": owner}));
    let properties = json!({"aRecords": [{"ipv4Address": address}], "metadata": metadata});
    json!({"id": id(OWN, &format!("dns/privateDnsZones/k8s.test/{path}")), "properties": properties})
}

#[test]
fn the_stored_marks_are_pinned() {
    let marks = zone(&azure_cluster(&[]), member()).marks();
    assert_eq!(marks, json!({"zaffreowner": "9ee639aca050c806", "zaffrecluster": "blue"}));
}

#[test]
fn a_record_is_own_borrowed_or_foreign() {
    let objects = [
        azure_cluster(&[]),
        azure_cluster(&[("record", "apiserver")]),
        json!({"metadata": {"name": "blue"}, "spec": {"networkSpec": {"apiServerLB": {"type": "Internal"}}}}),
    ];
    let [shared, named, default] = objects.each_ref().map(|object| zone(object, member()));
    let (mark, usual, other) = (shared.owner_mark(), "10.0.0.100", "10.0.0.7");
    let chosen = zone(&objects[0], Member { address: other.into(), ..member() });
    let new = Past::default();
    let (of_capz, twin) = (Past { ran_under_capz: true, ..new }, Past { has_namesake: true, ..new });
    let cases = [
        (&shared, new, "red", record("A/any", other, Some(&mark)), Claim::Own),
        (&default, new, "blue", record("A/apiserver", usual, Some("another")), Claim::Foreign),
        (&default, new, "red", record("A/apiserver", other, None), Claim::Own),
        (&default, new, "blue", record("A/other", usual, None), Claim::Foreign),
        (&shared, new, "blue", record("A/apiserver", usual, None), Claim::Own),
        (&shared, twin, "blue", record("A/apiserver", usual, None), Claim::Foreign),
        (&shared, of_capz, "blue", record("A/apiserver", other, None), Claim::Foreign),
        (&shared, new, "red", record("A/apiserver", usual, None), Claim::Foreign),
        (&shared, of_capz, "red", record("A/apiserver", usual, None), Claim::Own),
        (&named, new, "red", record("A/apiserver", usual, None), Claim::Borrowed),
        (&chosen, new, "red", record("A/apiserver", other, None), Claim::Foreign),
        (&chosen, new, "red", record("A/apiserver.blue", other, None), Claim::Borrowed),
    ];
    for (row, (zone, past, creator, record, expected)) in cases.into_iter().enumerate() {
        let body = json!({"tags": {owner(creator).ownership_tag(): "owned"}});
        assert_eq!(zone.claim(&record, &body, past), expected, "row {row}");
    }
}

#[test]
fn the_first_free_name_is_taken_and_is_cut_to_fit_a_label() {
    let long = "n".repeat(53) + "-" + &"m".repeat(20);
    let cut = format!("A/apiserver.{}", &long[..63]);
    let cases = [
        ("blue", "10.0.0.100", vec!["TXT/apiserver"], "A/apiserver".to_owned()),
        ("blue", "fd00::1", vec!["A/apiserver"], "AAAA/apiserver.blue".to_owned()),
        ("blue", "10.0.0.100", vec!["CNAME/apiserver", "A/APIserver.blue"], "A/apiserver.blue-9ee639ac".to_owned()),
        (&long, "10.0.0.100", vec!["A/apiserver"], cut.clone()),
        (&long, "10.0.0.100", vec!["A/apiserver", &cut], format!("A/apiserver.{}-9ee639ac", &long[..53])),
    ];
    for (name, address, taken, expected) in cases {
        let object = azure_cluster(&[]);
        let zone = zone(&object, Member { owner: owner(name), address: address.into(), ..member() });
        let records: Value = taken.iter().map(|path| record(path, "10.0.0.7", None)).collect();
        let mut facts = Facts::default();
        let desired = loop {
            let mut round = Round { facts: &facts, wants: Wants::default() };
            zone.provide(Existing { group: true, vnet: true }, &mut round);
            let mut wants = round.wants;
            let Some(query) = wants.queries.pop() else { break wants.present.pop().unwrap() };
            let answer = if query.path.ends_with("/ALL") { records.clone() } else { json!({}) };
            facts.answers.insert(query, Answer::Found(answer).into());
        };
        assert_eq!(desired.id.as_str(), format!("{}/{expected}", zone.id()));
    }
}

#[test]
fn a_mistake_in_an_annotation_is_named() {
    let subnet = id(OWN, "hub/virtualNetworks/v/subnets/s");
    let cases = [
        ("subscription", "production", "", "a subscription id"),
        ("identity", "a/b/c", "", "NAMESPACE/NAME"),
        ("record", "a..b", "", "labels"),
        ("record", "a/b", "", "labels"),
        ("links", "none, auto", "", "\"none\""),
        ("links", &subnet, "", "ARM ids of VNets"),
        ("identity", "dns", "/spec/networkSpec/privateDNSZoneResourceGroup", "needs spec.networkSpec"),
        ("record", "blue", "/spec/networkSpec/apiServerLB/type", "has no effect"),
    ];
    for (name, value, unset, hint) in cases {
        let mut object = azure_cluster(&[(name, value)]);
        if !unset.is_empty() {
            object.pointer_mut(unset).unwrap().take();
        }
        let message = delegation(context(&object)).unwrap_err().message;
        assert!(message.contains(hint) && message.contains(&format!("private-dns-{name}")), "{message}");
    }
}

#[test]
fn a_published_endpoint_keeps_its_record() {
    let resolved = id(OWN, "dns/privateDnsZones/k8s.test/A/old");
    let cases = [
        ("Old.K8s.test.", vec![], Some("old"), false),
        ("k8s.test", vec![], Some("@"), false),
        ("notk8s.test", vec![], None, false),
        ("old.k8s.test", vec![("record", "new")], Some("old"), true),
        ("outside.test", vec![("record", "new"), ("ready", &resolved)], Some("old"), true),
        ("", vec![("record", "new"), ("ready", &resolved)], Some("new"), false),
        ("old.k8s.test", vec![("subscription", OTHER), ("ready", &resolved)], Some("old"), true),
    ];
    for (host, annotations, name, is_refused) in cases {
        let mut object = azure_cluster(&annotations);
        object["spec"]["controlPlaneEndpoint"] = json!({"host": host});
        let settings = zone(&object, member()).settings;
        let found = (settings.fixed_name.as_deref(), settings.contradiction.is_some());
        assert_eq!(found, (name, is_refused), "{host} with {annotations:?}");
    }
}

#[test]
fn the_zones_identity_signs_for_the_zone_and_for_no_group_that_the_cluster_writes() {
    assert_eq!(delegation(context(&azure_cluster(&[("subscription", OWN), ("identity", "")]))), Ok(None));
    let mut object = azure_cluster(&[("subscription", OTHER)]);
    object["spec"]["resourceGroup"] = "dns".into();
    let elsewhere = delegation(context(&object)).unwrap().unwrap();
    assert_eq!((&elsewhere.identity, elsewhere.subscription.as_str()), (&None, OTHER));
    object["metadata"] = azure_cluster(&[("identity", "infra/dns")])["metadata"].take();
    let at_home = delegation(context(&object)).unwrap().unwrap();
    let cases = [
        (&elsewhere, id(OTHER, "DNS/privateDnsZones/k8s.test"), true),
        (&elsewhere, id(OTHER, "dns/privateDnsZones/k8s.test/ALL"), true),
        (&elsewhere, id(OTHER, "dns"), true),
        (&elsewhere, id(OTHER, "dns/privateDnsZones/k8s.testing"), false),
        (&elsewhere, id(OWN, "dns/privateDnsZones/k8s.test"), false),
        (&at_home, id(OWN, "dns/privateDnsZones/k8s.test"), true),
        (&at_home, id(OWN, "dns"), false),
    ];
    for (delegation, path, is_covered) in cases {
        assert_eq!(delegation.covers(&path), is_covered, "{path}");
    }
}
