//! Renders the Helm chart without Helm, so that the chart is the one description of an installation.

mod evaluation;
mod functions;
mod schema;
mod syntax;
mod values;

use anyhow::{Context as _, bail};
use serde_json::{Value, json};

use self::evaluation::Renderer;
pub use self::values::Values;

/// `chart` is a link to charts/zaffre, which `cargo package` follows.
macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../../chart/", $path)))),*] };
}

/// Objects are printed in this order, in which an account and its rights come before the pods.
const FILES: &[(&str, &str)] = embedded![
    "Chart.yaml",
    "values.yaml",
    "values.schema.json",
    "files/admission-policies.json",
    "files/alerts.yaml",
    "files/cluster-api-kinds.json",
    "files/dashboard.json",
    "files/kinds.json",
    "files/typed-kinds.json",
    "templates/_helpers.tpl",
    "templates/_kinds.tpl",
    "templates/refusals.yaml",
    "templates/accounts.yaml",
    "templates/rbac-cluster.yaml",
    "templates/rbac-objects.yaml",
    "templates/rbac-aggregated.yaml",
    "templates/network-policy.yaml",
    "templates/deployment.yaml",
    "templates/monitoring.yaml",
];

fn file(path: &str) -> anyhow::Result<&'static str> {
    let found = FILES.iter().find(|(name, _)| *name == path);
    found.map(|(_, text)| *text).with_context(|| format!("the chart has no file {path}"))
}

/// The objects that `helm template` gives.
pub fn render(namespace: &str, values: Values) -> anyhow::Result<Vec<Value>> {
    let values = values.over(serde_saphyr::from_str(file("values.yaml")?)?);
    let mistakes = schema::mistakes(&serde_json::from_str(file("values.schema.json")?)?, &values)?;
    if !mistakes.is_empty() {
        bail!("these values cannot be used:\n- {}", mistakes.join("\n- "));
    }
    let chart: Value = serde_saphyr::from_str(file("Chart.yaml")?)?;
    let root = json!({
        "Values": values,
        "Release": {"Namespace": namespace},
        "Chart": {"AppVersion": chart["appVersion"]},
    });
    let (mut renderer, mut objects) = (Renderer::default(), Vec::new());
    for (path, template) in FILES.iter().filter(|(path, _)| path.starts_with("templates/")) {
        let text = renderer.render(template, &root)?;
        objects.extend(zaffre_manifest::parse(path, &text)?.into_iter().map(|manifest| manifest.object));
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_template_is_embedded_and_the_chart_has_the_binarys_version() {
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/chart/templates")).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            assert!(name == "NOTES.txt" || file(&format!("templates/{name}")).is_ok(), "{name}");
        }
        let chart: Value = serde_saphyr::from_str(file("Chart.yaml").unwrap()).unwrap();
        assert_eq!(chart["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(chart["appVersion"], concat!("v", env!("CARGO_PKG_VERSION")));
    }
}
