# The api-versions whose facts are kept besides those of the kinds and the typed kinds. Parent types are added by themselves.

# What a Cluster API cluster is made of.
- Microsoft.Compute/virtualMachines@2024-03-01
- Microsoft.Compute/virtualMachines/extensions@2024-03-01
- Microsoft.Compute/virtualMachineScaleSets@2024-03-01
- Microsoft.Compute/virtualMachineScaleSets/virtualMachines@2024-03-01
- Microsoft.Compute/virtualMachineScaleSets/extensions@2024-03-01
- Microsoft.Compute/availabilitySets@2024-03-01
- Microsoft.Compute/disks@2023-10-02
- Microsoft.Network/networkInterfaces@2023-05-01
- Microsoft.Network/loadBalancers@2023-05-01
- Microsoft.Network/loadBalancers/inboundNatRules@2023-05-01
- Microsoft.Network/publicIPAddresses@2023-05-01
- Microsoft.Network/routeTables@2023-05-01
- Microsoft.Network/networkSecurityGroups@2023-05-01
- Microsoft.Network/virtualNetworks@2023-05-01
- Microsoft.Network/virtualNetworks/subnets@2023-05-01
- Microsoft.Network/virtualNetworks/virtualNetworkPeerings@2023-05-01
- Microsoft.Network/privateDnsZones@2024-06-01
- Microsoft.Network/privateDnsZones/A@2024-06-01
- Microsoft.Network/privateDnsZones/AAAA@2024-06-01
- Microsoft.Network/privateDnsZones/virtualNetworkLinks@2024-06-01
- Microsoft.Authorization/roleAssignments@2022-04-01
- Microsoft.Resources/tags@2021-04-01
- Microsoft.ManagedIdentity/userAssignedIdentities@2024-11-30

# Well-known types that have no kind, at the api-versions that manifests most often name.
- Microsoft.Logic/workflows@2019-05-01
- Microsoft.Web/staticSites@2025-03-01
- Microsoft.Databricks/workspaces@2024-05-01
- Microsoft.Dashboard/grafana@2024-10-01
- Microsoft.RecoveryServices/vaults@2025-02-01
- Microsoft.Automation/automationAccounts@2024-10-23
- Microsoft.Authorization/policyAssignments@2025-03-01
- Microsoft.Authorization/locks@2020-05-01
- Microsoft.NetApp/netAppAccounts/capacityPools/volumes@2025-12-01
- Microsoft.Compute/galleries@2024-03-03
- Microsoft.Consumption/budgets@2024-08-01
- Microsoft.Relay/namespaces@2024-01-01
- Microsoft.Management/managementGroups@2023-04-01
- Microsoft.KeyVault/vaults/secrets@2023-07-01
