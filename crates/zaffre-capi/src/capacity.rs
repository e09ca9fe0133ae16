//! What a node made from an AzureMachineTemplate offers, which an autoscaler must know to scale from zero.

use serde_json::{Value, json};
use zaffre_model::{Facts, Problem, Query};

use crate::Context;
use crate::cluster::Layout;
use crate::skus::{self, Sku, Skus, unsupported_size};

/// The status of a template, from the sizes that its cluster's region offers.
pub struct Capacity<'a> {
    machine_spec: &'a Value,
    query: Query,
}

impl<'a> Capacity<'a> {
    /// For the `spec.template.spec` of a template in this cluster.
    pub fn new(context: Context<'_>, machine_spec: &'a Value) -> Result<Self, Problem> {
        let Layout { subscription, spec, .. } = Layout::new(context)?;
        Ok(Self { machine_spec, query: skus::query(&subscription, &spec.location) })
    }

    /// What to ask Azure.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// The fields `capacity` and `nodeInfo`.
    pub fn status(&self, facts: &Facts) -> Result<Value, Problem> {
        let name = self.machine_spec["vmSize"].as_str().unwrap_or_default();
        let size = Skus::of(facts, &self.query).and_then(|skus| skus.find("virtualMachines", name));
        let size = size.ok_or_else(|| unsupported_size(name, "is not offered in this region"))?;
        describe(size, self.machine_spec["osDisk"]["osType"] == "Windows")
            .ok_or_else(|| unsupported_size(name, "is listed without its vCPUs or its memory"))
    }
}

fn describe(size: Sku<'_>, is_windows: bool) -> Option<Value> {
    // A constrained size, such as Standard_E8-2s_v3, lists under vCPUs those of the size that it derives from.
    let cpus: u32 = size.capability("vCPUsAvailable").or(size.capability("vCPUs"))?.parse().ok()?;
    let gibibytes =
        size.capability("MemoryGB")?.parse().ok().filter(|amount: &f64| amount.is_normal() && *amount > 0.0)?;
    let memory =
        if gibibytes.fract() == 0.0 { format!("{gibibytes}Gi") } else { format!("{}Mi", (gibibytes * 1024.0).floor()) };
    let mut node = json!({ "operatingSystem": if is_windows { "windows" } else { "linux" } });
    match size.capability("CpuArchitectureType").map(str::to_lowercase).as_deref() {
        Some("x64") => node["architecture"] = "amd64".into(),
        Some("arm64") => node["architecture"] = "arm64".into(),
        _ => {}
    }
    Some(json!({ "capacity": { "cpu": cpus.to_string(), "memory": memory }, "nodeInfo": node }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(machine_spec: &Value, capabilities: &Value) -> Result<Value, Problem> {
        let azure_cluster = json!({ "metadata": { "name": "oak" }, "spec": { "location": "westus2" } });
        let context = Context::new(&Value::Null, &azure_cluster, "aaaaaaaa-0000-0000-0000-000000000000");
        let capacity = Capacity::new(context, machine_spec)?;
        let listed: Value = capabilities
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| json!({ "name": name, "value": value }))
            .collect();
        let list = json!([{ "resourceType": "virtualMachines", "name": "Standard_X", "capabilities": listed }]);
        let mut facts = Facts::default();
        facts.answers.insert(capacity.query().clone(), capacity.query().answer(Some(list)).into());
        capacity.status(&facts)
    }

    #[test]
    fn a_size_is_described_in_the_words_of_kubernetes() {
        let cases = [
            (
                "Linux",
                json!({ "vCPUs": "2", "MemoryGB": "8", "CpuArchitectureType": "x64" }),
                json!(["2", "8Gi", "amd64", "linux"]),
            ),
            (
                "",
                json!({ "vCPUs": "4", "MemoryGB": "3.5", "CpuArchitectureType": "Arm64" }),
                json!(["4", "3584Mi", "arm64", "linux"]),
            ),
            (
                "Windows",
                json!({ "vCPUs": "8", "vCPUsAvailable": "2", "MemoryGB": "64" }),
                json!(["2", "64Gi", null, "windows"]),
            ),
        ];
        for (system, capabilities, expected) in cases {
            let found =
                status(&json!({ "vmSize": "standard_x", "osDisk": { "osType": system } }), &capabilities).unwrap();
            let (capacity, node) = (&found["capacity"], &found["nodeInfo"]);
            assert_eq!(
                json!([capacity["cpu"], capacity["memory"], node["architecture"], node["operatingSystem"]]),
                expected
            );
        }
    }

    #[test]
    fn a_size_that_is_unknown_or_poorly_listed_is_a_problem() {
        for (name, memory, words) in [("Standard_Y", "8", "not offered"), ("Standard_X", "NaN", "without")] {
            let problem = status(&json!({ "vmSize": name }), &json!({ "vCPUs": "2", "MemoryGB": memory })).unwrap_err();
            assert!(problem.message.contains(name) && problem.message.contains(words), "{problem}");
        }
    }
}
