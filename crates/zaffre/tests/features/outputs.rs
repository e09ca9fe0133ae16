//! Every named output of every kind and version is filled from what the emulator answers.

use std::collections::{BTreeMap, BTreeSet};

use http::Request;
use jiff::Timestamp;
use zaffre_catalog::{Output, Version};
use zaffre_emulator::{CLIENT_ID, CLIENT_SECRET, Cloud, Settings, TENANT_ID};
use zaffre_model::{Answer, ArmId, Facts, Problem, Query, QueryKind, Reason, Recipe};
use zaffre_plan::exports::Export;
use zaffre_plan::{Exports, Input, Lookup, Mode, ObjectRecipe, ObjectRef, Subject};

use crate::harness::*;

struct Azure {
    cloud: Cloud,
    token: String,
}

impl Azure {
    fn new() -> Self {
        let mut azure = Self { cloud: Cloud::new(Settings::instant()), token: String::new() };
        let scope = "https://management.core.windows.net//.default";
        let form =
            format!("grant_type=client_credentials&client_id={CLIENT_ID}&client_secret={CLIENT_SECRET}&scope={scope}");
        let signed_in = azure.send("POST", &format!("/{TENANT_ID}/oauth2/v2.0/token"), form);
        signed_in["access_token"].as_str().unwrap().clone_into(&mut azure.token);
        azure.cloud.put(&group_id("g"), json!({"location": "westeurope"})).unwrap();
        azure
    }

    fn send(&mut self, method: &str, url: &str, body: String) -> Value {
        let request =
            Request::builder().method(method).uri(url).header("authorization", format!("Bearer {}", self.token));
        let response = self.cloud.handle(request.body(body.into()).unwrap(), Timestamp::now()).response;
        assert!(response.status().is_success(), "{method} {url}: {:?}", response.body());
        serde_json::from_slice(response.body()).unwrap()
    }

    fn answer(&mut self, query: &Query) -> Answer {
        let method = if query.kind == QueryKind::Get { "GET" } else { "POST" };
        let mut body = self.send(method, &format!("{}?api-version={}", query.path, query.api_version), String::new());
        Answer::Found(if query.kind == QueryKind::PostList { body["value"].take() } else { body })
    }

    /// Makes a resource of this type and its parents, with the features turned on that have outputs.
    fn create(&mut self, arm_type: &str) -> ArmId {
        let parent = match arm_type.rsplit_once('/') {
            Some((parent, _)) if parent.contains('/') => self.create(parent),
            _ => group_id("g").parse().unwrap(),
        };
        let id = ArmId::build(Some(&parent), arm_type, "default").unwrap();
        let mut body = json!({"location": "westeurope", "identity": {"type": "SystemAssigned"}, "properties": {}});
        body["properties"] = match arm_type.to_lowercase().as_str() {
            "microsoft.containerservice/managedclusters" => json!({"oidcIssuerProfile": {"enabled": true}}),
            "microsoft.dbformysql/flexibleservers" => json!({"administratorLogin": "admin"}),
            "microsoft.network/trafficmanagerprofiles" => json!({"dnsConfig": {"relativeName": "shop"}}),
            "microsoft.network/virtualnetworks" => json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}),
            "microsoft.network/virtualnetworks/subnets" => json!({"addressPrefix": "10.0.0.0/24"}),
            "microsoft.network/privateendpoints" => {
                json!({"subnet": {"id": self.create("Microsoft.Network/virtualNetworks/subnets").as_str()}})
            }
            _ => json!({}),
        };
        self.cloud.put(id.as_str(), body).unwrap_or_else(|refusal| panic!("{id}: {refusal:?}"));
        id
    }
}

/// Observing a resource needs no other object.
struct Alone;

impl Lookup for Alone {
    fn owner(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        self.reference(object)
    }

    fn reference(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        Err(Problem::waiting(Reason::ReferenceNotFound, object.to_string()))
    }

    fn secret(&self, _: &str) -> Option<&Input> {
        None
    }

    fn config_map(&self, _: &str) -> Option<&Input> {
        None
    }
}

fn export_all(kind: &'static zaffre_catalog::Kind, version: &'static Version) -> Result<Exports, Problem> {
    let all = |outputs: &[Output]| -> Value {
        outputs.iter().map(|output| (output.key, json!({"name": "all", "key": output.key}))).collect()
    };
    let asked = json!({"secrets": all(version.outputs.secrets), "configMaps": all(version.outputs.config_maps)});
    let object = json!({"metadata": {"name": "x"}, "spec": {"operatorSpec": asked}});
    let mut azure = Azure::new();
    let id = azure.create(version.arm_type);
    let live = azure.send("GET", &format!("{}?api-version={}", id.url_path(), version.api_version), String::new());
    let recipe = ObjectRecipe::new(&Subject { kind, version, object: &object }, id.clone(), &Alone, Mode::Observe)?;
    let mut facts = Facts { settled: [(id, live)].into(), ..Facts::default() };
    for query in recipe.wants(&facts).queries {
        facts.answers.insert(query.clone(), azure.answer(&query).into());
    }
    let report = recipe.wants(&facts).report;
    report.exports.map_or_else(|| Ok(Exports::default()), |gathered| gathered.evaluate())
}

/// Two outputs with one value would mean that one is read from the wrong place.
fn distinct_values(targets: BTreeMap<String, Export>) -> usize {
    // The emulator's tenant and subscription have the same id.
    let values = targets.into_values().flat_map(|export| export.data).map(|(key, value)| (key == "tenantId", value));
    values.collect::<BTreeSet<_>>().len()
}

#[test]
fn every_output_gets_a_value_of_its_own() {
    let (mut failures, mut kinds_with_secrets) = (Vec::new(), BTreeSet::new());
    let kinds = zaffre_catalog::kind_names().iter().map(zaffre_catalog::KindName::load);
    for kind in kinds.filter(|kind| kind.principal().is_none()) {
        for version in kind.versions {
            let (secrets, config_maps) = (version.outputs.secrets.len(), version.outputs.config_maps.len());
            if secrets + config_maps == 0 {
                continue;
            }
            kinds_with_secrets.extend((secrets > 0).then_some((kind.group, kind.name)));
            match export_all(kind, version).map(|exports| [exports.secrets, exports.config_maps].map(distinct_values)) {
                Ok(counts) if counts == [secrets, config_maps] => {}
                other => failures.push(format!("{} {}: {other:?}", version.arm_type, version.name)),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Azure Service Operator fills those of 32 kinds, and declares those of Fleet.
    assert_eq!(kinds_with_secrets.len(), 33);
}
