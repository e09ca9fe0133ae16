//! AzureMachine: one virtual machine, with its interfaces, disks, role and extensions.

mod checks;
mod defaults;
mod extensions;
mod generated;
mod interfaces;
mod loopback;
mod network;
pub mod pool;
mod profile;
mod recipe;
mod role;
mod spec;
mod ssh_rule;
mod status;
mod subject;
mod teardown;
#[cfg(test)]
mod tests;
mod virtual_machine;

use serde_json::Value;
use zaffre_model::json::{items, text};

pub use self::checks::check_machine;
pub use self::defaults::machine_defaults;
pub use self::recipe::MachineRecipe;
pub use self::teardown::MachineTeardown;

/// The API version at which virtual machines are read and written.
pub const COMPUTE_VERSION: &str = "2024-03-01";
const NETWORK_VERSION: &str = "2023-05-01";

/// The objects of one machine, whole and as stored.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    /// Cluster API's Machine; null once it is gone.
    pub machine: &'a Value,
    /// The Machine's AzureMachine.
    pub azure_machine: &'a Value,
    /// The machine's bootstrap data; none while the Secret cannot be read.
    pub bootstrap: Option<Bootstrap<'a>>,
}

/// The content of a machine's bootstrap Secret.
#[derive(Clone, Copy)]
pub struct Bootstrap<'a> {
    /// What the machine runs when it first boots.
    pub value: &'a [u8],
    /// The Secret's UID.
    pub secret_uid: &'a str,
}

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// A body without its null fields, at any depth.
fn without_nulls(mut body: Value) -> Value {
    zaffre_plan::drop_nulls(&mut body);
    body
}
