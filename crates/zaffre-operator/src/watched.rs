//! An object as a watch decodes it: at once into a record, so that a page of a list never stands in memory as trees.

use std::borrow::Cow;
use std::sync::Arc;

use kube::Resource;
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use zaffre_object::Record;
use zaffre_pass::{Sort, Store};

/// An object of the catalog if `IS_WHOLE`, and otherwise one of which only the metadata is watched.
#[derive(Clone, Debug)]
pub(crate) struct Watched<const IS_WHOLE: bool> {
    content: Content,
    /// Only what the watcher goes by.
    metadata: ObjectMeta,
}

#[derive(Clone, Debug)]
enum Content {
    Record(Arc<Record>),
    Metadata(Value),
}

impl<const IS_WHOLE: bool> Watched<IS_WHOLE> {
    pub fn put(self, store: &Store, sort: Sort) {
        match self.content {
            Content::Record(record) => store.see_record(&record),
            Content::Metadata(object) => store.see(sort, object),
        }
    }
}

impl<'de, const IS_WHOLE: bool> Deserialize<'de> for Watched<IS_WHOLE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(deserializer)?;
        let mut object = zaffre_kube::parse_cut(text.get()).map_err(D::Error::custom)?;
        let text = |field: &str| object["metadata"][field].as_str().map(str::to_owned);
        let metadata = ObjectMeta {
            namespace: text("namespace"),
            name: text("name"),
            resource_version: text("resourceVersion"),
            ..ObjectMeta::default()
        };
        if !IS_WHOLE {
            object["metadata"]["managedFields"].take();
            return Ok(Self { content: Content::Metadata(object), metadata });
        }
        let group = object["apiVersion"].as_str().and_then(|text| text.split('/').next()).unwrap_or_default();
        let kind = zaffre_catalog::kind(group, object["kind"].as_str().unwrap_or_default())
            .ok_or_else(|| D::Error::custom("an object of another kind"))?;
        Ok(Self { content: Content::Record(Record::new(kind, object).into()), metadata })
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
