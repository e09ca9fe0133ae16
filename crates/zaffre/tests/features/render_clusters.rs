//! `zaffre render` on the kinds of Cluster API.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::cluster_api_crds::reference;
use crate::render::{GROUP, Run, finish, render, secret, spawn};

const API: &str = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1";

const MACHINE: &str = "\
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: first, labels: {cluster.x-k8s.io/control-plane: ''}}
spec:
  clusterName: oak
  version: v1.34.1
  failureDomain: '2'
  bootstrap: {dataSecretName: boot}
  infrastructureRef: {kind: AzureMachine, name: vm}
";

fn azure_cluster(name: &str, more: &str) -> String {
    let identity = "identityRef: {kind: AzureClusterIdentity, name: id}";
    format!("{API}\nkind: AzureCluster\nmetadata: {{name: {name}}}\nspec:\n  location: westus2\n  {identity}\n  {more}")
}

fn azure_machine(more: &str) -> String {
    let basics = "vmSize: Standard_D2s_v3\n  osDisk: {osType: Linux}";
    format!("{API}\nkind: AzureMachine\nmetadata: {{name: vm}}\nspec:\n  {basics}\n  {more}")
}

/// The bodies of the requests whose paths end so.
fn bodies(run: &Run, end: &str) -> Vec<Value> {
    let entries = run.json();
    let requests = entries.as_array().unwrap().iter().map(|entry| &entry["request"]);
    requests.filter(|request| request["path"].as_str().unwrap().ends_with(end)).map(|one| one["body"].clone()).collect()
}

#[test]
fn a_pool_takes_its_size_and_zones_from_its_machine_pool_and_shows_no_secret() {
    let owner = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachinePool\nmetadata: {name: mp}\nspec:
  {clusterName: oak, replicas: 4, failureDomains: ['3', '1'], template: {spec: {version: v1.34.1,
  bootstrap: {dataSecretName: boot}, infrastructureRef: {kind: AzureMachinePool, name: set}}}}";
    let pool = format!(
        "{API}\nkind: AzureMachinePool\nmetadata: {{name: set}}\nspec:\n  location: westus2\n  template:
    vmSize: Standard_D2s_v3\n    osDisk: {{osType: Windows}}
    vmExtensions: [{{name: Agent, publisher: Example, version: '1.0', protectedSettings: {{key: hidden}}}}]"
    );
    let run = render(&[owner, &pool, &azure_cluster("oak", ""), &secret("boot", "stringData: {value: token}")]);
    let set = &bodies(&run, "/virtualMachineScaleSets/set")[0];
    assert_eq!((&set["sku"]["capacity"], &set["zones"]), (&4.into(), &["1", "3"].into()));
    let profile = &set["properties"]["virtualMachineProfile"];
    let settings = &profile["extensionProfile"]["extensions"][0]["properties"]["protectedSettings"];
    let secrets = [&profile["osProfile"]["customData"], &profile["osProfile"]["adminPassword"], &settings["key"]];
    assert_eq!(secrets, ["***"; 3]);
}

#[test]
fn a_machine_takes_its_zone_and_masked_bootstrap_data_from_the_files() {
    let (machine, cluster) = (azure_machine("identity: SystemAssigned"), azure_cluster("oak", ""));
    let boot = secret("boot", "stringData: {value: token}");
    let documents = [&machine, GROUP, MACHINE, &boot, &cluster];
    let run = render(&documents);
    let mut kinds: Vec<_> = run.json().as_array().unwrap().iter().map(|entry| entry["kind"].clone()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["AzureMachine", "ResourceGroup", "AzureCluster"]);
    assert_eq!(bodies(&run, "/inboundNatRules/vm")[0]["properties"]["frontendPort"], 22);
    assert_eq!(bodies(&run, "/virtualMachines/vm")[0]["zones"][0], "2");

    let custom_data =
        |run: &Run| bodies(run, "/virtualMachines/vm")[0]["properties"]["osProfile"]["customData"].clone();
    assert_eq!(custom_data(&run), "***");
    assert_eq!(custom_data(&finish(spawn(&["-o", "json", "--show-secrets"], "s"), &documents)), "dG9rZW4=");
    for unknown in ["pip-oak-apiserver lacks what the files cannot tell: /zones", "/properties/principalId"] {
        assert!(run.stderr.contains(unknown), "{}", run.stderr);
    }
    assert_eq!(bodies(&run, "/pip-oak-apiserver")[0].get("zones"), None);
}

#[test]
fn what_a_missing_machine_would_tell_is_left_out() {
    let run = render(&[&azure_cluster("oak", ""), &azure_machine("")]);
    let properties = &bodies(&run, "/virtualMachines/vm")[0]["properties"];
    assert_eq!(properties["hardwareProfile"]["vmSize"], "Standard_D2s_v3");
    for pointer in ["/osProfile/customData", "/storageProfile/imageReference/communityGalleryImageId"] {
        assert!(properties.pointer(pointer).is_none() && run.stderr.contains(pointer), "{pointer}: {}", run.stderr);
    }
    assert!(run.stderr.contains("no Cluster refers to it") && run.stderr.contains("no Machine refers to it"));
}

#[test]
fn clusters_in_one_zone_share_it_and_get_a_record_each() {
    let zone = "privateDNSZoneName: corp.internal, privateDNSZoneResourceGroup: dns";
    let network = format!("networkSpec: {{apiServerLB: {{type: Internal}}, {zone}}}");
    let run = render(&[&azure_cluster("oak", &network), &azure_cluster("elm", &network)]);
    for end in ["/corp.internal", "/A/apiserver", "/A/apiserver.elm", "/oak-vnet-link", "/elm-vnet-link"] {
        assert_eq!(bodies(&run, end).len(), 1, "{end}: {}", run.stderr);
    }
}

#[test]
fn a_topology_is_skipped_with_a_warning() {
    let cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: oak}\nspec: {topology: {}}";
    let run = render(&[cluster]);
    assert!(run.stderr.contains("only Cluster API can expand its topology"), "{}", run.stderr);
}

#[test]
fn a_mistake_is_an_error_at_its_line() {
    let timeout = azure_cluster("oak", "networkSpec:\n    apiServerLB:\n      idleTimeoutInMinutes: 99");
    render(&[&timeout]).assert_error(":9");
    render(&[&timeout]).assert_error("spec.networkSpec.apiServerLB.idleTimeoutInMinutes");
    render(&[&azure_machine("")]).assert_error("its AzureCluster is not known");
    render(&[&azure_machine("vmSise: a")]).assert_error("did you mean vmSize?");
    let pool = format!("{API}\nkind: AzureManagedMachinePool\nmetadata: {{name: aks}}\nspec: {{mode: User, sku: a}}");
    render(&[&pool]).assert_error("its AzureManagedControlPlane is not known");
}

#[test]
#[ignore = "needs ../shared/reference"]
fn each_recorded_case_renders_the_resources_that_capz_made() {
    // In the others CAPZ found resources that offline nobody knows of, or made a scale set.
    let is_comparable = |case: &std::path::PathBuf| {
        case.is_dir() && !case.ends_with("machine-pools") && !case.ends_with("borrowed-vnet")
    };
    let cases: Vec<_> = reference("capz-state").filter(is_comparable).collect();
    assert!(cases.len() >= 10);
    for case in cases {
        let ids_in = |file: &str| -> BTreeSet<String> {
            let resources =
                fs::read(case.join(file)).map_or(Value::Null, |text| serde_json::from_slice(&text).unwrap());
            resources.as_object().into_iter().flatten().map(|(id, _)| id.to_lowercase()).collect()
        };
        let manifests = fs::read_to_string(case.join("manifests.yaml")).unwrap();
        let run = render(&[&manifests]);
        let entries = run.json();
        let paths = entries.as_array().unwrap().iter().map(|entry| entry["request"]["path"].as_str().unwrap());
        let rendered = &paths.map(str::to_lowercase).collect::<BTreeSet<_>>() - &ids_in("before.json");
        let differing: Vec<_> = (&rendered ^ &ids_in("requests.json"))
            .into_iter()
            .filter(|id| !id.contains("/roleassignments/") && !id.contains("/availabilitysets/"))
            .collect();
        assert!(differing.is_empty(), "{}: {differing:?}\n{}", case.display(), run.stderr);
        assert!(!run.stderr.contains("further requests") && !run.stderr.contains("not be ready"), "{}", run.stderr);
    }
}
