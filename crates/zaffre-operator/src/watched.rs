//! An object as a watch decodes it. It stays text until it is stored, so that a page of a list never stands in memory as trees.

use std::borrow::Cow;

use kube::Resource;
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use zaffre_pass::{Place, Store};

/// An object of the catalog if `IS_WHOLE`, and otherwise one of which only the metadata is watched.
#[derive(Clone, Debug)]
pub(crate) struct Watched<const IS_WHOLE: bool> {
    text: Box<RawValue>,
    /// Only what the watcher and the store go by.
    metadata: ObjectMeta,
}

#[derive(Deserialize)]
struct Frame {
    metadata: Names,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Names {
    namespace: Option<String>,
    name: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
}

impl<const IS_WHOLE: bool> Watched<IS_WHOLE> {
    pub fn put(self, store: &Store, place: &Place) {
        let ObjectMeta { uid, resource_version, .. } = &self.metadata;
        let version = uid.as_deref().zip(resource_version.as_ref().and_then(|text| text.parse().ok()));
        if place.key().zip(version).is_some_and(|(key, (uid, version))| store.has_seen(&key, uid, version)) {
            return;
        }
        match zaffre_kube::parse_cut(self.text.get()) {
            Ok(object) => store.see(place.sort, object),
            Err(error) => tracing::warn!(?place, %error, "an object cannot be read, and is passed over"),
        }
    }
}

impl<'de, const IS_WHOLE: bool> Deserialize<'de> for Watched<IS_WHOLE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(deserializer)?;
        let Frame { metadata } = serde_json::from_str(text.get()).map_err(D::Error::custom)?;
        let Names { namespace, name, uid, resource_version } = metadata;
        Ok(Self { text, metadata: ObjectMeta { namespace, name, uid, resource_version, ..ObjectMeta::default() } })
    }
}

impl<const IS_WHOLE: bool> Resource for Watched<IS_WHOLE> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn metadata_api() -> bool {
        !IS_WHOLE
    }

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
