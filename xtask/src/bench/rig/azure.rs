//! The emulator as a process of its own, so that an unoptimised driver does not set ARM's pace.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result};
use jiff::Timestamp;
use reqwest::{Certificate, Client, Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zaffre_sandbox::{Process, Supervisor};

use crate::bench::{Bench, unit};

pub struct Azure {
    /// What a client needs to reach it and sign in.
    pub environment: BTreeMap<String, String>,
    pub subscription: String,
    pub process: Process,
    client: Client,
    url: String,
    last_seen: u64,
}

#[derive(Deserialize)]
pub struct ArmRequest {
    pub sequence: u64,
    pub time: Timestamp,
    pub method: String,
    pub path: String,
    pub status: u16,
}

impl ArmRequest {
    pub fn is_write(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE")
    }
}

impl Azure {
    pub async fn start(supervisor: &Supervisor, bench: &Bench, throttle: bool) -> Result<Self> {
        let mut command = Command::new(&bench.emulator);
        command.env_clear().env("TMPDIR", supervisor.folder());
        command.args(["emulator", &format!("--operation-ms={}", u64::from(bench.operation) * 1000)]);
        command.arg(format!("--retry-after={}", bench.retry_after));
        let process = supervisor.spawn("emulator", command.args((!throttle).then_some("--no-throttle")))?;
        process.ready(|| async { process.log().contains("Serving ARM") }).await?;

        let log = process.log();
        let exports = log.lines().filter_map(|line| line.strip_prefix("export ")?.strip_suffix('\'')?.split_once("='"));
        let environment: BTreeMap<_, _> = exports.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let variable = |name| environment.get(name).cloned().with_context(|| format!("the emulator printed no {name}"));
        let authority = Certificate::from_pem(&std::fs::read(variable("SSL_CERT_FILE")?)?)?;
        Ok(Self {
            client: Client::builder().no_proxy().tls_certs_only([authority]).build()?,
            url: variable("AZURE_RESOURCE_MANAGER_ENDPOINT")?,
            subscription: variable("AZURE_SUBSCRIPTION_ID")?,
            environment,
            process,
            last_seen: 0,
        })
    }

    /// The requests that have arrived since the last call.
    pub async fn new_requests(&mut self) -> Result<Vec<ArmRequest>> {
        self.process.check()?;
        let requests: Vec<ArmRequest> = self.get(&format!("/requests?after={}", self.last_seen)).await?;
        self.last_seen = requests.last().map_or(self.last_seen, |request| request.sequence);
        Ok(requests)
    }

    pub async fn ids(&self) -> Result<Vec<String>> {
        self.get("/resources").await
    }

    /// `path` is the ARM id after the subscription.
    pub async fn resource(&self, path: &str) -> Result<Option<Value>> {
        let answer = self.at(Method::GET, path).send().await?;
        match answer.status() {
            StatusCode::NOT_FOUND => Ok(None),
            _ => Ok(Some(answer.error_for_status()?.json().await?)),
        }
    }

    /// Writes a resource as someone else, and says whether ARM's rules allowed it.
    pub async fn put_as_outsider(&self, path: &str, body: &Value) -> Result<bool> {
        Ok(self.at(Method::PUT, path).json(body).send().await?.status().is_success())
    }

    pub async fn add_principal(&self, client: &str, secret: &str) -> Result<()> {
        let principal = json!({"clientId": client, "secrets": [secret]});
        self.control(Method::POST, "/principals").json(&principal).send().await?.error_for_status()?;
        Ok(())
    }

    /// The Secret with which the objects of a namespace sign in to a subscription of a tenant.
    pub fn credential(&self, namespace: &str, tenant: &str, subscription: &str) -> Value {
        let values = json!({
            "AZURE_TENANT_ID": tenant,
            "AZURE_SUBSCRIPTION_ID": subscription,
            "AZURE_CLIENT_ID": self.environment["AZURE_CLIENT_ID"],
            "AZURE_CLIENT_SECRET": self.environment["AZURE_CLIENT_SECRET"],
        });
        unit::secret(namespace, "aso-credential", &values)
    }

    pub async fn inject(&self, fault: &Value) -> Result<()> {
        self.control(Method::POST, "/faults").json(fault).send().await?.error_for_status()?;
        Ok(())
    }

    /// Ends all faults, and says how many of them were spent.
    pub async fn clear_faults(&self) -> Result<usize> {
        let faults: BTreeMap<String, Value> = self.get("/faults").await?;
        self.control(Method::DELETE, "/faults").send().await?.error_for_status()?;
        Ok(faults.values().filter(|fault| fault["times"] == 0).count())
    }

    async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        Ok(self.control(Method::GET, route).send().await?.error_for_status()?.json().await?)
    }

    fn at(&self, method: Method, path: &str) -> RequestBuilder {
        self.control(method, &format!("/resources/subscriptions/{}{path}", self.subscription))
    }

    fn control(&self, method: Method, route: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/_emulator{route}", self.url))
    }
}
