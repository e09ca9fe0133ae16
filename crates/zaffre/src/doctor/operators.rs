//! Whether zaffre's operator runs, is free to write, and has its objects to itself.

use zaffre_kube::ApiServer;
use zaffre_migrate::Api;
use zaffre_migrate::operators::{Operator, Product, is_held, running};
use zaffre_operator::Audit;
use zaffre_operator::brake::{Installation, Lever, LeverError};

use super::Check;
use super::check::some_of;

const OPERATOR: &str = "operator";
const FREEZE: &str = "freeze";
const RIVALS: &str = "other-operators";

pub(super) async fn examine(server: ApiServer, operator_namespace: Option<String>, audit: &Audit) -> Vec<Check> {
    let (client, api, mut checks) = (server.client().clone(), Api::new(server), Vec::new());
    let lever = Lever { client, operator_namespace, namespace: None };
    match lever.look().await {
        Ok(installations) => {
            for installation in &installations {
                let lease = of_lease(&api, &installation.namespace).await;
                checks.extend([lease.unwrap_or_else(|error| unreadable(OPERATOR, &error)), of_freezes(installation)]);
            }
        }
        Err(error @ LeverError::NoInstallation { .. }) => {
            checks.push(Check::failed(
                OPERATOR,
                error.to_string(),
                "Install the operator, or read why it does not start",
            ));
        }
        Err(error) => checks.push(unreadable(OPERATOR, &error.into())),
    }
    checks.push(of_rivals(&api, audit).await.unwrap_or_else(|error| unreadable(RIVALS, &error)));
    checks
}

fn unreadable(name: &'static str, error: &anyhow::Error) -> Check {
    Check::failed(name, format!("{error:#}"), "Use a login that may read that")
}

async fn of_lease(api: &Api, namespace: &str) -> anyhow::Result<Check> {
    let path = format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{}", Product::Zaffre.lease());
    let advice = format!("See `kubectl -n {namespace} get pods` and their logs");
    let Some(lease) = api.find(&path).await? else {
        let message = format!("There is no Lease in {namespace}: zaffre runs without leader election, or not at all");
        return Ok(Check::warning(OPERATOR, message, advice));
    };
    let field = |name: &str| lease["spec"][name].as_str().unwrap_or("an unknown time");
    Ok(if is_held(&lease["spec"]) {
        Check::ok(OPERATOR, format!("{} leads in {namespace}", field("holderIdentity")))
    } else {
        let message = format!("Nobody leads in {namespace}; the Lease was last renewed at {}", field("renewTime"));
        Check::failed(OPERATOR, message, advice)
    })
}

fn of_freezes(Installation { namespace: operator, freezes }: &Installation) -> Check {
    let (what, flag) = match (&freezes.global, freezes.namespaces.keys().next()) {
        (Some(note), _) => (format!("everything ({note})"), String::new()),
        (None, Some(first)) => (
            some_of(freezes.namespaces.iter().map(|(name, note)| format!("namespace {name} ({note})"))),
            format!(" --namespace {first}"),
        ),
        (None, None) => return Check::ok(FREEZE, format!("zaffre in {operator} has nothing frozen")),
    };
    let advice = format!("`zaffre thaw --operator-namespace {operator}{flag}` lets it write again");
    Check::failed(FREEZE, format!("zaffre in {operator} has frozen {what}"), advice)
}

async fn of_rivals(api: &Api, audit: &Audit) -> anyhow::Result<Check> {
    let (operators, mut signs, mut clashes) = (Operator::all(api).await?, Vec::new(), false);
    for product in [Product::Aso, Product::Capz] {
        let found = running(api, &operators, &[product]).await?;
        // CAPZ may rightly stay while zaffre serves only ASO's kinds, and the other way round.
        let shares_kinds = audit.own_kinds().any(|kind| kind.is_cluster_api() == (product == Product::Capz));
        clashes |= shares_kinds && !found.is_empty();
        signs.extend(found);
    }
    let signs = signs.join(". ");
    Ok(if signs.is_empty() {
        Check::ok(RIVALS, "Neither ASO nor CAPZ is running")
    } else if clashes {
        Check::failed(RIVALS, signs, "Two operators of one kind undo each other's work")
    } else {
        Check::warning(RIVALS, signs, "It may stay for as long as zaffre serves none of its kinds")
    })
}
