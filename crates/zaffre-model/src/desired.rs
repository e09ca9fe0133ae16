//! What a recipe asks of one resource.

use std::borrow::Cow;
use std::fmt;

use serde_json::{Value, json};

use crate::{ArmId, ClusterTags, FieldPath, Secrets};

/// A resource that should exist.
#[derive(Clone, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Desired {
    /// Where it is.
    pub id: ArmId,
    /// The ARM api-version to read and write it at.
    pub api_version: String,
    /// The rendered body, secret values included.
    pub body: Value,
    /// The parts of the body that came from Secrets.
    pub secrets: Secrets,
    /// Set on create, and afterwards left as Azure has them.
    pub ignored: Vec<FieldPath>,
    /// Values that no user wrote. They are treated as `ignored` ones, but count towards the fingerprint, so that a
    /// recipe can begin to leave a value alone without that passing for an edit.
    pub defaults: Vec<FieldPath>,
    /// Fields that the body lacks and that are to hold nothing. An update clears whatever Azure shows there.
    pub emptied: Vec<FieldPath>,
    /// Empty values in the body that only stand for the absence of one, and so clear nothing.
    pub unset: Vec<FieldPath>,
    /// The operator before zaffre has kept the resource up, so whatever differs at the first sight stays as it is.
    pub is_taken_over: bool,
    /// Lists of named items to which others add theirs, which are then no difference and survive a write.
    pub shared_lists: Vec<FieldPath>,
    /// The children that stay when the body no longer lists them, since others stand for them.
    pub spared_children: Vec<ArmId>,
    /// What only a create needs.
    pub on_create: Preparation,
    /// False where ARM offers only HEAD, so that there is no body to compare.
    pub has_get: bool,
    /// What may change once it exists.
    pub updates: Updates,
    /// What the recipe saw when it decided on this body. Nothing is written if Azure now shows otherwise.
    pub expects: Option<Expectation>,
    /// Written although nothing differs, while it still has the expected ETag, so that it gets a new one.
    pub is_rewritten: bool,
    /// A user wrote the body for this one resource. Its write-only fields are then sent on adoption, and an edit may
    /// replace the resource. The recipes of clusters decide both for themselves.
    pub is_of_spec: bool,
    /// Where the resource may lie instead of at `id`, since a replacement can create it there before the old one goes.
    pub spare_id: Option<ArmId>,
    /// Another resource, such as an autoscale setting, lets Azure change a value of this one.
    pub is_grown_elsewhere: bool,
}

/// What may change in a resource that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Updates {
    /// Everything, by a PUT.
    Whole,
    /// Only its tags, through the Tags API.
    Tags,
    /// Nothing. It may be shared, so it gets no owner tag and is not subject to the refusal to adopt.
    Nothing,
}

/// The state of a resource on which a recipe's decision rests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// It does not exist.
    Absent,
    /// It has this ETag.
    ETag(String),
}

impl Desired {
    /// A resource with no secrets, ignored fields or preparation.
    pub fn new(id: ArmId, api_version: impl Into<String>, body: Value) -> Self {
        Self {
            id,
            api_version: api_version.into(),
            body,
            secrets: Secrets::default(),
            ignored: Vec::new(),
            defaults: Vec::new(),
            emptied: Vec::new(),
            unset: Vec::new(),
            is_taken_over: false,
            shared_lists: Vec::new(),
            spared_children: Vec::new(),
            on_create: Preparation::default(),
            has_get: true,
            updates: Updates::Whole,
            expects: None,
            is_rewritten: false,
            is_of_spec: false,
            spare_id: None,
            is_grown_elsewhere: false,
        }
    }

    /// The part that is kept up once the resource exists.
    pub fn maintained(&self) -> Cow<'_, Self> {
        let body = match (self.updates, self.body.get("tags")) {
            (Updates::Whole, _) => return Cow::Borrowed(self),
            (Updates::Tags, Some(tags)) => json!({ "tags": tags }),
            (Updates::Tags | Updates::Nothing, _) => json!({}),
        };
        let whole = Self::new(self.id.clone(), &self.api_version, body);
        let (ignored, defaults) = (self.ignored.clone(), self.defaults.clone());
        let Self { has_get, updates, is_taken_over, .. } = *self;
        Cow::Owned(Self { ignored, defaults, is_taken_over, has_get, updates, ..whole })
    }
}

impl fmt::Debug for Desired {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The body holds secret values.
        formatter.debug_struct("Desired").field("id", &self.id).finish_non_exhaustive()
    }
}

/// What happens only when the resource is absent and about to be created. It is no part of any comparison.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preparation {
    /// Run to its end first; the recipe is then asked again, and must stop naming it.
    pub action: Option<Action>,
    /// Values set in the body that is sent, by JSON Pointer.
    pub overrides: Vec<(String, Value)>,
    /// Azure may pass over parts of this body, so what differs afterwards is not yet a leftover.
    pub is_partial: bool,
}

/// A POST, or a PATCH of tags, that changes something in Azure, and so obeys policies and the brake like any write.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// The percent-encoded path.
    pub path: String,
    /// The ARM api-version.
    pub api_version: String,
    /// The request body.
    pub body: Option<Value>,
}

impl Action {
    const TAGS: &str = "/providers/Microsoft.Resources/tags/default";

    /// A call of the Tags API, whose `operation` is `Merge`, `Replace` or `Delete`.
    pub fn on_tags(id: &ArmId, operation: &str, tags: &Value) -> Self {
        Self {
            path: format!("{}{}", id.url_path(), Self::TAGS),
            api_version: "2021-04-01".to_owned(),
            body: Some(json!({ "operation": operation, "properties": { "tags": tags } })),
        }
    }

    /// Whether it is a call of the Tags API, and so a PATCH.
    pub fn is_on_tags(&self) -> bool {
        self.path.ends_with(Self::TAGS)
    }

    /// The path of the resource whose tags a request at this path changes, if it is a call of the Tags API.
    pub fn tagged_by(path: &str) -> Option<&str> {
        path.strip_suffix(Self::TAGS)
    }

    /// The end of the path that has Azure set a failed VM up again as its model says.
    pub const REAPPLY: &str = "/reapply";

    /// Whether these rules let it be started. A repair is not, where drift is only reported.
    pub fn is_allowed_by(&self, rules: &crate::Rules) -> bool {
        !rules.only_read() && (rules.repairs_drift || !self.path.ends_with(Self::REAPPLY))
    }
}

/// A resource that should be gone.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Removal {
    /// Where it is.
    pub id: ArmId,
    /// The ARM api-version to read and delete it at.
    pub api_version: String,
    /// False where ARM offers only HEAD.
    pub has_get: bool,
    /// False where ARM offers no DELETE, so that the resource goes only with its parent.
    pub has_delete: bool,
    /// Run to its end before the DELETE; the recipe is then asked again, and must stop naming it.
    pub first: Option<Action>,
    /// Further query parameters of the DELETE.
    pub query: Vec<(String, String)>,
    /// The DELETE's `If-Match`. Nothing is sent if Azure shows another ETag.
    pub if_match: Option<String>,
    /// The cluster whose tags the resource must bear, or else it is not ours and stays.
    pub only_if_tagged: Option<ClusterTags>,
    /// The recipe has seen from its own marks that the resource is its to delete, whatever is remembered of it.
    pub is_known_as_ours: bool,
    /// Where a replacement may have put the resource instead.
    pub spare_id: Option<ArmId>,
    /// The object stays, and the resource is to make way for a new one.
    pub is_for_replacement: bool,
}

impl Removal {
    /// A plain deletion.
    pub fn new(id: ArmId, api_version: impl Into<String>) -> Self {
        let api_version = api_version.into();
        Self {
            id,
            api_version,
            has_get: true,
            has_delete: true,
            first: None,
            query: Vec::new(),
            if_match: None,
            only_if_tagged: None,
            is_known_as_ours: false,
            spare_id: None,
            is_for_replacement: false,
        }
    }
}
