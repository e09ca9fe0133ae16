//! The names of the kinds that do not go through ARM. Their fields are in `principals.txt`.

use zaffre_model::Principal;

use crate::{Kind, KindName};

const fn name(group: &'static str, kind: &'static str, plural: &'static str, principal: Principal) -> KindName {
    KindName { group, kind, plural, arm_type: principal.arm_type() }
}

pub(crate) const NAMES: [KindName; 6] = [
    name("dbformysql.azure.com", "User", "users", Principal::MySqlUser),
    name("dbforpostgresql.azure.com", "User", "users", Principal::PostgresUser),
    name("entra.azure.com", "Application", "applications", Principal::Application),
    name("entra.azure.com", "SecurityGroup", "securitygroups", Principal::Group),
    name("entra.azure.com", "ServicePrincipal", "serviceprincipals", Principal::ServicePrincipal),
    name("sql.azure.com", "User", "users", Principal::SqlUser),
];

impl Kind {
    /// What its objects stand for, if that is no resource of ARM.
    pub fn principal(&self) -> Option<Principal> {
        Principal::of_type(self.arm_type)
    }
}
