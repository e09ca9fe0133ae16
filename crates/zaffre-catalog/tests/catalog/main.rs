//! Tests of the catalog through its public interface.

mod admission;
mod arm_facts;
mod cluster_api;
mod conformance;
mod crd;
mod kinds;
mod typed;
mod validate;
