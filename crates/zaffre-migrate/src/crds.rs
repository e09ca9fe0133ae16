//! The CRDs of both sides, and the interim ones that lead from either to the other.

use serde_json::{Map, Value, json};
use zaffre_catalog::{CLUSTER_API_GROUP, Contract, Kind, crd, kind_names};

use super::api::Api;
use super::{annotation, items, remove, text};

pub(super) const COLLECTION: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/// The annotation of an interim CRD.
const INTERIM: &str = "zaffre.dev/migrating";
/// A field that only an interim CRD has, so that an API server which has not yet seen that CRD refuses the object.
pub(super) const MARK: &str = "zaffreMigration";
/// With these labels and annotations, whatever installed the old CRD would go on changing the new one, or prune it.
const OF_THE_INSTALLER: [&str; 12] = [
    "app.kubernetes.io/",
    "argocd.argoproj.io/",
    "cert-manager.io/",
    "cluster.x-k8s.io/v1",
    "controller-gen.kubebuilder.io/",
    "helm.toolkit.fluxcd.io/",
    "kubectl.kubernetes.io/",
    "kustomize.toolkit.fluxcd.io/",
    "meta.helm.sh/",
    "service.beta.openshift.io/",
    "serviceoperator.azure.com/",
    "zaffre.dev/",
];

/// Whose a CRD is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// ASO's or CAPZ's.
    Old,
    Interim,
    Zaffre,
}

pub(super) struct Crd {
    pub name: String,
    pub stage: Stage,
    /// None if zaffre lacks it.
    pub kind: Option<&'static Kind>,
    /// The version that it stores, at which objects can be read with no conversion.
    pub storage: String,
    /// The CRD without its schemas.
    pub outline: Value,
    pub objects: Vec<Value>,
}

pub(super) fn path(name: &str) -> String {
    format!("{COLLECTION}/{name}")
}

/// Whether a CRD, of which the metadata is enough, is ASO's, CAPZ's or zaffre's.
pub(super) fn is_of_azure(crd: &Value) -> bool {
    let (plural, group) = text(&crd["metadata"]["name"]).split_once('.').unwrap_or_default();
    kind_names().iter().any(|kind| (kind.plural, kind.group) == (plural, group))
        || group == CLUSTER_API_GROUP && plural.starts_with("azuremanaged")
        || group.ends_with(".azure.com") && crd["metadata"]["labels"][crd::LABELS[0].0] == crd::LABELS[0].1
}

impl Crd {
    pub fn new(mut outline: Value) -> Self {
        for version in outline["spec"]["versions"].as_array_mut().into_iter().flatten() {
            remove(version, "", "schema");
        }
        let spec = &outline["spec"];
        let storage = items(&spec["versions"]).iter().find(|version| version["storage"] == true);
        Self {
            name: text(&outline["metadata"]["name"]).to_owned(),
            stage: match [INTERIM, crd::DIGEST].map(|name| annotation(&outline, name)) {
                [Some(_), _] => Stage::Interim,
                [None, Some(_)] => Stage::Zaffre,
                [None, None] => Stage::Old,
            },
            kind: zaffre_catalog::kind(text(&spec["group"]), text(&spec["names"]["kind"])),
            storage: storage.map(|version| text(&version["name"])).unwrap_or_default().to_owned(),
            objects: Vec::new(),
            outline,
        }
    }

    pub fn group(&self) -> &str {
        text(&self.outline["spec"]["group"])
    }

    pub fn is_of_capz(&self) -> bool {
        self.group() == CLUSTER_API_GROUP
    }

    pub fn has_webhook(&self) -> bool {
        self.outline["spec"]["conversion"]["strategy"] == "Webhook"
    }

    pub fn versions(&self) -> impl Iterator<Item = &str> {
        items(&self.outline["spec"]["versions"]).iter().map(|version| text(&version["name"]))
    }

    pub fn each_object(&self) -> impl Iterator<Item = (&Self, &Value)> {
        self.objects.iter().map(move |object| (self, object))
    }

    pub fn collection(&self, version: &str) -> String {
        format!("/apis/{}/{version}/{}", self.group(), text(&self.outline["spec"]["names"]["plural"]))
    }

    pub fn path_of(&self, object: &Value, version: &str) -> String {
        let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]));
        let plural = text(&self.outline["spec"]["names"]["plural"]);
        format!("/apis/{}/{version}/namespaces/{namespace}/{plural}/{name}", self.group())
    }

    /// Makes it an interim CRD that stores this version, and serves zaffre's versions and these.
    ///
    /// The garbage collector takes an owner for deleted when its reference names a version that is no longer served.
    pub async fn open(
        &self,
        api: &Api,
        kind: &Kind,
        served: impl IntoIterator<Item = &str>,
        storage: &str,
    ) -> anyhow::Result<()> {
        let mut wanted = crd::definition(kind, Contract::default());
        wanted["metadata"] =
            json!({ "annotations": { INTERIM: "true" }, "labels": self.outline["metadata"]["labels"] });
        let mut versions = items(&wanted["spec"]["versions"]).to_vec();
        let others = served.into_iter().filter(|name| kind.version(name).is_none());
        let template = versions[0].clone();
        for name in others {
            let mut other = template.clone();
            other["name"] = name.into();
            versions.push(other);
        }
        for version in &mut versions {
            version["storage"] = (version["name"] == storage).into();
            loosen(version, kind, storage);
        }
        wanted["spec"]["versions"] = versions.into();
        self.replace(api, &wanted).await
    }

    /// Makes it the `wanted` CRD. No object may be stored at a version which that lacks.
    pub async fn close(&self, api: &Api, wanted: &Value) -> anyhow::Result<()> {
        let stays = |name: &Value| items(&wanted["spec"]["versions"]).iter().any(|version| version["name"] == *name);
        let path = path(&self.name);
        let forget = |crd: &mut Value| {
            crd["status"]["storedVersions"].as_array_mut().into_iter().for_each(|names| names.retain(stays));
            Ok(())
        };
        api.rewrite([&path, &format!("{path}/status")], forget).await?;
        self.replace(api, wanted).await
    }

    async fn replace(&self, api: &Api, wanted: &Value) -> anyhow::Result<()> {
        let edit = |crd: &mut Value| {
            crd["spec"] = wanted["spec"].clone();
            for section in ["annotations", "labels"] {
                let entries = |holder: &Value| holder["metadata"][section].as_object().cloned().unwrap_or_default();
                let mut kept: Map<_, _> = entries(crd);
                kept.retain(|name, _| !OF_THE_INSTALLER.iter().any(|prefix| name.starts_with(prefix)));
                kept.extend(entries(wanted));
                crd["metadata"][section] = kept.into();
            }
            Ok(())
        };
        api.rewrite([&path(&self.name); 2], edit).await
    }
}

/// Lets a version hold the objects of both sides.
fn loosen(version: &mut Value, kind: &Kind, storage: &str) {
    let anything = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    if kind.is_cluster_api() {
        // The spec keeps its schema: by other rules of merging, a topology could see a change and roll its machines.
        if let Some(status) = version.pointer_mut("/schema/openAPIV3Schema/properties/status") {
            *status = anything;
        }
        return;
    }
    // Spec, status and memory then change in one write.
    remove(version, "", "subresources");
    let mut schema = anything.clone();
    schema["properties"][MARK] = anything;
    schema["properties"][MARK]["properties"]["storedAt"] = json!({ "type": "string", "enum": [storage] });
    version["schema"]["openAPIV3Schema"] = schema;
}
