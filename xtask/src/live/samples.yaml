# Families of resources. Families are tested side by side, and the members of one in their order.
#
# A sample must be free or cost cents for an hour, and must leave nothing behind when its group goes. That rules out
# vaults and Log Analytics workspaces, which are only soft-deleted.
#
# Placeholders: <group> (its ARM id), <location>, <unique> (16 hex digits), <guid>, and <principal>, which is the
# principal id of the family's identity.

- - type: Microsoft.Network/virtualNetworks
    name: sample
    body: {location: <location>, properties: {addressSpace: {addressPrefixes: [10.0.0.0/16]}}}
  - type: Microsoft.Network/virtualNetworks/subnets
    name: sample/sample
    body: {properties: {addressPrefix: 10.0.0.0/24}}
  - type: Microsoft.Network/networkInterfaces
    name: sample
    body:
      location: <location>
      properties:
        ipConfigurations:
          - name: sample
            properties: {subnet: {id: <group>/providers/Microsoft.Network/virtualNetworks/sample/subnets/sample}}
  - type: Microsoft.Network/privateDnsZones
    name: sample.internal
    body: {location: global, tags: {purpose: test}}
  - type: Microsoft.Network/privateDnsZones/A
    name: sample.internal/sample
    body: {properties: {ttl: 300, aRecords: [{ipv4Address: 10.0.0.100}], metadata: {purpose: test}}}
  - type: Microsoft.Network/privateDnsZones/virtualNetworkLinks
    name: sample.internal/sample
    body:
      location: global
      properties:
        registrationEnabled: false
        virtualNetwork: {id: <group>/providers/Microsoft.Network/virtualNetworks/sample}

- - type: Microsoft.Network/networkSecurityGroups
    name: sample
    body: {location: <location>, tags: {purpose: test}}
  - type: Microsoft.Network/networkSecurityGroups/securityRules
    name: sample/sample
    body:
      properties:
        access: Deny
        direction: Inbound
        priority: 100
        protocol: Tcp
        sourceAddressPrefix: "*"
        sourcePortRange: "*"
        destinationAddressPrefix: "*"
        destinationPortRange: "22"
  - type: Microsoft.Network/routeTables
    name: sample
    body: {location: <location>, tags: {purpose: test}}
  - type: Microsoft.Network/routeTables/routes
    name: sample/sample
    body: {properties: {addressPrefix: 192.0.2.0/24, nextHopType: None}}
  - type: Microsoft.Network/applicationSecurityGroups
    name: sample
    body: {location: <location>, tags: {purpose: test}}
  - type: Microsoft.Network/dnsZones
    name: z<unique>.example
    body: {location: global, tags: {purpose: test}}

- - type: Microsoft.Compute/availabilitySets
    name: sample
    body: {location: <location>, sku: {name: Aligned}, properties: {platformFaultDomainCount: 1}}
  - type: Microsoft.Compute/disks
    name: sample
    body: {location: <location>, sku: {name: Standard_LRS}, properties: {diskSizeGB: 4, creationData: {createOption: Empty}}}
  - type: Microsoft.Compute/snapshots
    name: sample
    body:
      location: <location>
      properties: {creationData: {createOption: Copy, sourceResourceId: <group>/providers/Microsoft.Compute/disks/sample}}

- - type: Microsoft.ManagedIdentity/userAssignedIdentities
    name: sample
    body: {location: <location>, tags: {purpose: test}}
  # The role is Reader, on the group alone.
  - type: Microsoft.Authorization/roleAssignments
    name: <guid>
    body:
      properties:
        principalId: <principal>
        principalType: ServicePrincipal
        roleDefinitionId: /providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7
  # A server with no database is free, and this one has no password.
  - type: Microsoft.Sql/servers
    name: z<unique>
    body:
      location: <location>
      properties:
        administrators:
          administratorType: ActiveDirectory
          azureADOnlyAuthentication: true
          login: sample
          principalType: Application
          sid: <principal>
  - type: Microsoft.Sql/servers/firewallRules
    name: z<unique>/sample
    body: {properties: {startIpAddress: 192.0.2.1, endIpAddress: 192.0.2.1}}

- - type: Microsoft.Storage/storageAccounts
    name: z<unique>
    body: {location: <location>, kind: StorageV2, sku: {name: Standard_LRS}}
  - type: Microsoft.Storage/storageAccounts/blobServices/containers
    name: z<unique>/default/sample
    body: {properties: {metadata: {purpose: test}}}
  - type: Microsoft.Insights/metricAlerts
    name: sample
    body:
      location: global
      properties:
        enabled: false
        severity: 4
        evaluationFrequency: PT1H
        windowSize: PT1H
        scopes: [<group>/providers/Microsoft.Storage/storageAccounts/z<unique>]
        criteria:
          odata.type: Microsoft.Azure.Monitor.SingleResourceMultipleMetricCriteria
          allOf:
            - criterionType: StaticThresholdCriterion
              name: sample
              metricName: Transactions
              operator: GreaterThan
              threshold: 1000
              timeAggregation: Total
  - type: Microsoft.Insights/actionGroups
    name: sample
    body: {location: global, properties: {enabled: false, groupShortName: sample}}
  - type: Microsoft.Insights/activityLogAlerts
    name: sample
    body:
      location: global
      properties:
        enabled: false
        scopes: [<group>]
        actions: {actionGroups: []}
        condition: {allOf: [{field: category, equals: Administrative}]}

- - type: Microsoft.ContainerRegistry/registries
    name: z<unique>
    body: {location: <location>, sku: {name: Basic}}
  - type: Microsoft.EventGrid/topics
    name: z<unique>-topic
    body: {location: <location>, tags: {purpose: test}}
  - type: Microsoft.EventGrid/domains
    name: z<unique>-domain
    body: {location: <location>, tags: {purpose: test}}

- - type: Microsoft.EventHub/namespaces
    name: z<unique>-hubs
    body: {location: <location>, sku: {name: Basic}}
  - type: Microsoft.ServiceBus/namespaces
    name: z<unique>-bus
    body: {location: <location>, sku: {name: Basic}}
  - type: Microsoft.ServiceBus/namespaces/queues
    name: z<unique>-bus/sample
    body: {properties: {maxDeliveryCount: 5}}
