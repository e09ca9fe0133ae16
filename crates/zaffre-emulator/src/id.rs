//! ARM's paths. The emulator reads them by itself, so that a fault in the client's reading shows.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Refusal;

pub(crate) const GROUP: &str = "microsoft.resources/resourcegroups";
pub(crate) const SUBSCRIPTION: &str = "microsoft.resources/subscriptions";
/// A resource provider in a subscription. Only a URL can name one, and no body can refer to it.
pub(crate) const PROVIDER: &str = "microsoft.resources/providers";

/// The id of a resource, a subscription or the tenant (which is empty).
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(from = "StoredId", into = "StoredId")]
pub(crate) struct Id {
    text: String,
    key: String,
    type_name: String,
    kind: String,
}

/// An id in the state file. It is not parsed again, since a provider may build one from a name that no URL can hold.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct StoredId {
    path: String,
    #[serde(rename = "type")]
    type_name: String,
}

impl From<Id> for StoredId {
    fn from(id: Id) -> Self {
        Self { path: id.text, type_name: id.type_name }
    }
}

impl From<StoredId> for Id {
    fn from(stored: StoredId) -> Self {
        Self::new(stored.path, stored.type_name)
    }
}

/// What a URL path names.
#[derive(Debug)]
pub(crate) enum Target {
    Resource(Id),
    /// One more segment below an id: a list of `type_name` for a GET, an action for a POST.
    Below {
        scope: Id,
        type_name: String,
    },
}

impl Target {
    /// Reads a percent-encoded path.
    pub(crate) fn from_url_path(path: &str) -> Result<Self, Refusal> {
        let segments: Vec<_> = path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
        if segments.iter().any(|segment| segment.contains('/')) {
            return Err(invalid(path));
        }
        let decoded = segments.join("/");
        Self::parse(&decoded).or_else(|| Self::parse_provider(&decoded)).ok_or_else(|| invalid(path))
    }

    /// Reads `/subscriptions/ID/providers`, with or without a namespace.
    fn parse_provider(path: &str) -> Option<Self> {
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let [subscriptions, name, providers, rest @ ..] = &segments[..] else { return None };
        let scope = Id::default().child(subscriptions, name);
        match rest {
            _ if scope.kind != SUBSCRIPTION || !providers.eq_ignore_ascii_case("providers") => None,
            [] => Some(Self::Below { type_name: scope.child_type(providers), scope }),
            [namespace] => Some(Self::Resource(scope.child(providers, namespace))),
            _ => None,
        }
    }

    /// The namespace in `/subscriptions/ID/providers/NAMESPACE/register`.
    pub(crate) fn registered_namespace(&self) -> Option<&str> {
        let Self::Below { scope, type_name } = self else { return None };
        let (namespace, action) = type_name.split_once('/')?;
        (scope.kind == SUBSCRIPTION && action.eq_ignore_ascii_case("register")).then_some(namespace)
    }

    fn parse(path: &str) -> Option<Self> {
        let mut segments = path.split('/').filter(|segment| !segment.is_empty());
        let mut id = Id::default();
        while let Some(mut segment) = segments.next() {
            let mut namespace = None;
            if segment.eq_ignore_ascii_case("providers") {
                namespace = Some(segments.next()?);
                segment = segments.next()?;
            }
            match (segments.next(), namespace) {
                (Some(name), None) => id = id.child(segment, name),
                (Some(name), Some(namespace)) => id = id.extension(&format!("{namespace}/{segment}"), name),
                (None, None) => return Some(Self::Below { type_name: id.child_type(segment), scope: id }),
                (None, Some(namespace)) => {
                    return Some(Self::Below { type_name: format!("{namespace}/{segment}"), scope: id });
                }
            }
        }
        Some(Self::Resource(id))
    }

    /// The id above the last segment, if that segment makes the path one of this lower-case type.
    pub(crate) fn below(&self, kind: &str) -> Option<&Id> {
        match self {
            Self::Below { scope, type_name } if type_name.eq_ignore_ascii_case(kind) => Some(scope),
            _ => None,
        }
    }

    /// The id, if the path names a resource of this lower-case type.
    pub(crate) fn resource(&self, kind: &str) -> Option<&Id> {
        match self {
            Self::Resource(id) if id.kind == kind => Some(id),
            _ => None,
        }
    }

    pub(crate) fn id(&self) -> &Id {
        match self {
            Self::Resource(id) | Self::Below { scope: id, .. } => id,
        }
    }
}

fn invalid(path: &str) -> Refusal {
    Refusal::gateway(400, "InvalidResourceId", format!("'{path}' is not a valid resource id."))
}

impl Id {
    pub(crate) fn parse(text: &str) -> Result<Self, Refusal> {
        match Target::parse(text) {
            Some(Target::Resource(id)) if text.starts_with('/') => Ok(id),
            _ => Err(invalid(text)),
        }
    }

    fn new(text: String, type_name: String) -> Self {
        Self { key: text.to_lowercase(), kind: type_name.to_lowercase(), text, type_name }
    }

    pub(crate) fn child(&self, segment: &str, name: &str) -> Self {
        let segment = if self.kind == SUBSCRIPTION && segment.eq_ignore_ascii_case("resourceGroups") {
            "resourceGroups"
        } else {
            segment
        };
        Self::new(format!("{}/{segment}/{name}", self.text), self.child_type(segment))
    }

    /// A top-level resource of a provider, in this scope.
    pub(crate) fn extension(&self, type_name: &str, name: &str) -> Self {
        Self::new(format!("{}/providers/{type_name}/{name}", self.text), type_name.to_owned())
    }

    fn child_type(&self, segment: &str) -> String {
        match self.kind.as_str() {
            "" | SUBSCRIPTION | GROUP => format!("Microsoft.Resources/{segment}"),
            _ => format!("{}/{segment}", self.type_name),
        }
    }

    /// The id as it was spelt.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The id in lower case.
    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// The type as it was spelt.
    pub(crate) fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The type in lower case.
    pub(crate) fn kind(&self) -> &str {
        &self.kind
    }

    pub(crate) fn name(&self) -> &str {
        last_segment(&self.text)
    }

    pub(crate) fn namespace(&self) -> &str {
        self.type_name.split('/').next().unwrap_or_default()
    }

    /// Whether the type is nested in another.
    pub(crate) fn is_child(&self) -> bool {
        self.kind.matches('/').count() > 1
    }

    /// The parent resource, or else the scope. The tenant is its own parent.
    pub(crate) fn parent(&self) -> Self {
        let own_segments =
            if self.is_child() || matches!(self.kind(), GROUP | SUBSCRIPTION | PROVIDER) { 2 } else { 4 };
        let text = self.text.rsplitn(own_segments + 1, '/').nth(own_segments).unwrap_or_default();
        Self::parse(text).unwrap_or_default()
    }

    /// This id and everything above it, nearest first, without the tenant.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |id| Some(id.parent())).take_while(|id| !id.key.is_empty())
    }

    /// The top-level resource that this is, or is nested in.
    pub(crate) fn root(&self) -> Self {
        self.lineage().find(|id| !id.is_child()).unwrap_or_default()
    }

    pub(crate) fn subscription(&self) -> Option<&str> {
        self.key.strip_prefix("/subscriptions/")?.split('/').next()
    }

    pub(crate) fn group(&self) -> Option<Self> {
        self.lineage().find(|id| id.kind == GROUP)
    }

    /// Whether a lower-case id is this one or lies below it.
    pub(crate) fn holds(&self, key: &str) -> bool {
        key.strip_prefix(&self.key).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

pub(crate) fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

pub(crate) fn is_guid(text: &str) -> bool {
    Uuid::try_parse(text).is_ok()
}

/// A GUID that looks random and is the same for the same seed.
pub(crate) fn guid(seed: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, seed.as_bytes()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lineage_crosses_children_extensions_and_scopes() {
        let id =
            "/subscriptions/s/resourcegroups/g/providers/A.B/topics/providers/subscriptions/x/providers/C.D/locks/l";
        let kinds: Vec<_> = Id::parse(id).unwrap().lineage().map(|id| id.kind).collect();
        assert_eq!(kinds, ["c.d/locks", "a.b/topics/subscriptions", "a.b/topics", GROUP, SUBSCRIPTION]);
    }

    #[test]
    fn an_encoded_slash_does_not_make_a_segment() {
        assert!(Target::from_url_path("/subscriptions/s/resourceGroups/a%2Fb").is_err());
    }
}
