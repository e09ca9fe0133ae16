//! Database users and Entra objects, which ARM does not serve.
//!
//! Each gets an id and a body in the shape of ARM's, so that one comparison and one guard serve every kind.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::ArmId;

/// A sort of thing that can sign in or be given rights, and that is not reached through ARM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    /// An account on a MySQL flexible server.
    MySqlUser,
    /// A role on a PostgreSQL flexible server.
    PostgresUser,
    /// A contained user of an Azure SQL database.
    SqlUser,
    /// A security group.
    Group,
    /// An app registration.
    Application,
    /// An application's presence in a tenant.
    ServicePrincipal,
}

impl Principal {
    const ALL: [Self; 6] =
        [Self::MySqlUser, Self::PostgresUser, Self::SqlUser, Self::Group, Self::Application, Self::ServicePrincipal];

    /// The type in its ids, which are stored.
    pub const fn arm_type(self) -> &'static str {
        match self {
            Self::MySqlUser => "Microsoft.DBforMySQL/flexibleServers/users",
            Self::PostgresUser => "Microsoft.DBforPostgreSQL/flexibleServers/users",
            Self::SqlUser => "Microsoft.Sql/servers/databases/users",
            Self::Group => "Microsoft.Graph/groups",
            Self::Application => "Microsoft.Graph/applications",
            Self::ServicePrincipal => "Microsoft.Graph/servicePrincipals",
        }
    }

    /// None for a type of ARM.
    pub fn of_type(arm_type: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.arm_type().eq_ignore_ascii_case(arm_type))
    }

    /// None for a resource of ARM.
    pub fn of(id: &ArmId) -> Option<Self> {
        let may_be_one = id.folded().starts_with("/providers/microsoft.graph/") || id.folded().contains("/users/");
        may_be_one.then(|| Self::of_type(&id.arm_type())).flatten()
    }

    /// Whether it lives on a database server, and not in Entra.
    pub fn is_user(self) -> bool {
        matches!(self, Self::MySqlUser | Self::PostgresUser | Self::SqlUser)
    }

    /// The part of a body that says whether the principal bears the mark which zaffre gives to what it makes.
    pub fn marking(is_marked: bool) -> Value {
        serde_json::json!({ "markedByZaffre": is_marked })
    }

    /// Whether the body is of a principal that could bear the mark and does not, so that zaffre cannot have made it.
    pub fn is_unmarked(live: &Value) -> bool {
        live["systemData"]["markedByZaffre"] == false
    }

    /// Any name as one word with no slash. The characters that are `special` are escaped too.
    pub fn escape(name: &str, special: impl Fn(char) -> bool) -> String {
        let is_only_dots = name.chars().all(|sign| sign == '.');
        let escaped = |sign: char| {
            let is_odd = "%/\\".contains(sign) || sign.is_control() || sign.is_whitespace() || is_only_dots;
            match sign.to_string() {
                text if !is_odd && !special(sign) => text,
                _ if sign.is_ascii() => format!("%{:02X}", u32::from(sign)),
                text => utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string(),
            }
        };
        name.chars().map(escaped).collect()
    }

    /// The name that [`Self::escape`] was given.
    pub fn unescape(word: &str) -> String {
        percent_decode_str(word).decode_utf8_lossy().into_owned()
    }
}
