//! Credentials from the environment and from Secrets. Nothing here signs in.

use zaffre_arm::{Cloud, CloudFile, Credential, Host, Source};

use crate::script::{map, settings};

/// The method's name, or the error.
fn outcome(pairs: &[(&str, &str)], source: Source<'_>) -> String {
    match Credential::from_settings(&settings(pairs), source) {
        Ok(credential) => format!("{:?}", credential.method),
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_environment_chooses_its_method_in_order() {
    let cases: [(&[_], _); 7] = [
        (&[("AZURE_CLIENT_SECRET", "s"), ("USE_WORKLOAD_IDENTITY_AUTH", "True")], "WorkloadIdentity"),
        (&[("AZURE_CLIENT_SECRET", "s"), ("AZURE_FEDERATED_TOKEN_FILE", "/f")], "Secret"),
        (&[("AZURE_CLIENT_SECRET", ""), ("AZURE_CLIENT_CERTIFICATE_PATH", "/f")], "CertificateFile"),
        (&[("AZURE_FEDERATED_TOKEN_FILE", "/f")], "WorkloadIdentity(\"/f\")"),
        (&[("AZURE_TENANT_ID", ""), ("AZURE_CLIENT_ID", "")], "ManagedIdentity"),
        (&[("AZURE_TENANT_ID", ""), ("AZURE_CLIENT_SECRET", "s")], "AZURE_TENANT_ID is missing"),
        (&[("USE_WORKLOAD_IDENTITY_AUTH", "yes")], "USE_WORKLOAD_IDENTITY_AUTH must be true or false"),
    ];
    for (pairs, expected) in cases {
        let outcome = outcome(pairs, Source::Environment);
        assert!(outcome.starts_with(expected), "{pairs:?}: {outcome}");
    }
    assert!(Credential::global(&settings(&[("AZURE_SUBSCRIPTION_ID", " ")])).unwrap().is_none());
}

#[test]
fn a_secret_chooses_its_method_or_names_the_key_at_fault() {
    let cases: [(&[_], _); 13] = [
        (&[], "WorkloadIdentity(\"/var/run/secrets/tokens/azure-identity\")"),
        (&[("AZURE_CLIENT_SECRET", "s"), ("AUTH_MODE", "podidentity")], "Secret"),
        (&[("AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS", "/f"), ("AUTH_MODE", "podidentity")], "CredentialFile"),
        (&[("AUTH_MODE", "PodIdentity\r\n"), ("AZURE_TENANT_ID", "\u{feff}tenant\n")], "ManagedIdentity"),
        (&[("AUTH_MODE", "pod")], "AUTH_MODE must be"),
        (&[("AZURE_CLIENT_SECRET", "")], "AZURE_CLIENT_SECRET is empty"),
        (&[("AZURE_CLIENT_ID", "")], "AZURE_CLIENT_ID is missing"),
        (&[("AZURE_TENANT_ID", "../other")], "AZURE_TENANT_ID may hold only"),
        (&[("AZURE_CLIENT_CERTIFICATE", "what?")], "AZURE_CLIENT_CERTIFICATE is neither"),
        (&[("AZURE_FEDERATED_TOKEN_FILE", "/f")], "AZURE_FEDERATED_TOKEN_FILE can be set only"),
        (&[("AZURE_ADDITIONAL_TENANTS", "a,b,c,d")], "AZURE_ADDITIONAL_TENANTS may name 3"),
        (&[("AZURE_ADDITIONAL_TENANTS", "a"), ("AUTH_MODE", "podidentity")], "AZURE_ADDITIONAL_TENANTS cannot"),
        (&[("AZURE_AUTHORITY_HOST", "https://entra.test")], "AZURE_AUTHORITY_HOST is allowed in a Secret only"),
    ];
    let host = Host::from_settings(&map(&[])).unwrap();
    for (pairs, expected) in cases {
        let outcome = outcome(pairs, Source::Secret { host: &host, may_choose_cloud: false });
        assert!(outcome.starts_with(expected), "{pairs:?}: {outcome}");
    }
}

#[test]
fn a_secret_sets_all_of_a_cloud_or_inherits_the_operators() {
    let host = Host::from_settings(&map(&[("AZURE_AUTHORITY_HOST", "https://login.chinacloudapi.cn")])).unwrap();
    let cloud_of = |pairs| {
        let source = Source::Secret { host: &host, may_choose_cloud: true };
        Credential::from_settings(&settings(pairs), source).map(|credential| credential.cloud)
    };
    let inherited = cloud_of(&[]).unwrap();
    assert_eq!(inherited.endpoint(), "https://management.chinacloudapi.cn");
    assert_eq!(inherited.federation_audience(), "api://AzureADTokenExchangeChina");

    let own = [
        ("AZURE_RESOURCE_MANAGER_ENDPOINT", "https://arm.test/"),
        ("AZURE_RESOURCE_MANAGER_AUDIENCE", "https://audience.test"),
        ("AZURE_AUTHORITY_HOST", "https://entra.test"),
    ];
    assert_eq!(cloud_of(&own).unwrap().endpoint(), "https://arm.test");
    assert!(cloud_of(&own[..2]).unwrap_err().to_string().starts_with("AZURE_AUTHORITY_HOST must be set together"));
}

#[test]
fn secrets_cross_the_network_only_over_tls() {
    let cases = [("http://127.0.0.1:1", true), ("http://arm.test", false), ("arm.test", false), ("https://a@b", false)];
    for (endpoint, is_accepted) in cases {
        assert_eq!(Cloud::new(endpoint, "audience", "https://entra.test").is_ok(), is_accepted, "{endpoint}");
    }
}

#[test]
fn a_cloud_is_read_from_a_file_and_a_missing_address_is_named() {
    let read = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        CloudFile::read(file.path().to_str().unwrap())
    };
    let (arm, audience, entra) = ("https://arm.example/", "https://core.example/", "https://login.example/");
    let whole = serde_json::json!({
        "ResourceManagerEndpoint": arm,
        "tokenAudience": audience,
        "activeDirectoryEndpoint": entra,
        "resourceManagerVMDNSSuffix": "cloudapp.example",
    });
    let file = read(&format!("\u{feff}{whole}\r\n")).unwrap();
    assert_eq!((file.cloud, &*file.address_domain), (Cloud::new(arm, audience, entra).unwrap(), "cloudapp.example"));
    let error = read(&whole.to_string().replace("tokenAudience", "audience")).unwrap_err().to_string();
    assert!(error.contains(CloudFile::VARIABLE) && error.ends_with("it has no tokenAudience"), "{error}");
}
