//! Finding a cluster as kubectl does.

use std::path::Path;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use crate::ApiServer;

/// Why no cluster can be reached. It holds the library's words as text, since those quote their own causes.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// There is no usable kubeconfig.
    #[error("cannot find a Kubernetes cluster: {0}")]
    NoCluster(String),
    /// The kubeconfig's certificates or its way to sign in cannot be used.
    #[error("cannot set up the Kubernetes client: {0}")]
    Unusable(String),
}

/// The cluster of a kubeconfig file and a context in it. Where either is not given, kubectl's default counts.
pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<ApiServer, ConnectError> {
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    let missing = |error: &dyn std::error::Error| ConnectError::NoCluster(error.to_string());
    let config = match kubeconfig.map(Kubeconfig::read_from).transpose().map_err(|error| missing(&error))? {
        Some(file) => Config::from_custom_kubeconfig(file, &options).await.map_err(|error| missing(&error))?,
        None if context.is_some() => Config::from_kubeconfig(&options).await.map_err(|error| missing(&error))?,
        None => Config::infer().await.map_err(|error| missing(&error))?,
    };
    Client::try_from(config).map(ApiServer::new).map_err(|error| ConnectError::Unusable(error.to_string()))
}
