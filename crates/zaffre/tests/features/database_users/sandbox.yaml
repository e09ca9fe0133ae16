# With the example `passwordless`, a user of each sort on each sort of server.
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata: {name: data}
spec: {location: westeurope}
---
apiVersion: v1
kind: Secret
metadata: {name: logins}
stringData: {admin: " Adm1n's-pass ", app: App-pass-1}
---
apiVersion: dbformysql.azure.com/v20231230
kind: FlexibleServer
metadata: {name: my}
spec:
  owner: {name: data}
  azureName: data-my
  location: westeurope
  administratorLogin: boss
  administratorLoginPassword: {name: logins, key: admin}
---
apiVersion: dbformysql.azure.com/v20231230
kind: FlexibleServersAdministrator
metadata: {name: my}
spec: {owner: {name: my}, administratorType: ActiveDirectory, login: operator}
---
apiVersion: dbformysql.azure.com/v1
kind: User
metadata: {name: my-local}
spec:
  owner: {name: my}
  databasePrivileges: {shop: [SELECT]}
  localUser:
    serverAdminUsername: boss
    serverAdminPassword: {name: logins, key: admin}
    password: {name: logins, key: app}
---
apiVersion: dbformysql.azure.com/v1
kind: User
metadata: {name: my-entra}
spec:
  owner: {name: my}
  databasePrivileges: {shop: [SELECT]}
  aadUser: {serverAdminUsername: operator, alias: short}
---
apiVersion: sql.azure.com/v1api20211101
kind: Server
metadata: {name: data-sql}
spec:
  owner: {name: data}
  location: westeurope
  administratorLogin: boss
  administratorLoginPassword: {name: logins, key: admin}
---
apiVersion: sql.azure.com/v1api20211101
kind: ServersDatabase
metadata: {name: shop}
spec: {owner: {name: data-sql}, location: westeurope}
---
apiVersion: sql.azure.com/v1
kind: User
metadata: {name: sql-local}
spec:
  owner: {name: shop}
  roles: [db_datareader]
  localUser:
    serverAdminUsername: boss
    serverAdminPassword: {name: logins, key: admin}
    password: {name: sql-local, key: password}
    generatePassword: {}
---
apiVersion: sql.azure.com/v1
kind: User
metadata: {name: sql-entra}
spec:
  owner: {name: shop}
  roles: [db_datareader]
  aadUser: {clientID: 12345678-0000-0000-0000-000000000001}
