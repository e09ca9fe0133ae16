#[path = "../../../tests/features/harness/snapshot.rs"]
mod snapshot;

use kube::api::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;
use zaffre_command::terminal::Screen;
use zaffre_kube::Served;

use self::snapshot::assert_snapshot;
use super::links::Key;
use super::{Outline, Sight, Target};

const SHOP: &str = include_str!("shop.yaml");
const CLUSTERS: &str = include_str!("clusters.yaml");

/// `ready: [SEVERITY, REASON, MESSAGE]`, or `ready: true`, stands for a condition.
fn objects(text: &str) -> Vec<Value> {
    let complete = |mut object: Value| {
        if object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = "team".into();
        }
        let condition = match &object["ready"] {
            Value::Null => return object,
            Value::Bool(_) => json!({"type": "Ready", "status": "True"}),
            not => json!({"type": "Ready", "status": "False", "severity": not[0], "reason": not[1], "message": not[2]}),
        };
        object["status"]["conditions"] = json!([condition]);
        object
    };
    let manifests = zaffre_manifest::parse("objects", text).unwrap();
    manifests.into_iter().map(|manifest| complete(manifest.object)).collect()
}

fn served(objects: &[Value]) -> Vec<Served> {
    let kind = |Key { group, kind, .. }| Served {
        resource: ApiResource::from_gvk(&GroupVersionKind::gvk(&group, "v1", &kind)),
        short_names: Vec::from_iter((kind == "MachineDeployment").then(|| "md".to_owned())),
    };
    objects.iter().map(Key::of).map(kind).collect()
}

fn in_team(objects: &[Value]) -> Sight<'_> {
    let objects = objects.iter().filter(|object| object["metadata"]["namespace"] == "team").collect();
    Sight { objects, namespace: Some("team"), unread: Vec::new() }
}

fn outline(text: &str, target: Option<&str>) -> Outline {
    let objects = objects(text);
    let target = target.map(|target| Target::parse(target, None, &served(&objects)).unwrap());
    Outline::of(&in_team(&objects), target.as_ref())
}

#[test]
fn chains_end_at_azure_errors_missing_objects_inputs_and_cycles() {
    assert_snapshot("tree-shop.txt", &outline(SHOP, None).text(Screen::PLAIN));
}

#[test]
fn a_target_is_shown_with_its_owners_and_dependants_and_their_causes() {
    let outline = outline(SHOP, Some("virtualnetwork/spoke"));
    assert_snapshot("tree-target.txt", &outline.text(Screen::PLAIN));
    assert_snapshot("tree-target.mmd", &outline.mermaid());
}

#[test]
fn cluster_api_kinds_wait_for_their_parts_and_for_their_turn() {
    assert_snapshot("tree-clusters.txt", &outline(CLUSTERS, None).text(Screen::PLAIN));
}

#[test]
fn a_cluster_shows_the_zone_and_the_network_that_it_shares() {
    assert_snapshot("tree-shared.txt", &outline(include_str!("shared.yaml"), None).text(Screen::PLAIN));
}

#[test]
fn all_namespaces_are_drawn_one_by_one() {
    let objects = objects(CLUSTERS);
    let target = Target::parse("azurecluster/oak", None, &served(&objects)).unwrap();
    let outline = Outline::of(&Sight { objects: objects.iter().collect(), ..Sight::default() }, Some(&target));
    let coloured = outline.text(Screen { has_colour: true, ..Screen::PLAIN });
    assert_snapshot("tree-all-coloured.txt", &coloured.replace('\u{1b}', "␛"));
    assert_snapshot("tree-all.mmd", &outline.mermaid());
}

#[test]
fn no_line_is_wider_than_the_screen() {
    for (text, width) in [(SHOP, 50), (CLUSTERS, 50), (CLUSTERS, 80)] {
        let text = outline(text, None).text(Screen { width, has_colour: false });
        assert_eq!(text.lines().find(|line| line.width() > width), None);
    }
}

#[test]
fn objects_of_a_kind_that_could_not_be_listed_do_not_pass_for_missing() {
    let objects = objects(SHOP);
    let mut sight = in_team(&objects);
    sight.objects.retain(|object| object["kind"] != "ResourceGroup");
    sight.unread.push(("resources.azure.com", "ResourceGroup"));
    let text = Outline::of(&sight, None).text(Screen::PLAIN);
    assert!(text.contains("· ResourceGroup/shop\n") && !text.contains("✗ ResourceGroup"), "{text}");
}

#[test]
fn what_objects_say_stays_text() {
    let hostile = "\"]; click n0 href\n✓ Forged/row `x` <b> #35; %%{init}%% direction TB \u{1b}[2J\u{202e}";
    let group = json!({
        "apiVersion": "resources.azure.com/v1api20200601", "kind": "ResourceGroup", "metadata": {"name": "end"},
        "ready": ["Error", hostile, hostile],
    });
    let outline = outline(&group.to_string(), None);
    assert_snapshot("tree-hostile.txt", &(outline.text(Screen::PLAIN) + &outline.mermaid()));
}

#[test]
fn kinds_are_named_as_for_kubectl() {
    let objects = objects(CLUSTERS);
    let (served, deployment) = (served(&objects), objects.iter().find(|one| one["kind"] == "MachineDeployment"));
    let names =
        |first, second| Target::parse(first, second, &served).map(|it| it.matches(&Key::of(deployment.unwrap())));
    let accepted = [
        ("MachineDeployment/oak-md", None, true),
        ("machinedeployments", Some("oak-md"), true),
        ("md", None, true),
        ("md.cluster/oak-md", None, true),
        ("machinedeployments.v1beta2.cluster.x-k8s.io/oak-md", None, true),
        ("md/other", None, false),
        ("machine/oak-md", None, false),
    ];
    for (first, second, expected) in accepted {
        assert_eq!(names(first, second).unwrap(), expected, "{first}");
    }
    let refused = [
        ("md/", None, "KIND/NAME"),
        ("md/a", Some("a"), "KIND/NAME"),
        ("md/a/b", None, "KIND/NAME"),
        ("md.azure.com/a", None, "did you mean MachineDeployment.cluster.x-k8s.io?"),
        ("clutser/oak", None, "did you mean Cluster.cluster.x-k8s.io?"),
        ("pod/oak", None, "no kind \"pod\""),
    ];
    for (first, second, expected) in refused {
        let error = names(first, second).unwrap_err().to_string();
        assert!(error.contains(expected), "{first}: {error}");
    }
}
