# A cluster with a public API server, and workers in a MachineDeployment.
# include cluster.yaml
---
# include public-network.yaml
---
# include control-plane.yaml
---
# include machine-deployment.yaml
