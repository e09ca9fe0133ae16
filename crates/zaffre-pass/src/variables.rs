//! Tells a setting that this release lacks from a variable that is meant for another program.

/// Every variable and key of a credential Secret that zaffre reads, or explains.
const KNOWN: &str = "ALLOW_MULTI_ENV_MANAGEMENT AUTH_MODE AZURE_ADDITIONAL_TENANTS AZURE_AUTHORITY_HOST \
    AZURE_CLIENT_CERTIFICATE AZURE_CLIENT_CERTIFICATE_PASSWORD AZURE_CLIENT_CERTIFICATE_PATH AZURE_CLIENT_ID \
    AZURE_CLIENT_SECRET AZURE_ENVIRONMENT_FILEPATH AZURE_FEDERATED_TOKEN_FILE AZURE_OPERATOR_MODE \
    AZURE_RESOURCE_MANAGER_AUDIENCE AZURE_RESOURCE_MANAGER_ENDPOINT AZURE_SUBSCRIPTION_ID AZURE_SYNC_PERIOD \
    AZURE_TARGET_NAMESPACES AZURE_TENANT_ID AZURE_USER_AGENT_SUFFIX AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS \
    AZURE_WORKLOAD_IDENTITY_AUTH_MODE AZURE_WORKLOAD_IDENTITY_SERVICE_ACCOUNT DEFAULT_RECONCILE_POLICY ENTRA_APP_ID \
    MAX_CONCURRENT_RECONCILES POD_NAMESPACE RATE_LIMIT_BUCKET_SIZE RATE_LIMIT_MODE RATE_LIMIT_QPS TLS_MIN_VERSION \
    USE_WORKLOAD_IDENTITY_AUTH ZAFFRE_ALLOW_OTHER_SUBSCRIPTIONS ZAFFRE_ARM_RESOURCE_TYPES \
    ZAFFRE_CLUSTER_SERVICE_ACCOUNT ZAFFRE_DATABASE_ADDRESSES \
    ZAFFRE_DEFAULT_ADOPTION ZAFFRE_DEFAULT_DELETE_FOREIGN ZAFFRE_DEFAULT_DELETION_DELAY \
    ZAFFRE_DEFAULT_DELETION_PROTECTION ZAFFRE_DEFAULT_DRIFT ZAFFRE_DELETION_LIMIT ZAFFRE_INSTALLATION_ID \
    ZAFFRE_STRICT_CREDENTIALS";

/// Whether zaffre reads or explains the setting with this name.
pub fn is_known(name: &str) -> bool {
    KNOWN.split(' ').any(|known| known == name)
}

/// Those of the names that begin as a known one does, and are none.
pub fn unknown_variables<'a>(names: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = &'a String> {
    let first_word = |name: &'a str| name.split('_').next();
    let is_alike =
        move |name| first_word(name) == Some("ASO") || KNOWN.split(' ').any(|it| first_word(it) == first_word(name));
    // Kubernetes gives a pod such variables for each Service of its namespace, and charts tell it its own name.
    let is_of_kubernetes =
        |name: &str| name.starts_with("POD_") || name.contains("_PORT") || name.ends_with("_SERVICE_HOST");
    names.into_iter().filter(move |name| is_alike(name) && !is_known(name) && !is_of_kubernetes(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_looks_like_a_setting_is_reported() {
        let names =
            "AZURE_NEW_THING AZURE_CLIENT_ID HOME POD_NAME ZAFFRE_SERVICE_HOST ZAFFRE_PORT_8443_TCP ZAFFRE_DRIFT";
        let names: Vec<_> = names.split(' ').map(str::to_owned).collect();
        assert_eq!(unknown_variables(&names).collect::<Vec<_>>(), ["AZURE_NEW_THING", "ZAFFRE_DRIFT"]);
    }
}
