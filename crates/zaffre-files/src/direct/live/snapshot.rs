//! Reading the cluster. Nothing here sends anything but GET.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context as _;
use async_trait::async_trait;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use serde_json::Value;
use zaffre_capi::contract::CORE_GROUP;
use zaffre_kube::{ApiServer, Detail, Served};
use zaffre_manifest::Manifest;
use zaffre_object::{ApiError, if_found, is_object_name};

use super::Scope;
use super::objects::{Name, core_name, name_of, title};
use crate::offline::Findings;

const READS_AT_ONCE: usize = 16;
const FORBIDDEN: u16 = 403;

/// What a plan reads of a cluster.
#[async_trait]
pub trait Cluster: Sync {
    /// The objects of zaffre's kinds and those of Cluster API that lead to them, in one namespace or in all.
    async fn objects(&self, namespace: Option<&str>, labels: Option<&str>) -> anyhow::Result<Vec<Value>>;

    /// The Namespaces that match a label selector.
    async fn namespaces(&self, labels: &str) -> anyhow::Result<Vec<Value>>;

    /// One Namespace, Secret or ConfigMap.
    async fn get(&self, name: &Name) -> Result<Value, ApiError>;
}

/// A real cluster, with the kinds that it serves.
pub struct Reached {
    api: ApiServer,
    kinds: Vec<Served>,
}

impl Reached {
    /// Asks the cluster for its kinds.
    pub async fn of(api: ApiServer) -> Result<Self, ApiError> {
        let mut kinds = zaffre_kube::served_kinds(&api).await?;
        // Deleting a control plane or a MachineDeployment deletes Machines.
        kinds.retain(|kind| {
            kind.in_catalog().is_some()
                || kind.resource.group == CORE_GROUP
                || kind.resource.group.starts_with("controlplane.")
        });
        Ok(Self { api, kinds })
    }
}

#[async_trait]
impl Cluster for Reached {
    async fn objects(&self, namespace: Option<&str>, labels: Option<&str>) -> anyhow::Result<Vec<Value>> {
        let mut all = Vec::new();
        for (Served { resource, .. }, objects) in
            self.kinds.iter().zip(zaffre_kube::list_each(&self.api, &self.kinds, namespace, labels).await)
        {
            all.extend(objects.with_context(|| format!("cannot list {}.{}", resource.plural, resource.group))?);
        }
        Ok(all)
    }

    async fn namespaces(&self, labels: &str) -> anyhow::Result<Vec<Value>> {
        self.api
            .list("/api/v1/namespaces", Detail::Whole, &[("labelSelector", labels)])
            .await
            .context("cannot list Namespaces")
    }

    async fn get(&self, (namespace, object): &Name) -> Result<Value, ApiError> {
        let scope = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
        self.api.get(&format!("/api/v1{scope}/{}s/{}", object.kind.to_lowercase(), object.name)).await
    }
}

pub(super) struct Snapshot<'a> {
    cluster: &'a dyn Cluster,
    /// The objects of zaffre's kinds, those of Cluster API that lead to them, and their Namespaces.
    pub objects: BTreeMap<Name, Value>,
    /// The names of the objects that match the selector for pruning.
    pub selected: BTreeSet<Name>,
}

impl<'a> Snapshot<'a> {
    pub async fn read(
        cluster: &'a dyn Cluster,
        scope: &Scope,
        files: &[Manifest],
        default_namespace: &str,
    ) -> anyhow::Result<Self> {
        let mut snapshot = Self { cluster, objects: BTreeMap::new(), selected: BTreeSet::new() };
        let mut namespaces: BTreeSet<_> = files.iter().filter_map(namespace_in).map(str::to_owned).collect();
        if namespaces.is_empty() {
            namespaces.insert(default_namespace.to_owned());
        }
        // The check of the files reports the names that no Namespace can have.
        namespaces.retain(|name| is_object_name(name));
        let read: Vec<_> =
            if scope.is_every_namespace { vec![None] } else { namespaces.iter().map(|name| Some(&**name)).collect() };
        for namespace in read {
            // The selection comes first, so that whatever is selected and still there is also listed.
            if let Some(selector) = &scope.pruned {
                snapshot.selected.extend(cluster.objects(namespace, Some(selector)).await?.iter().map(name_of));
            }
            snapshot
                .objects
                .extend(cluster.objects(namespace, None).await?.into_iter().map(|object| (name_of(&object), object)));
        }
        if let Some(selector) = scope.pruned.as_ref().filter(|_| scope.is_every_namespace) {
            snapshot.selected.extend(cluster.namespaces(selector).await?.iter().map(name_of));
        }
        namespaces.extend(snapshot.objects.keys().map(|(namespace, _)| namespace.clone()));
        let names = namespaces.iter().map(|name| core_name("Namespace", "", name));
        let found = snapshot.get_all(names, &mut Findings::default()).await?;
        snapshot.objects.extend(found);
        Ok(snapshot)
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
        let reads = stream::iter(names).map(async |name| match if_found(self.cluster.get(&name).await) {
            Err(error) if error.has_status(&[FORBIDDEN]) && name.1.kind == "Secret" => Ok((name, None)),
            read => read.with_context(|| format!("cannot read {}", title(&name))).map(|found| (name, Some(found))),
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
}

fn namespace_in(manifest: &Manifest) -> Option<&str> {
    if manifest.group().is_empty() && manifest.kind() == "Namespace" { manifest.name() } else { manifest.namespace() }
}
