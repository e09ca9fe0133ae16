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
    /// Its AzureMachine.
    pub azure_machine: &'a Value,
    /// None while the Secret cannot be read.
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

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// `body` without its null fields, at any depth.
fn without_nulls(body: Value) -> Value {
    match body {
        Value::Object(fields) => {
            let set = fields.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
