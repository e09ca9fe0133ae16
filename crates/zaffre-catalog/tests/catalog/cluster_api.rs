//! The kinds of Cluster API, and how their CRDs agree with CAPZ's.

use std::fs::File;
use std::io::read_to_string;

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use zaffre_catalog::{CLUSTER_API_GROUP, Contract, Pattern, crd, kind, validate};

use crate::conformance::reference;

#[test]
fn a_spec_is_checked_as_the_api_server_would() {
    let disk = json!({"nameSuffix": "etcd", "diskSizeGB": 8});
    let spec = json!({"osDisk": {}, "dataDisks": [disk, disk], "spotVMOptions": {"maxPrice": "cheap"}});
    let mistakes = validate(kind(CLUSTER_API_GROUP, "AzureMachine").unwrap().storage, &spec);
    let expected = [
        "spec.dataDisks[1]: has the same nameSuffix as an earlier item",
        "spec.spotVMOptions.maxPrice: must be a quantity, such as 0.25 or 250m",
        "spec.vmSize: is required",
    ];
    assert_eq!(mistakes.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
}

fn names(schema: &Value) -> Vec<&String> {
    schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys()).collect()
}

/// The ends of the paths of the optional fields that zaffre adds to a spec.
const ADDED: [&str; 3] = [".apiServerLB.privateLinks", ".peerings[].subscriptionID", ".natGateway.disabled"];

/// Ours has each of their fields with its type. In a spec it has no others but those above, and keeps their checks and defaults.
fn assert_covers(ours: &Value, theirs: &Value, path: &str) {
    if theirs["x-kubernetes-int-or-string"] == true {
        let is_quantity = theirs["pattern"].is_string();
        let keyword = if is_quantity { "x-kubernetes-preserve-unknown-fields" } else { "x-kubernetes-int-or-string" };
        return assert_eq!((&ours[keyword], &ours["default"]), (&json!(true), &theirs["default"]), "{path}");
    }
    // Its shape depends on the contract, and the tests of the operator hold it to that.
    if path == "AzureCluster.status.failureDomains" {
        return assert_eq!(ours["x-kubernetes-preserve-unknown-fields"], true);
    }
    assert_eq!(ours["type"], theirs["type"], "{path}");
    if theirs["x-kubernetes-preserve-unknown-fields"] == true {
        return assert_eq!(ours["additionalProperties"]["x-kubernetes-preserve-unknown-fields"], true, "{path}");
    }
    // The API server then stores nothing in a status that CAPZ's Go types cannot decode.
    assert!(path.contains(".spec") || ours["format"] == theirs["format"], "{path}");
    if path.contains(".spec") {
        let is_added = |name: &&String| ADDED.iter().any(|added| format!("{path}.{name}").ends_with(added));
        assert_eq!(names(ours).into_iter().filter(|name| !is_added(name)).collect::<Vec<_>>(), names(theirs), "{path}");
        let is_own = |keyword: &str| {
            ["description", "properties", "items", "additionalProperties", "required", "x-kubernetes-list-map-keys"]
                .contains(&keyword)
        };
        for (keyword, value) in theirs.as_object().into_iter().flatten().filter(|(keyword, _)| !is_own(keyword)) {
            let is_usual = keyword == "x-kubernetes-list-type" && value == "atomic" && ours[keyword].is_null();
            assert!(ours[keyword] == *value || is_usual, "{path} {keyword}");
        }
        for name in ours["required"].as_array().into_iter().flatten() {
            assert!(theirs["required"].as_array().is_some_and(|required| required.contains(name)), "{path} {name}");
        }
    }
    for name in names(theirs) {
        assert_covers(&ours["properties"][name], &theirs["properties"][name], &format!("{path}.{name}"));
    }
    for inner in ["items", "additionalProperties"].into_iter().filter(|inner| theirs.get(inner).is_some()) {
        assert_covers(&ours[inner], &theirs[inner], &format!("{path}[]"));
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn the_crds_have_all_that_those_of_capz_have() {
    let pattern: Pattern = "infrastructure.cluster.x-k8s.io/*".parse().unwrap();
    assert_eq!(pattern.kinds().count(), 19);
    for name in pattern.kinds() {
        let file = File::open(reference().join(format!("capz/crds/{}_{}.yaml.gz", name.group, name.plural))).unwrap();
        let mut theirs: Value = serde_saphyr::from_str(&read_to_string(GzDecoder::new(file)).unwrap()).unwrap();
        let ours = crd::definition(name.load(), Contract::V1Beta1);
        theirs["spec"]["names"]["categories"] = json!(["cluster-api"]);
        assert_eq!(ours["spec"]["names"], theirs["spec"]["names"]);

        let [ours, theirs] = [ours, theirs].map(|crd| crd["spec"]["versions"].as_array().unwrap().clone());
        assert_eq!(ours.len(), theirs.len(), "{}", name.kind);
        for (ours, mut theirs) in ours.iter().zip(theirs) {
            for part in ["name", "storage", "deprecated", "subresources"] {
                assert_eq!(ours[part], theirs[part], "{} {part}", name.kind);
            }
            let columns = theirs["additionalPrinterColumns"].as_array_mut().into_iter().flatten();
            for (position, column) in columns.enumerate() {
                column.as_object_mut().unwrap().remove("description");
                assert_eq!(ours["additionalPrinterColumns"][position], *column, "{}", name.kind);
            }
            assert_covers(&ours["schema"]["openAPIV3Schema"], &theirs["schema"]["openAPIV3Schema"], name.kind);
        }
    }
}
