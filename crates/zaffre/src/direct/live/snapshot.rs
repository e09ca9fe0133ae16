//! Reading the cluster. Nothing here sends anything but GET.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context as _;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Api, Client};
use serde_json::{Value, json};
use zaffre_capi::contract::CORE_GROUP;
use zaffre_manifest::Manifest;
use zaffre_object::is_object_name;

use super::Options;
use super::objects::{Name, core_name, name_of, title};
use crate::kubernetes::{self, Served, plainly};
use crate::offline::Findings;

const READS_AT_ONCE: usize = 16;
const FORBIDDEN: u16 = 403;

pub(super) struct Snapshot {
    client: Client,
    /// The objects of zaffre's kinds, those of Cluster API that lead to them, and their Namespaces.
    pub objects: BTreeMap<Name, Value>,
    /// Those that match the selector.
    pub selected: BTreeSet<Name>,
}

impl Snapshot {
    pub async fn read(options: &Options, files: &[Manifest], default_namespace: &str) -> anyhow::Result<Self> {
        let client = options.connection.client().await?;
        let mut kinds = kubernetes::served_kinds(&client).await?;
        kinds.retain(bears_on_azure);
        let mut snapshot = Self { client, objects: BTreeMap::new(), selected: BTreeSet::new() };
        let mut namespaces: BTreeSet<_> = files.iter().filter_map(namespace_in).map(str::to_owned).collect();
        if namespaces.is_empty() {
            namespaces.insert(default_namespace.to_owned());
        }
        // The check of the files reports the others.
        namespaces.retain(|name| is_object_name(name));
        let scopes: Vec<_> =
            if options.all_namespaces { vec![None] } else { namespaces.iter().map(|name| Some(&**name)).collect() };
        for scope in scopes {
            // Selecting first, so that whatever is selected and still there is also listed.
            if let Some(selector) = &options.selector {
                let selected = snapshot.list(&kinds, scope, Some(selector)).await?;
                snapshot.selected.extend(selected.iter().map(name_of));
            }
            let objects = snapshot.list(&kinds, scope, None).await?;
            snapshot.objects.extend(objects.into_iter().map(|object| (name_of(&object), object)));
        }
        if let Some(selector) = options.selector.as_ref().filter(|_| options.all_namespaces) {
            let api = Api::<Namespace>::all(snapshot.client.clone());
            let selected = api
                .list(&ListParams::default().labels(selector))
                .await
                .map_err(plainly)
                .context("cannot list Namespaces")?;
            snapshot.selected.extend(selected.iter().map(|namespace| name_of(&json!(namespace))));
        }
        namespaces.extend(snapshot.objects.keys().map(|(namespace, _)| namespace.clone()));
        let names = namespaces.iter().map(|name| core_name("Namespace", "", name));
        let found = snapshot.get_all(names, &mut Findings::default()).await?;
        snapshot.objects.extend(found);
        Ok(snapshot)
    }

    async fn list(&self, kinds: &[Served], scope: Option<&str>, labels: Option<&str>) -> anyhow::Result<Vec<Value>> {
        let mut all = Vec::new();
        for (kind, objects) in kubernetes::list(&self.client, kinds, scope, labels).await {
            let ApiResource { plural, group, api_version, kind, .. } = &kind.resource;
            for mut object in objects.map_err(plainly).with_context(|| format!("cannot list {plural}.{group}"))? {
                (object["apiVersion"], object["kind"]) = (json!(api_version), json!(kind));
                all.push(object);
            }
        }
        Ok(all)
    }

    /// Reads Namespaces, Secrets and ConfigMaps by name. A reviewer may well be denied Secrets, which then stay unknown.
    pub async fn get_all(
        &self,
        names: impl IntoIterator<Item = Name>,
        findings: &mut Findings,
    ) -> anyhow::Result<BTreeMap<Name, Value>> {
        let names = names.into_iter().filter(|(namespace, object)| {
            is_object_name(&object.name) && (object.kind == "Namespace" || is_object_name(namespace))
        });
        let reads = stream::iter(names).map(async |name| match self.get(&name).await {
            Err(kube::Error::Api(status)) if status.code == FORBIDDEN && name.1.kind == "Secret" => Ok((name, None)),
            read => read
                .map_err(plainly)
                .with_context(|| format!("cannot read {}", title(&name)))
                .map(|found| (name, Some(found))),
        });
        let mut found = BTreeMap::new();
        for (name, read) in reads.buffered(READS_AT_ONCE).try_collect::<Vec<_>>().await? {
            match read {
                Some(object) => found.extend(object.map(|object| (name, object))),
                None => findings.warnings.push(format!("you may not read {}, so it counts as absent", title(&name))),
            }
        }
        Ok(found)
    }

    async fn get(&self, (namespace, object): &Name) -> kube::Result<Option<Value>> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", &object.kind));
        let api: Api<DynamicObject> = match namespace.as_str() {
            "" => Api::all_with(self.client.clone(), &resource),
            namespace => Api::namespaced_with(self.client.clone(), namespace, &resource),
        };
        Ok(api.get_opt(&object.name).await?.map(|found| json!(found)))
    }
}

/// Deleting a control plane or a MachineDeployment deletes Machines.
fn bears_on_azure(kind: &Served) -> bool {
    let group = &kind.resource.group;
    kind.in_catalog().is_some() || group == CORE_GROUP || group.starts_with("controlplane.")
}

fn namespace_in(manifest: &Manifest) -> Option<&str> {
    if manifest.group().is_empty() && manifest.kind() == "Namespace" { manifest.name() } else { manifest.namespace() }
}
