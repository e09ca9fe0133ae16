# A PostgreSQL database, and an identity that an application's pods sign in to it with. There is no password anywhere.
#
#   zaffre sandbox -f examples/passwordless.yaml
#
# On Azure, put in your tenant, the operator's own identity, and your cluster's OIDC issuer. The operator must be able to
# reach the server, through a firewall rule or a private network.
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  name: billing
spec:
  location: westeurope
---
apiVersion: dbforpostgresql.azure.com/v20250801
kind: FlexibleServer
metadata:
  name: billing-db
spec:
  owner:
    name: billing
  location: westeurope
  version: "17"
  sku:
    name: Standard_B1ms
    tier: Burstable
  storage:
    storageSizeGB: 32
  authConfig:
    activeDirectoryAuth: Enabled
    passwordAuth: Disabled
    tenantId: 00000000-0000-0000-0000-000000000000
---
# The operator administers the server, and signs in with a token of its own credential.
apiVersion: dbforpostgresql.azure.com/v20250801
kind: FlexibleServersAdministrator
metadata:
  name: billing-admin
spec:
  owner:
    name: billing-db
  # The object id and the name of the operator's identity.
  azureName: 00000000-0000-0000-0000-00000000000a
  principalName: zaffre
  principalType: ServicePrincipal
  tenantId: 00000000-0000-0000-0000-000000000000
---
apiVersion: dbforpostgresql.azure.com/v20250801
kind: FlexibleServersDatabase
metadata:
  name: invoices
spec:
  owner:
    name: billing-db
---
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata:
  name: billing-app
spec:
  owner:
    name: billing
  location: westeurope
  operatorSpec:
    configMaps:
      clientId:
        name: billing-app
        key: clientId
      principalId:
        name: billing-app
        key: principalId
---
# Pods that run as the service account `billing` may use the identity.
apiVersion: managedidentity.azure.com/v1api20230131
kind: FederatedIdentityCredential
metadata:
  name: billing-pods
spec:
  owner:
    name: billing-app
  issuer: https://oidc.example.com/
  subject: system:serviceaccount:default:billing
  audiences:
    - api://AzureADTokenExchange
---
apiVersion: dbforpostgresql.azure.com/v1
kind: User
metadata:
  name: billing-app
spec:
  owner:
    name: billing-db
  aadUser:
    serverAdminUsername: zaffre
    objectIDFromConfig:
      name: billing-app
      key: principalId
  databasePrivileges:
    invoices: [CONNECT]
  schemaPrivileges:
    invoices:
      public: [USAGE, CREATE]
