//! The second fleet, which is shaped like a real estate: ten objects for each application, with exports and Secrets.

use anyhow::Result;
use serde_json::{Value, json};

use super::rig::Rig;
use super::unit;

pub const CRDS: &str = "--crd-pattern=resources.azure.com/*;storage.azure.com/*;keyvault.azure.com/*;\
    dbforpostgresql.azure.com/*;managedidentity.azure.com/*;authorization.azure.com/*;servicebus.azure.com/*";
const NAMESPACES: u32 = 50;
const SUBSCRIPTIONS: u32 = 10;

fn namespace(number: u32) -> String {
    format!("team{}", number % NAMESPACES)
}

/// Makes the namespaces, each with its credential and a password.
pub async fn prepare(rig: &Rig) -> Result<()> {
    for number in 0..NAMESPACES {
        let (name, subscription) =
            (namespace(number), format!("55555555-0000-0000-0000-{:012}", number % SUBSCRIPTIONS));
        rig.objects.ensure_namespace(&name).await?;
        let credential = rig.azure.credential(&name, &rig.azure.environment["AZURE_TENANT_ID"], &subscription);
        rig.apply_all([&credential, &unit::secret(&name, "password", &json!({"value": "Made-up-0123"}))]).await?;
    }
    Ok(())
}

pub fn application(number: u32) -> Vec<Value> {
    let name = format!("app{number}");
    let child = |api_version: &str, kind: &str, suffix: &str, mut spec: Value| {
        spec["owner"]["name"] = json!(name);
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": format!("{name}{suffix}")}, "spec": spec})
    };
    let top_level = |api_version: &str, kind: &str, mut spec: Value| {
        (spec["location"], spec["tags"]) =
            (json!("westeurope"), json!({"team": namespace(number), "application": name}));
        child(api_version, kind, "", spec)
    };
    let export = |of: &str, key: &str| json!({"name": format!("{name}-{of}"), "key": key});
    let identity = json!({"operatorSpec": {"configMaps": {"principalId": export("identity", "principal")}}});
    let account = json!({
        "kind": "StorageV2",
        "sku": {"name": "Standard_ZRS"},
        "allowBlobPublicAccess": false,
        "operatorSpec": {"secrets": {"key1": export("storage", "key"), "blobEndpoint": export("storage", "url")}},
    });
    let vault = json!({"properties": {
        "tenantId": "00000000-0000-0000-0000-000000000000",
        "sku": {"family": "A", "name": "standard"},
        "enableRbacAuthorization": true,
    }});
    let server = json!({
        "version": "16",
        "sku": {"name": "Standard_D2ds_v5", "tier": "GeneralPurpose"},
        "storage": {"storageSizeGB": 128},
        "administratorLogin": "boss",
        "administratorLoginPassword": {"name": "password", "key": "value"},
        "operatorSpec": {"secrets": {"fullyQualifiedDomainName": export("database", "host")}},
    });
    let assignment = json!({
        "owner": {"group": "storage.azure.com", "kind": "StorageAccount"},
        "principalIdFromConfig": export("identity", "principal"),
        "roleDefinitionReference": {"wellKnownName": "Reader"},
    });
    let (postgres, bus) = ("dbforpostgresql.azure.com/v1api20240801", "servicebus.azure.com/v1api20240101");
    let mut all = vec![
        unit::group(&name),
        top_level("managedidentity.azure.com/v1api20230131", "UserAssignedIdentity", identity),
        top_level("storage.azure.com/v1api20230101", "StorageAccount", account),
        top_level("keyvault.azure.com/v1api20230701", "Vault", vault),
        top_level(postgres, "FlexibleServer", server),
        child(postgres, "FlexibleServersDatabase", "", json!({"charset": "UTF8"})),
        top_level(bus, "Namespace", json!({"azureName": format!("{name}-messages"), "sku": {"name": "Standard"}})),
        child(bus, "NamespacesQueue", "-orders", json!({"maxDeliveryCount": 5})),
        child(bus, "NamespacesQueue", "-mail", json!({})),
        child("authorization.azure.com/v1api20220401", "RoleAssignment", "", assignment),
    ];
    for manifest in &mut all {
        manifest["metadata"]["namespace"] = namespace(number).into();
    }
    all
}
