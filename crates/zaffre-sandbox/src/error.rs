use std::io;
use std::process::ExitStatus;

/// Why the sandbox could not do something.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("cannot {action}")]
    Io { action: String, source: io::Error },
    #[error("{program} ended ({status}); its last output:\n{output}")]
    Ended { program: String, status: ExitStatus, output: String },
    #[error("{program} is not ready after {seconds} s; its last output:\n{output}")]
    NotReady { program: String, seconds: u64, output: String },
    #[error("cannot install etcd and kube-apiserver; put them in a folder and set KUBEBUILDER_ASSETS to it")]
    Install(#[source] Box<Error>),
    #[error("cannot install the database server; put {programs} on PATH")]
    InstallServer { programs: String, source: Box<Error> },
    #[error("micromamba is not on PATH")]
    NoMicromamba,
    #[error("cannot run a statement on {dialect}")]
    Statement { dialect: crate::Dialect, source: Box<dyn std::error::Error + Send + Sync> },
    #[error("neither XDG_CACHE_HOME nor HOME is set")]
    NoCacheFolder,
    #[error("micromamba is not on PATH, and the envtest release has no build for this system")]
    NoRelease,
    #[error("the installation lacks them")]
    Incomplete,
    #[error("cannot make an HTTP request")]
    Http(#[source] reqwest::Error),
    #[error("{url} does not have the pinned SHA-512 checksum")]
    Checksum { url: String },
    #[error("found no free port on 127.0.0.1")]
    NoPort,
    #[error("cannot build Cluster API's core; is Go installed?")]
    CoreBuild,
    #[error("cannot read the manifests of Cluster API's core")]
    CoreManifests(#[source] Box<zaffre_manifest::Error>),
    #[error("cannot create a server's keys")]
    Keys(#[source] rcgen::Error),
    #[error("cannot use the sandbox's kubeconfig")]
    Kubeconfig(#[source] kube::config::KubeconfigError),
    #[error("the API server serves no kind {kind} in {api_version}")]
    UnknownKind { api_version: String, kind: String },
    #[error("{name:?} is not a valid name")]
    BadName { name: String },
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("cannot talk to the API server")]
    Kubernetes(#[source] Box<kube::Error>),
}

impl Error {
    /// For `map_err`: says what was being done.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused { code: status.code, message: status.message },
            other => Self::Kubernetes(Box::new(other)),
        }
    }
}
