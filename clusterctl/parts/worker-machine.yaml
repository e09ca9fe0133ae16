vmSize: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
osDisk:
  osType: Linux
  diskSizeGB: 128
sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
