//! The name of an object.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use zaffre_catalog::Kind;
pub use zaffre_model::names::is_object_name;
use zaffre_plan::ObjectRef;

/// The namespace and name of an object whose kind goes without saying.
pub type Named = (Arc<str>, Arc<str>);

/// Names one object of a served kind.
#[derive(Clone)]
pub struct Key {
    /// Its kind.
    pub kind: &'static Kind,
    /// Its namespace.
    pub namespace: Arc<str>,
    /// Its name.
    pub name: Arc<str>,
}

impl Key {
    /// The object that `object` names in this namespace; none if zaffre has no such kind.
    pub fn of(namespace: &str, object: &ObjectRef) -> Option<Self> {
        let kind = zaffre_catalog::kind(&object.group, &object.kind)?;
        Some(Self { kind, namespace: namespace.into(), name: object.name.as_str().into() })
    }

    /// The object as a spec of its namespace names it.
    pub fn reference(&self) -> ObjectRef {
        ObjectRef { group: self.kind.group.into(), kind: self.kind.name.into(), name: self.name.to_string() }
    }

    /// A key before that of any object of a namespace. The objects of one namespace stand together in the order of keys.
    pub fn before(namespace: &str) -> Self {
        let kind =
            zaffre_catalog::kind("resources.azure.com", "ResourceGroup").expect("the catalog has resource groups");
        Self { kind, namespace: namespace.into(), name: "".into() }
    }

    fn parts(&self) -> (&str, &str, &str, &str) {
        (&self.namespace, &self.name, self.kind.name, self.kind.group)
    }

    /// The `apiVersion` that the operator reads and writes at.
    pub fn api_version(&self) -> String {
        format!("{}/{}", self.kind.group, self.kind.storage.name)
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        // Each kind is loaded once, so its address tells it.
        std::ptr::eq(self.kind, other.kind) && self.name == other.name && self.namespace == other.namespace
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.namespace, &self.name, self.kind.name).hash(state);
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.parts().cmp(&other.parts())
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{} {}/{}", self.kind.name, self.kind.group, self.namespace, self.name)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
