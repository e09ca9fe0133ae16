//! The fields of specs and statuses, and where each one goes in ARM's JSON.

use serde::Deserialize;
use serde_json::{Number, Value};

/// A JSON object with named fields. Objects never contain themselves.
#[derive(Debug, Default)]
pub struct Object {
    /// The fields, ordered by name.
    pub fields: &'static [Field],
    /// For a one-of, the ARM property that selects one of the [`Role::Variant`] fields.
    pub discriminator: Option<&'static str>,
    /// ARM paths, relative to this object, of child lists that have no field in a spec.
    pub arm_only: &'static [&'static [&'static str]],
}

impl Object {
    /// The field with exactly this name.
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

/// A field of an [`Object`].
#[derive(Debug)]
pub struct Field {
    /// The name in a manifest.
    pub name: &'static str,
    /// What the field holds in a manifest. A reference, for one, is an object of `group`, `kind`, `name` and `armId`.
    pub shape: Shape,
    /// Whether the field must be set.
    pub required: bool,
    /// The path in ARM's JSON, relative to the enclosing object.
    ///
    /// It is empty for a variant, and `None` if the field is not exchanged with ARM.
    pub arm: Option<&'static [&'static str]>,
    /// What the value means. On an array or a map it applies to each element.
    pub role: Option<Role>,
    /// What is sent when the field is unset or empty, if the enclosing ARM object is sent.
    pub when_unset: WhenUnset,
    /// The sibling that feeds the same ARM path. Setting both is an error.
    pub exclusive_with: Option<&'static str>,
    /// The sibling that feeds the same ARM path and wins when both are set.
    pub overridden_by: Option<&'static str>,
    /// How the API server treats the field.
    pub markers: &'static Markers,
}

/// What a CRD says of a field beside its type and limits. Only fields of Cluster API kinds have any.
#[derive(Debug, PartialEq)]
pub struct Markers {
    /// What the API server fills in.
    pub default: Option<Value>,
    /// The fields that identify an item of a list, which is then merged item by item.
    pub list_keys: &'static [&'static str],
    /// `set` for a list of distinct values; `atomic` for an object that is replaced as a whole.
    pub merge: Option<&'static str>,
    /// The format of each element: one of JSON Schema's, or `quantity`.
    pub format: Option<&'static str>,
}

impl Markers {
    /// No marker at all.
    pub const NONE: &'static Self = &Self { default: None, list_keys: &[], merge: None, format: None };
    /// The text of a Kubernetes quantity, such as `0.25` or `250m`. A number is one too.
    pub(crate) const QUANTITY: &'static str =
        r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$";

    pub(crate) fn is_quantity(&self) -> bool {
        self.format == Some("quantity")
    }
}

/// The type of a value, with its limits.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Any JSON.
    Any,
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer(&'static Limits),
    /// A number that may have a fraction.
    Number(&'static Limits),
    /// Text.
    String(&'static Limits),
    /// A list of items of one shape.
    Array(&'static Shape, &'static Limits),
    /// An object with free keys and values of one shape.
    Map(&'static Shape),
    /// An object with named fields.
    Object(&'static Object),
}

impl Shape {
    /// The object, if this is one.
    pub fn as_object(self) -> Option<&'static Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The shape inside any arrays and maps; otherwise the shape itself.
    pub fn element(self) -> Self {
        match self {
            Self::Array(inner, _) | Self::Map(inner) => inner.element(),
            other => other,
        }
    }

    /// The limits on the value itself, not on its elements.
    pub fn limits(self) -> &'static Limits {
        match self {
            Self::Integer(limits) | Self::Number(limits) | Self::String(limits) | Self::Array(_, limits) => limits,
            Self::Any | Self::Boolean | Self::Map(_) | Self::Object(_) => Limits::NONE,
        }
    }
}

/// Limits on a value. They mean what they do in JSON Schema.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// The values of an enum (strings, rarely numbers); empty if it is not one.
    pub values: &'static [Value],
    /// Whether other values than `values` are allowed too. Only ever true in [`crate::arm`].
    pub open: bool,
    /// A regular expression that must match somewhere in the string.
    ///
    /// In [`crate::arm`] it may use look-around, which the `regex` crate does not compile.
    pub pattern: Option<&'static str>,
    /// The least number.
    pub minimum: Option<Number>,
    /// The greatest number.
    pub maximum: Option<Number>,
    /// What the number must be a multiple of.
    pub multiple_of: Option<Number>,
    /// The fewest characters.
    pub min_length: Option<u64>,
    /// The most characters.
    pub max_length: Option<u64>,
    /// The fewest items.
    pub min_items: Option<u64>,
    /// The most items.
    pub max_items: Option<u64>,
}

impl Limits {
    /// No limit at all.
    pub const NONE: &'static Self = &Self::UNLIMITED;
    pub(crate) const UNLIMITED: Self = Self {
        values: &[],
        open: false,
        pattern: None,
        minimum: None,
        maximum: None,
        multiple_of: None,
        min_length: None,
        max_length: None,
        min_items: None,
        max_items: None,
    };
}

/// What a field means, when it is more than a value to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// Sent as the id in `armId`, or the id of the object named by `group`, `kind` and `name`.
    Reference,
    /// A reference, or a `wellKnownName` that is sent as it stands.
    WellKnownReference,
    /// A list of `{reference}`, sent as `{<id>: {}}`.
    IdentityMap,
    /// Sent as the value under `key` in the Secret `name`.
    Secret,
    /// Sent as all keys of the Secret `name`.
    SecretMap,
    /// Sent as the value under `key` in the ConfigMap `name`.
    ConfigMapInput,
    /// One case of a one-of, selected by this discriminator value.
    ///
    /// Its body replaces the enclosing object and repeats the discriminator as an ordinary field.
    #[serde(skip)]
    Variant(&'static str),
    /// The name in Azure.
    AzureName,
    /// The name in Azure, from the value under `key` in the ConfigMap `name`.
    AzureNameFromConfig,
    /// The resource that this one is placed under.
    Owner,
    /// Settings for the operator; never sent.
    OperatorSpec,
    /// Where in a Secret to export the value that the field's name stands for.
    SecretOutput,
    /// Where in a ConfigMap to export the value that the field's name stands for.
    ConfigMapOutput,
    /// Exports computed by CEL expressions.
    ExpressionOutput,
    /// The conditions in status.
    Conditions,
}

/// What is sent for a field that is unset or empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WhenUnset {
    /// The field is left out.
    #[default]
    Omit,
    /// The field is sent as `null`.
    Null,
    /// The field is sent as `[]` or `{}`.
    Empty,
}
