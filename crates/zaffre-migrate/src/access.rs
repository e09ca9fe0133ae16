//! Signs in as the old operators do, to prove their credentials and to read Azure with them.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use zaffre_arm::{Arm, Credential, Host, HttpTransport, Session, SignInMethod};
use zaffre_model::Reason;
use zaffre_model::names::{record, setting};
use zaffre_operator::credentials::{self, Credentials};
use zaffre_pass::settings::{Settings, WORKLOAD_IDENTITY_MODE};
use zaffre_pass::sign_in::Choice;
use zaffre_plan::Input;

use super::api::Api;
use super::operators::{Operator, Product};
use super::report::Report;
use super::survey::Survey;
use super::{annotation, text};
use zaffre_command::sign_in;
use zaffre_files::Azure;

pub(super) const SETTINGS: &str = "aso-controller-settings";
/// Of the command's own variables, these say where Azure is and how to reach it, and not who signs in.
const SHARED: [&str; 3] =
    ["AZURE_AUTHORITY_HOST", "AZURE_RESOURCE_MANAGER_AUDIENCE", "AZURE_RESOURCE_MANAGER_ENDPOINT"];

/// One installation of an old operator.
pub(super) struct Installation {
    pub settings: Settings,
    credentials: Credentials,
    pub namespace: String,
    service_account: String,
}

pub(super) struct Access<'a> {
    api: &'a Api,
    survey: &'a Survey,
    installations: HashMap<[String; 2], Rc<Installation>>,
    /// By a credential's title and subscription; none for one that cannot sign in.
    signed_in: HashMap<[String; 2], Option<Rc<Azure>>>,
}

/// The content of a Secret or a ConfigMap.
pub(super) fn input_of(store: &Value) -> Input {
    let encoded = if store["kind"] == "Secret" { "data" } else { "binaryData" };
    let mut data = BTreeMap::new();
    for section in ["data", "binaryData"] {
        for (key, value) in store[section].as_object().into_iter().flatten() {
            let decoded = BASE64_STANDARD.decode(text(value)).ok().filter(|_| section == encoded);
            data.insert(key.clone(), decoded.unwrap_or_else(|| text(value).into()));
        }
    }
    Input { uid: text(&store["metadata"]["uid"]).to_owned(), data }
}

impl<'a> Access<'a> {
    pub fn new(api: &'a Api, survey: &'a Survey) -> Self {
        Self { api, survey, installations: HashMap::new(), signed_in: HashMap::new() }
    }

    /// That of the product which looks after the object.
    pub async fn installation(&mut self, product: Product, object: &Value) -> anyhow::Result<Rc<Installation>> {
        let [usual_namespace, usual_account] = match product {
            Product::Capz => ["capz-system", "capz-manager"],
            _ => ["azureserviceoperator-system", "azureserviceoperator-default"],
        };
        let claimed = annotation(object, record::OPERATOR_NAMESPACE).filter(|name| !name.is_empty());
        let mut operators = self.survey.operators.iter().filter(|operator| operator.product == product);
        let operator = operators.find(|operator| claimed.is_none_or(|namespace| namespace == operator.namespace()));
        let namespace = claimed.or(operator.map(Operator::namespace)).unwrap_or(usual_namespace);
        let account = operator.and_then(|operator| operator.pod()["serviceAccountName"].as_str());
        let key = [namespace, account.unwrap_or(usual_account)].map(str::to_owned);
        if !self.installations.contains_key(&key) {
            let mode = operator.and_then(|operator| operator.variable(WORKLOAD_IDENTITY_MODE));
            self.installations.insert(key.clone(), Rc::new(Installation::read(self.api, key.clone(), mode).await?));
        }
        Ok(self.installations[&key].clone())
    }

    /// None if the credential of this ASO object cannot sign in, which is then a blocker.
    pub async fn of_object(
        &mut self,
        object: &Value,
        subscription: Option<&str>,
        report: &mut Report,
    ) -> anyhow::Result<Option<Rc<Azure>>> {
        let installation = self.installation(Product::Aso, object).await?;
        let (title, session) = installation.credential_of(object).await;
        self.sign_in(&installation, [title, subscription.unwrap_or_default().to_owned()], session, report).await
    }

    /// Tries the credential of an ASO object whose resource need not be read, unless it has been tried or cannot be.
    pub async fn prove(&mut self, object: &Value, report: &mut Report) -> anyhow::Result<()> {
        let installation = self.installation(Product::Aso, object).await?;
        let (title, session) = installation.credential_of(object).await;
        if self.signed_in.keys().any(|[tried, _]| *tried == title) {
            return Ok(());
        }
        let can_be_tried = match &session {
            Ok(Some(session)) => installation.outside_its_pod(self.api, session.clone()).await?.is_some(),
            other => other.is_err(),
        };
        if can_be_tried {
            self.sign_in(&installation, [title, String::new()], session, report).await?;
        }
        Ok(())
    }

    /// None if the identity of this AzureCluster cannot sign in, which is then a blocker.
    pub async fn of_cluster(
        &mut self,
        cluster: &Value,
        subscription: &str,
        report: &mut Report,
    ) -> anyhow::Result<Option<Rc<Azure>>> {
        let installation = self.installation(Product::Capz, cluster).await?;
        let reference = &cluster["spec"]["identityRef"];
        let namespace = reference["namespace"].as_str().filter(|name| !name.is_empty());
        let (namespace, name) =
            (namespace.unwrap_or(text(&cluster["metadata"]["namespace"])), text(&reference["name"]));
        let is_it = |object: &&Value| {
            let metadata = &object["metadata"];
            object["kind"] == "AzureClusterIdentity" && metadata["namespace"] == namespace && metadata["name"] == name
        };
        let session = match self.survey.objects().map(|(_, object)| object).find(is_it) {
            Some(identity) => installation.credentials.of_cluster(cluster, identity, subscription).await.map(Some),
            None => Err("it does not exist".to_owned()),
        };
        let key = [format!("AzureClusterIdentity {namespace}/{name}"), subscription.to_owned()];
        self.sign_in(&installation, key, session, report).await
    }

    async fn sign_in(
        &mut self,
        installation: &Installation,
        key: [String; 2],
        session: Result<Option<Session>, String>,
        report: &mut Report,
    ) -> anyhow::Result<Option<Rc<Azure>>> {
        if let Some(known) = self.signed_in.get(&key) {
            return Ok(known.clone());
        }
        let [title, subscription] = &key;
        let session = match session {
            Ok(Some(session)) => Ok(installation.outside_its_pod(self.api, session).await?),
            other => other,
        };
        let mut own_login = || {
            report.notes.push(format!("{title} cannot be tried from here, so your own login reads its resources"));
            sign_in::session(Some(subscription.as_str()).filter(|id| !id.is_empty()))
                .map_err(|error| format!("{error:#}"))
        };
        let proven = match session.and_then(|session| session.map_or_else(&mut own_login, Ok)) {
            Ok(session) => session.sign_in().await.map(|()| session).map_err(|error| error.to_string()),
            Err(why) => Err(why),
        };
        let azure = proven.map_err(|why| report.blockers.push(format!("{title} cannot sign in: {why}"))).ok();
        Ok(self.signed_in.entry(key).or_insert(azure.map(|session| Rc::new(Azure::new(session)))).clone())
    }
}

impl Installation {
    async fn read(
        api: &Api,
        [namespace, service_account]: [String; 2],
        mode_in_pod: Option<&str>,
    ) -> anyhow::Result<Self> {
        let own = sign_in::environment();
        let mut variables = own.clone();
        variables.retain(|name, _| SHARED.contains(&name.as_str()) || name == "DEFAULT_RECONCILE_POLICY");
        // This is ASO's default, and not zaffre's.
        variables.insert(WORKLOAD_IDENTITY_MODE.to_owned(), "relaxed".to_owned());
        let secret = api.find_core(&namespace, "secrets", SETTINGS).await?.unwrap_or_default();
        for (name, bytes) in input_of(&secret).data.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            variables
                .insert(name, String::from_utf8(bytes).unwrap_or_else(|raw| BASE64_STANDARD.encode(raw.as_bytes())));
        }
        variables.extend(mode_in_pod.map(|mode| (WORKLOAD_IDENTITY_MODE.to_owned(), mode.to_owned())));
        let read = || -> anyhow::Result<_> {
            let settings = Settings::parse(&variables)?;
            let host = Host::from_settings(&variables)?;
            let options = credentials::Options {
                host,
                strict: false,
                relaxed_workload_identity: settings.relaxed_workload_identity,
                allow_multi_env: settings.allow_multi_env,
                cluster_account: None,
            };
            let arm = Arm::new(Arc::new(HttpTransport::from_settings(&own)?));
            Ok((settings, Credentials::new(arm, api.client().clone(), Credential::global(&variables)?, options)))
        };
        let (settings, credentials) =
            read().map_err(|error| error.context(format!("Secret {namespace}/{SETTINGS}")))?;
        Ok(Self { settings, credentials, namespace, service_account })
    }

    /// Whether this Secret signs in with the token of the operator's pod.
    pub async fn lends_its_token(&self, namespace: &str, secret: &str) -> bool {
        let choice = Choice { from: Some(secret), ..Choice::default() };
        let resolved = self.credentials.resolve(namespace, choice, |_| Some(String::new())).await;
        resolved.is_ok_and(|resolved| matches!(resolved.session.credential().method, SignInMethod::WorkloadIdentity(_)))
    }

    /// The title of an object's credential, and its session; none for a global one that only the pod has.
    async fn credential_of(&self, object: &Value) -> (String, Result<Option<Session>, String>) {
        let namespace = text(&object["metadata"]["namespace"]);
        let from = annotation(object, setting::CREDENTIAL_FROM).filter(|name| !name.is_empty());
        let choice = Choice { from, ..Choice::default() };
        let global = format!("The global credential in {}", self.namespace);
        let of_secret = format!("Secret {namespace}/{}", choice.secret());
        match self.credentials.resolve(namespace, choice, |_| Some(String::new())).await {
            Ok(resolved) => (if resolved.secret.is_some() { of_secret } else { global }, Ok(Some(resolved.session))),
            Err(problem) if from.is_none() && problem.reason == Reason::SecretNotFound => (global, Ok(None)),
            Err(problem) => (of_secret, Err(problem.message)),
        }
    }

    /// None if the session rests on something that only the operator's pod or its machine has.
    async fn outside_its_pod(&self, api: &Api, session: Session) -> anyhow::Result<Option<Session>> {
        let Self { credentials, namespace, service_account, .. } = self;
        Ok(match session.credential().method {
            SignInMethod::WorkloadIdentity(_) => (api.find_core(namespace, "serviceaccounts", service_account).await?)
                .map(|_| credentials.as_service_account(&session, namespace, service_account)),
            SignInMethod::ManagedIdentity(_)
            | SignInMethod::CredentialFile(_)
            | SignInMethod::CertificateFile { .. } => None,
            _ => Some(session),
        })
    }
}
