//! `ArmResource`, the kind whose ARM type and api-version come from its spec.

use crate::{
    DefaultName, Field, Kind, KindName, Limits, Markers, Object, Outputs, Owner, Role, Scope, Shape, Verbs, Version,
    WhenUnset,
};

/// The kind's row of the index, which sorts after those of Azure's groups.
pub(crate) const NAME: KindName =
    KindName { group: zaffre_model::names::GROUP, kind: "ArmResource", plural: "armresources", arm_type: "" };

pub(crate) fn is_named(group: &str, kind: &str) -> bool {
    (group, kind) == (NAME.group, NAME.kind)
}

/// The kind `ArmResource`. Its ARM type and api-version are empty here, since each object gives its own.
pub static ARM_RESOURCE: Kind = Kind {
    group: NAME.group,
    name: NAME.kind,
    plural: NAME.plural,
    arm_type: NAME.arm_type,
    scope: Scope::Extension,
    owner: Owner::Any,
    versions: std::slice::from_ref(&V1),
    storage: &V1,
    short_name: None,
    columns: &[],
};

impl Kind {
    /// Whether this is [`ARM_RESOURCE`].
    pub fn is_generic(&self) -> bool {
        std::ptr::eq(self, &raw const ARM_RESOURCE)
    }

    /// Whether only ARM's facts stand behind the kind, as for `ArmResource` and the typed kinds.
    ///
    /// Nobody has looked such a type over, so the operator's settings must allow it.
    pub fn is_unreviewed(&self) -> bool {
        self.is_generic() || crate::typed::is_group(self.group)
    }
}

static V1: Version = Version {
    name: "v1",
    arm_type: NAME.arm_type,
    api_version: "",
    verbs: Verbs { get: true, head: false, put: true, delete: true },
    fixed_name: None,
    default_name: DefaultName::MetadataName,
    spec: &SPEC,
    status: &STATUS,
    outputs: Outputs { secrets: &[], config_maps: &[] },
};

static SPEC: Object = object(&[
    required("apiVersion", Shape::String(&matching("^[0-9][0-9A-Za-z.-]*$"))),
    with_role(Role::AzureName, optional("azureName", TEXT)),
    with_role(Role::AzureNameFromConfig, optional("azureNameFromConfig", KEY)),
    BODY,
    optional("checkBody", Shape::Boolean),
    with_role(Role::ConfigMapInput, optional("configMaps", Shape::Map(&KEY))),
    with_role(Role::OperatorSpec, optional("operatorSpec", OPERATOR_SPEC)),
    with_role(Role::Owner, Field { exclusive_with: Some("scope"), ..optional("owner", REFERENCE) }),
    with_role(Role::Reference, optional("references", Shape::Map(&REFERENCE))),
    Field { exclusive_with: Some("owner"), ..optional("scope", Shape::String(&SCOPES)) },
    with_role(Role::Secret, optional("secrets", Shape::Map(&KEY))),
    required("type", Shape::String(&matching("^[0-9A-Za-z._-]+(/[0-9A-Za-z_-]+)+$"))),
    Field {
        arm: Some(&["identity", "userAssignedIdentities"]),
        ..with_role(Role::IdentityMap, optional("userAssignedIdentities", Shape::Array(&IDENTITY, Limits::NONE)))
    },
]);

static STATUS: Object = object(&[
    BODY,
    with_role(Role::Conditions, optional("conditions", Shape::Array(&CONDITION, Limits::NONE))),
    Field { arm: Some(&["id"]), ..optional("id", TEXT) },
]);

pub(crate) const TEXT: Shape = Shape::String(Limits::NONE);
const SCOPES: Limits = matching("^(subscription|tenant)$");
const BODY: Field = Field { arm: Some(&[]), ..optional("body", Shape::Map(&Shape::Any)) };
pub(crate) const KEY: Shape = Shape::Object(&object(&[required("key", TEXT), required("name", TEXT)]));
pub(crate) const IDENTITY: Shape =
    Shape::Object(&object(&[with_role(Role::Reference, required("reference", REFERENCE))]));

pub(crate) const REFERENCE: Shape = Shape::Object(&object(&[
    optional("armId", Shape::String(&matching("(?i)^/(subscriptions|providers)/"))),
    optional("group", TEXT),
    optional("kind", TEXT),
    optional("name", TEXT),
]));

const OPERATOR_SPEC: Shape = Shape::Object(&object(&[
    with_role(Role::ExpressionOutput, optional("configMapExpressions", Shape::Array(&EXPRESSION, Limits::NONE))),
    with_role(Role::ExpressionOutput, optional("secretExpressions", Shape::Array(&EXPRESSION, Limits::NONE))),
]));

const EXPRESSION: Shape = Shape::Object(&object(&[
    optional("annotations", Shape::Map(&TEXT)),
    optional("key", TEXT),
    optional("labels", Shape::Map(&TEXT)),
    required("name", TEXT),
    required("value", TEXT),
]));

const CONDITION: Shape = Shape::Object(&object(&[
    required("lastTransitionTime", TEXT),
    optional("message", TEXT),
    optional("observedGeneration", Shape::Integer(Limits::NONE)),
    required("reason", TEXT),
    optional("severity", TEXT),
    required("status", TEXT),
    required("type", TEXT),
]));

pub(crate) const fn object(fields: &'static [Field]) -> Object {
    Object { fields, discriminator: None, arm_only: &[] }
}

pub(crate) const fn optional(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        required: false,
        arm: None,
        role: None,
        when_unset: WhenUnset::Omit,
        exclusive_with: None,
        overridden_by: None,
        markers: Markers::NONE,
    }
}

pub(crate) const fn required(name: &'static str, shape: Shape) -> Field {
    Field { required: true, ..optional(name, shape) }
}

pub(crate) const fn with_role(role: Role, mut field: Field) -> Field {
    field.role = Some(role);
    field
}

const fn matching(pattern: &'static str) -> Limits {
    Limits { pattern: Some(pattern), ..Limits::UNLIMITED }
}
