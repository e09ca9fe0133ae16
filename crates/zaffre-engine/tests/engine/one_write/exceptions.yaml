# The types whose generated body the emulator does not take through its life, by the reason.
The emulator checks, as Azure does, fields that the definition does not require, and a made-up value does not pass:
  - Microsoft.Authorization/locks
  - Microsoft.Authorization/roleAssignments
  - Microsoft.Network/networkSecurityGroups/securityRules
  - Microsoft.Network/privateDnsZones/virtualNetworkLinks
  - Microsoft.Network/privateEndpoints
  - Microsoft.Network/privateEndpoints/privateDnsZoneGroups
  - Microsoft.Network/virtualNetworks
  - Microsoft.Network/virtualNetworks/virtualNetworkPeerings
Only a scale set's capacity makes an instance:
  - Microsoft.Compute/virtualMachineScaleSets/virtualMachines
  - Microsoft.Compute/virtualMachineScaleSets/virtualMachines/diagnosticRunCommands
  - Microsoft.Compute/virtualMachineScaleSets/virtualMachines/extensions
  - Microsoft.Compute/virtualMachineScaleSets/virtualMachines/runCommands
A DELETE resets the setting, which stays:
  - Microsoft.Sql/servers/azureADOnlyAuthentications
  - Microsoft.Sql/servers/vulnerabilityAssessments
Azure refuses to delete it:
  - Microsoft.Network/privateDnsZones/SOA
