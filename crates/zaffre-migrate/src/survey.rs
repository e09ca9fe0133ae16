//! What the cluster holds, read once before anything is decided.

use std::collections::BTreeMap;

use serde_json::Value;

use super::api::{Api, each};
use super::crds::{self, Crd, Stage};
use super::operators::{self, Operator};
use super::report::Report;
use super::text;

pub(super) struct Survey {
    /// Those of ASO, CAPZ and zaffre, each with its objects.
    pub crds: Vec<Crd>,
    pub operators: Vec<Operator>,
    /// The old operators' admission webhooks, each configuration with its path.
    pub webhooks: Vec<(String, Value)>,
    /// The metadata of the Secrets and ConfigMaps that have an owner or a finalizer, each with its path.
    pub stores: Vec<(String, Value)>,
    pub namespaces: BTreeMap<String, Value>,
}

impl Survey {
    pub async fn read(api: &Api, report: &mut Report) -> anyhow::Result<Self> {
        let mut names = api.list_metadata(crds::COLLECTION).await?;
        names.retain(crds::is_of_azure);
        let read = async |listed: &Value| {
            let mut crd = Crd::new(api.get(&crds::path(text(&listed["metadata"]["name"]))).await?);
            let objects = api.list(&crd.collection(&crd.storage)).await;
            let failure = objects.map(|objects| crd.objects = objects).err().map(|error| unreadable(&crd, &error));
            Ok((crd, failure))
        };
        let (crds, failures): (Vec<_>, Vec<_>) = each(&names, read).await?.into_iter().unzip();
        report.blockers.extend(failures.into_iter().flatten());

        let mut stores = Vec::new();
        for plural in ["secrets", "configmaps"] {
            for mut store in api.list_metadata(&format!("/api/v1/{plural}")).await? {
                // kubectl's last-applied annotation holds the data.
                super::remove(&mut store, "/metadata", "annotations");
                let metadata = &store["metadata"];
                let [namespace, name] = ["namespace", "name"].map(|field| text(&metadata[field]));
                if ["ownerReferences", "finalizers"].iter().any(|field| metadata[field].is_array())
                    || metadata["labels"]["owner"] == "helm"
                {
                    stores.push((format!("/api/v1/namespaces/{namespace}/{plural}/{name}"), store));
                }
            }
        }
        let namespaces = api.list_metadata("/api/v1/namespaces").await?;
        Ok(Self {
            crds,
            operators: Operator::all(api).await?,
            webhooks: operators::webhooks(api).await?,
            stores,
            namespaces: namespaces.into_iter().map(|one| (text(&one["metadata"]["name"]).to_owned(), one)).collect(),
        })
    }

    /// The CRDs that zaffre has a kind for, and that are not its own yet.
    pub fn to_take_over(&self) -> impl Iterator<Item = &Crd> {
        self.crds.iter().filter(|crd| crd.stage != Stage::Zaffre && crd.kind.is_some())
    }

    pub fn objects(&self) -> impl Iterator<Item = (&Crd, &Value)> {
        self.crds.iter().flat_map(Crd::each_object)
    }

    pub fn namespace_of(&self, object: &Value) -> &Value {
        self.namespaces.get(text(&object["metadata"]["namespace"])).unwrap_or(&Value::Null)
    }
}

fn unreadable(crd: &Crd, error: &anyhow::Error) -> String {
    let advice = if crd.has_webhook() {
        ". If some are stored at an earlier version, start the old operator, let it check each object, and stop it again"
    } else {
        ""
    };
    format!("The objects of {} cannot be listed: {error:#}{advice}", crd.name)
}
