//! Clusters that share a private DNS zone, with the real recipes of an AzureCluster.

mod cluster;
mod fleet;
mod last_deletion;
mod neighbours;
mod objects;
mod races;
mod settings;
mod stories;
mod world;
