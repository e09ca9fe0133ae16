//! What ARM's own type definitions say, untouched by the overlay.
//!
//! Types and api-versions are looked up without regard to case.

mod load;

use std::fmt;
use std::ops::Deref;

pub use load::{api_versions, child_types, providers, resource_type, type_names};

use crate::{Limits, Role};

/// An ARM type at one api-version.
#[derive(Debug)]
pub struct ResourceType {
    /// The type, such as `Microsoft.Network/virtualNetworks/subnets`.
    pub name: &'static str,
    /// The api-version.
    pub api_version: &'static str,
    /// Where the type can be written.
    pub scopes: Scopes,
    /// Whether this is the definition of another api-version, so that the resource may have more fields.
    pub is_borrowed: bool,
    /// Whether a GET shows the resource.
    pub is_readable: bool,
    /// The only name that ARM accepts, if there is just one.
    pub fixed_name: Option<&'static str>,
    /// The limits on the last segment of its name.
    pub name_limits: &'static Limits,
    /// What can be POSTed to its id.
    pub actions: &'static [Action],
    /// The body of a PUT and of a GET. It includes `id`, `name` and `type`.
    pub body: ObjectRef,
}

impl ResourceType {
    /// The action with this name, in any case.
    pub fn action(&self, name: &str) -> Option<&'static Action> {
        self.actions.iter().find(|action| action.name.eq_ignore_ascii_case(name))
    }
}

/// The scopes at which a type can be written. All are false for a read-only type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the scopes are independent")]
pub struct Scopes {
    /// Outside any subscription.
    pub tenant: bool,
    /// In a management group.
    pub management_group: bool,
    /// Directly in a subscription.
    pub subscription: bool,
    /// In a resource group.
    pub resource_group: bool,
    /// Attached to another resource.
    pub extension: bool,
}

/// A POST action, such as `listKeys`.
#[derive(Debug)]
pub struct Action {
    /// The last segment of its URL.
    pub name: &'static str,
    /// What the action answers.
    pub output: Shape,
}

/// The type of a value in ARM's JSON.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Any JSON.
    Any,
    /// `true` or `false`.
    Boolean,
    /// A number. The definitions do not tell integers from floats.
    Number(&'static Limits),
    /// Text. A constant is a closed enum of one value.
    String(&'static Limits),
    /// A list of items of one shape.
    Array(&'static Shape, &'static Limits),
    /// An object with only free keys.
    Map(&'static Shape),
    /// An object with named properties. It may contain itself.
    Object(ObjectRef),
}

/// Points at an [`Object`], which is parsed when first followed.
#[derive(Clone, Copy)]
pub struct ObjectRef(&'static load::LazyObject);

impl ObjectRef {
    /// The object.
    pub fn get(self) -> &'static Object {
        self.0.get()
    }
}

impl Deref for ObjectRef {
    type Target = Object;

    fn deref(&self) -> &Object {
        self.get()
    }
}

impl fmt::Debug for ObjectRef {
    // Only the name, because objects recurse.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// An object in ARM's JSON.
#[derive(Debug)]
pub struct Object {
    /// The name of the definition, unique within its provider.
    pub name: &'static str,
    /// The properties, ordered by name. For a one-of, those that all variants share.
    pub properties: &'static [Property],
    /// The shape of the values under any other keys, if the definition allows them.
    pub additional: Option<Shape>,
    /// For a one-of, the property that selects a variant.
    pub discriminator: Option<&'static str>,
    /// The types, in lower case, of the resources that it is an inline copy of.
    pub copy_of: &'static [&'static str],
    /// For a one-of, its cases.
    pub variants: &'static [Variant],
}

impl Object {
    /// The property with this name, in any case, as ARM reads it. Variants are not searched.
    pub fn property(&self, name: &str) -> Option<&'static Property> {
        let properties = || self.properties.iter();
        properties()
            .find(|property| property.name == name)
            .or_else(|| properties().find(|property| property.name.eq_ignore_ascii_case(name)))
    }

    /// The variant that this discriminator value selects, in any case.
    pub fn variant(&self, value: &str) -> Option<&'static Object> {
        self.variants
            .iter()
            .find(|variant| variant.value.eq_ignore_ascii_case(value))
            .map(|variant| variant.object.get())
    }
}

/// One case of a one-of.
#[derive(Debug)]
pub struct Variant {
    /// The discriminator value.
    pub value: &'static str,
    /// The name of its field in a typed kind.
    pub field: &'static str,
    /// All its properties: the shared ones, the discriminator and its own.
    pub object: ObjectRef,
}

/// A property of an [`Object`].
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Property {
    /// The JSON key.
    pub name: &'static str,
    /// What the property holds.
    pub shape: Shape,
    /// A PUT must give the property.
    pub required: bool,
    /// Only ARM sets the property.
    pub read_only: bool,
    /// ARM never returns the property.
    pub write_only: bool,
    /// The property, or each of its elements, is a secret.
    pub sensitive: bool,
    /// Whether it seems to hold secrets or user-assigned identities.
    pub role: Option<Role>,
    /// If it seems to hold ARM ids, the name of the field that takes references in a typed kind.
    pub reference: Option<&'static str>,
}
