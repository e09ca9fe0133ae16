//! A Kubernetes control plane with no nodes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::credentials::Credentials;
use crate::port::Port;
use crate::{Error, Objects, Process, Programs, Supervisor};

/// etcd has no password, so it listens on sockets in the private folder. It wants their names to look like addresses.
const ETCD_CLIENTS: &str = "unix://localhost:2379";
const ETCD_PEERS: &str = "unix://localhost:2380";

/// etcd and kube-apiserver on loopback, with RBAC and service-account tokens. All is gone when this is dropped.
pub struct Cluster {
    controllers: OnceLock<Process>,
    api_server: Process,
    etcd: Process,
    supervisor: Supervisor,
    port: Port,
    credentials: Credentials,
    kubeconfig: PathBuf,
    programs: Programs,
    flags: Vec<String>,
}

impl Cluster {
    /// Starts the servers and waits until they answer.
    pub async fn start(programs: Programs) -> Result<Self, Error> {
        Self::start_with_flags(programs, Vec::new()).await
    }

    /// The same, with more flags for kube-apiserver.
    pub async fn start_with_flags(programs: Programs, flags: Vec<String>) -> Result<Self, Error> {
        let supervisor = Supervisor::new()?;
        let port = Port::reserve()?;
        let credentials = Credentials::generate().map_err(Error::Keys)?;
        let kubeconfig =
            supervisor.write("kubeconfig", credentials.kubeconfig(port.address, &credentials.admin_token))?;

        let etcd = start_etcd(&supervisor, &programs.etcd)?;
        let socket = etcd_socket(&supervisor);
        etcd.ready(|| async { socket.exists() }).await?;
        let api_server = start_api_server(&supervisor, &programs.api_server, &credentials, &port, &flags)?;

        let controllers = OnceLock::new();
        let cluster =
            Self { controllers, api_server, etcd, supervisor, port, credentials, kubeconfig, programs, flags };
        cluster.wait_until_served().await?;
        Ok(cluster)
    }

    /// Kills kube-apiserver, starts it again with the same address and contents, and waits until it answers.
    pub async fn restart_api_server(&mut self) -> Result<(), Error> {
        self.api_server.kill();
        self.api_server =
            start_api_server(&self.supervisor, &self.programs.api_server, &self.credentials, &self.port, &self.flags)?;
        self.wait_until_served().await
    }

    async fn wait_until_served(&self) -> Result<(), Error> {
        let client = self.client().await?;
        // The default namespace is created a moment after the server calls itself ready.
        let is_ready = || async {
            self.etcd.status().is_some()
                || (answers(&client, "/readyz").await && answers(&client, "/api/v1/namespaces/default").await)
        };
        self.api_server.ready(is_ready).await?;
        self.check()
    }

    /// Starts the garbage collector and the namespace controller, and says whether their program is installed.
    ///
    /// Call this once the CRDs exist: the collector looks for new kinds only every 30 seconds.
    pub fn start_controllers(&self) -> Result<bool, Error> {
        let Some(program) = &self.programs.controller_manager else { return Ok(false) };
        if self.controllers.get().is_none() {
            let mut command = command_in(&self.supervisor, program);
            command.args([
                "--kubeconfig=kubeconfig",
                "--controllers=garbagecollector,namespace,serviceaccount",
                "--leader-elect=false",
                "--secure-port=0",
                // Emptying a namespace takes two requests for every kind.
                "--kube-api-qps=500",
                "--kube-api-burst=1000",
            ]);
            // Of two that start at once, the second is dropped, which kills it.
            let _ = self.controllers.set(self.supervisor.spawn("kube-controller-manager", &mut command)?);
        }
        Ok(true)
    }

    /// Whether the controllers have been started.
    pub fn has_controllers(&self) -> bool {
        self.controllers.get().is_some()
    }

    /// Fails if one of the servers has ended.
    pub fn check(&self) -> Result<(), Error> {
        self.servers().try_for_each(Process::check)
    }

    /// etcd, kube-apiserver and, once started, the controllers.
    pub fn servers(&self) -> impl Iterator<Item = &Process> {
        [&self.etcd, &self.api_server].into_iter().chain(self.controllers.get())
    }

    /// The kubeconfig of an administrator.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The text of a kubeconfig that signs in with another token, such as a service account's.
    pub fn kubeconfig_for(&self, token: &str) -> String {
        self.credentials.kubeconfig(self.port.address, token)
    }

    /// Where etcd listens.
    pub fn etcd_socket(&self) -> PathBuf {
        etcd_socket(&self.supervisor)
    }

    /// The kubectl that was found with the servers.
    pub fn kubectl(&self) -> Option<&Path> {
        self.programs.kubectl.as_deref()
    }

    /// Starts further programs that end with the cluster.
    pub fn supervisor(&self) -> &Supervisor {
        &self.supervisor
    }

    /// An administrator's access to the objects, tied to the current tokio runtime.
    pub async fn objects(&self) -> Result<Objects, Error> {
        self.client().await.map(Objects::new)
    }

    async fn client(&self) -> Result<kube::Client, Error> {
        let kubeconfig = Kubeconfig::read_from(&self.kubeconfig).map_err(Error::Kubeconfig)?;
        let options = KubeConfigOptions::default();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(Error::Kubeconfig)?;
        config.proxy_url = None;
        config.disable_compression = true;
        Ok(config.try_into()?)
    }
}

async fn answers(client: &kube::Client, path: &str) -> bool {
    let request = http::Request::get(path).body(Vec::new()).expect("the path is a constant");
    client.request_text(request).await.is_ok()
}

/// The environment is cleared because etcd takes settings from it, and all three would use a proxy.
fn command_in(supervisor: &Supervisor, program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().current_dir(supervisor.folder());
    command
}

fn etcd_socket(supervisor: &Supervisor) -> PathBuf {
    supervisor.folder().join(ETCD_CLIENTS.trim_start_matches("unix://"))
}

fn start_etcd(supervisor: &Supervisor, program: &Path) -> Result<Process, Error> {
    let mut command = command_in(supervisor, program);
    command.args([
        "--data-dir=etcd",
        &format!("--listen-client-urls={ETCD_CLIENTS}"),
        &format!("--advertise-client-urls={ETCD_CLIENTS}"),
        &format!("--listen-peer-urls={ETCD_PEERS}"),
        &format!("--initial-advertise-peer-urls={ETCD_PEERS}"),
        &format!("--initial-cluster=default={ETCD_PEERS}"),
    ]);
    // As a variable, unlike as a flag, this does no harm to a version that lacks it.
    command.env("ETCD_UNSAFE_NO_FSYNC", "true");
    if cfg!(target_arch = "aarch64") {
        command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    supervisor.spawn("etcd", &mut command)
}

fn start_api_server(
    supervisor: &Supervisor,
    program: &Path,
    credentials: &Credentials,
    port: &Port,
    flags: &[String],
) -> Result<Process, Error> {
    let mut command = command_in(supervisor, program);
    // With Go's default, collecting garbage is much of the server's work once it holds large CRDs.
    command.env("GOGC", "300").env("GOMEMLIMIT", "4GiB");
    let files = [
        ("tls-cert-file", credentials.certificate.clone()),
        ("tls-private-key-file", credentials.key.clone()),
        ("service-account-key-file", credentials.service_account_key.public_key_pem()),
        ("service-account-signing-key-file", credentials.service_account_key.serialize_pem()),
        ("token-auth-file", format!("{},admin,admin,system:masters\n", credentials.admin_token)),
    ];
    for (flag, contents) in files {
        command.arg(format!("--{flag}")).arg(supervisor.write(flag, contents)?);
    }
    command.args([
        &format!("--etcd-servers={ETCD_CLIENTS}"),
        &format!("--secure-port={}", port.address.port()),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        // An endpoint may not be a loopback address.
        "--endpoint-reconciler-type=none",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--disable-admission-plugins=ServiceAccount",
    ]);
    supervisor.spawn("kube-apiserver", command.args(flags))
}
