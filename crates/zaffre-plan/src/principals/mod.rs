//! The ids and bodies of database users and Entra objects.
//!
//! A set, such as of roles or members, is a list of items with a `name`, so that a plan shows each one that comes or goes.

mod access;
mod account;
pub mod directory;
mod user;

use serde_json::json;
use zaffre_model::{Desired, Digest, FieldPath, Principal, Problem};

pub use self::access::{Access, Generation};
pub use self::account::{Account, Grant, Names, RoleOptions, SignIn};
pub use self::user::UserName;
use crate::render::{Gap, Subject, invalid};

/// The last part of the id; none for an Entra object that has not been looked for yet.
pub(crate) fn name_in_id(principal: Principal, subject: &Subject) -> Option<String> {
    if principal.is_user() { Some(UserName::of(subject).in_id(principal)) } else { directory::stored_name(subject) }
}

/// Turns the body that a principal's fields render to into the one that its service shows.
pub(crate) fn reshape(
    subject: &Subject,
    mut desired: Desired,
    mut gaps: Vec<Gap>,
) -> Result<(Desired, Vec<Gap>), Problem> {
    match subject.kind.principal() {
        Some(principal) if principal.is_user() => user::reshape(principal, subject, &mut desired, &mut gaps)?,
        Some(principal) => directory::reshape(principal, subject, &mut desired, &mut gaps)?,
        None => {}
    }
    Ok((desired, gaps))
}

fn property(name: &str) -> FieldPath {
    FieldPath::of_keys(["properties", name])
}

pub(crate) fn fill_password(desired: &mut Desired, gaps: &mut Vec<Gap>, secret_uid: &str, password: &str) {
    gaps.retain(|gap| gap.path != property("password"));
    desired.body["properties"]["password"] = password.into();
    desired.secrets.fields.push((property("password"), Digest::of(&json!([secret_uid, password]))));
    desired.secrets.values.push(password.to_owned());
}

/// A GUID as Entra spells it. The value is not quoted, since it may come from the wrong key.
fn guid(text: &str, field: &str) -> Result<String, Problem> {
    let guid = uuid::Uuid::try_parse(text.trim());
    guid.map(|guid| guid.to_string()).map_err(|_| invalid(field, "the value is not a GUID"))
}

/// The first field of the spec that ASO's kind lacks, if any is set.
pub fn field_beyond_aso(subject: &Subject) -> Option<&'static str> {
    let fields: &[&str] = match subject.kind.principal()? {
        Principal::MySqlUser => &["localUser.generatePassword"],
        Principal::PostgresUser => &["localUser.generatePassword", "aadUser", "databasePrivileges", "schemaPrivileges"],
        Principal::SqlUser => &["localUser.generatePassword", "aadUser"],
        Principal::Group => &[],
        Principal::Application => &["federatedIdentityCredentials"],
        Principal::ServicePrincipal => &["appIdFromConfig"],
    };
    fields.iter().copied().find(|path| !path.split('.').fold(subject.spec(), |value, key| &value[key]).is_null())
}
