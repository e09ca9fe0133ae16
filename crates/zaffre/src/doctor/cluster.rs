//! Reaches the cluster, and runs the checks of its installation.

use std::time::Duration;

use anyhow::Context as _;
use zaffre_command::terminal::count;
use zaffre_files::Use;
use zaffre_kube::{ApiServer, Served};
use zaffre_operator::Audit;
use zaffre_pass::settings::parse_namespace;

use super::check::some_of;
use super::needs::{self, Need};
use super::{Check, crds, operators};
use crate::flags::Connection;

const CLUSTER: &str = "cluster";
/// kube would wait for minutes on a server that says nothing.
const FIRST_ANSWER: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(next_help_heading = "The cluster")]
pub struct ClusterOptions {
    /// Check no cluster, even if there is a kubeconfig
    #[arg(long, conflicts_with_all = ["kubeconfig", "context", "operator_namespace"])]
    no_cluster: bool,
    /// Check the installation in this namespace [default: every installation]
    #[arg(long, value_name = "NAMESPACE", value_parser = parse_namespace)]
    operator_namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

/// Also gives the providers that the cluster's objects need.
pub(super) async fn examine(options: &ClusterOptions, uses: &[Use]) -> (Vec<Check>, Vec<Need>) {
    let alone = |check| (vec![check], Vec::new());
    if options.no_cluster {
        return alone(Check::skipped(CLUSTER, "No cluster is checked, as --no-cluster asks"));
    }
    if !options.connection.names_a_cluster() {
        return alone(Check::skipped(CLUSTER, "There is no kubeconfig, so no cluster is checked"));
    }
    let (server, mut kinds, audit) = match reach(&options.connection).await {
        Ok(reached) => reached,
        Err(error) => {
            let advice = "Check --kubeconfig and --context, or leave the cluster out with --no-cluster";
            return alone(Check::failed(CLUSTER, format!("{error:#}"), advice));
        }
    };
    kinds.retain(|served| served.in_catalog().is_some_and(|kind| audit.own_kinds().any(|own| std::ptr::eq(own, kind))));
    let (of_objects, needs) = objects(&server, &kinds).await;
    let mut checks = vec![of_objects, crds::of_crds(&audit, uses), crds::of_policies(&audit)];
    checks.extend(operators::examine(server, options.operator_namespace.clone(), &audit).await);
    (checks, needs)
}

async fn reach(connection: &Connection) -> anyhow::Result<(ApiServer, Vec<Served>, Audit)> {
    let server = connection.server().await?;
    let kinds = tokio::time::timeout(FIRST_ANSWER, zaffre_kube::served_kinds(&server)).await;
    let kinds = kinds.ok().context("the API server does not answer")??;
    let audit = Audit::of(server.client()).await.context("cannot list CRDs")?;
    Ok((server, kinds, audit))
}

async fn objects(server: &ApiServer, kinds: &[Served]) -> (Check, Vec<Need>) {
    let (mut needs, mut total, mut unlisted) = (Vec::new(), 0, Vec::new());
    for (served, objects) in kinds.iter().zip(zaffre_kube::list_each(server, kinds, None, None).await) {
        match served.in_catalog().zip(objects.ok()) {
            Some((kind, objects)) => {
                total += objects.len();
                needs.extend(objects.into_iter().filter_map(|object| needs::of_object(kind, object)));
            }
            None => unlisted.push(&served.resource.kind),
        }
    }
    let check = if unlisted.is_empty() {
        Check::ok(CLUSTER, format!("It answers, and holds {} of zaffre's kinds", count(total, "object")))
    } else {
        let message = format!("Cannot list {}, so their providers are not checked", some_of(unlisted));
        Check::warning(CLUSTER, message, "Use a login that may list them in all namespaces")
    };
    (check, needs)
}
