//! Serves a [`Cloud`] over TLS on loopback.

mod control;
mod keeper;
mod state_file;
mod tls;
mod tunnel;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum_server::Handle;
use axum_server::tls_rustls::RustlsAcceptor;
use bytes::Bytes;
use http::request::Parts;
use http::{Request, StatusCode};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tempfile::NamedTempFile;

use self::keeper::Keeper;
pub use self::state_file::StateError;
use self::state_file::StateFile;
use self::tls::Certificates;
use self::tunnel::TunnelAcceptor;
use crate::entra::Endpoint;
use crate::{CLIENT_ID, CLIENT_SECRET, Cloud, Delivery, IDENTITY_HEADER, SUBSCRIPTION_ID, Settings, TENANT_ID};

/// ARM's limit on a request's body.
const BODY_LIMIT: usize = 4 * 1024 * 1024;
/// How often something that waits for the cloud looks again.
const POLL: Duration = Duration::from_millis(20);

/// How to start an [`Emulator`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The port on 127.0.0.1; 0 takes the one in the state file, or else a free one.
    pub port: u16,
    /// How the cloud behaves at first.
    pub settings: Settings,
    /// A file that keeps the contents, the port and the certificates. It is saved before a request is answered.
    pub state: Option<PathBuf>,
}

/// Why an [`Emulator`] did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The port is taken or forbidden.
    #[error("cannot listen on {address}")]
    Listen {
        /// Where it tried.
        address: SocketAddr,
        /// The cause.
        source: io::Error,
    },
    /// The port of the last run is taken.
    #[error("cannot listen on {address}, where the state file's clients expect it; free the port, or give --port")]
    ListenAgain {
        /// Where it tried.
        address: SocketAddr,
        /// The cause.
        source: io::Error,
    },
    /// The state file was refused, and is as it was.
    #[error("cannot use {} as the state file", path.display())]
    State {
        /// The file, as it was named.
        path: PathBuf,
        /// The cause.
        source: StateError,
    },
    /// No certificate could be made.
    #[error("cannot make the emulator's certificates")]
    Certificates(#[source] rcgen::Error),
    /// TLS rejected the certificate.
    #[error("cannot set up TLS")]
    Tls(#[source] io::Error),
    /// The temporary folder cannot be written.
    #[error("cannot write the emulator's CA certificate to a temporary file")]
    CaFile(#[source] io::Error),
}

/// A running server. Dropping it stops the server and, unless it has a state file, removes its CA file.
#[derive(Debug)]
pub struct Emulator {
    cloud: Shared,
    url: String,
    ca_pem: String,
    ca_file: CaFile,
    server: Handle<SocketAddr>,
}

#[derive(Debug)]
enum CaFile {
    Temporary(NamedTempFile),
    Kept(PathBuf),
}

impl CaFile {
    fn temporary(pem: &str) -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix("zaffre-emulator-").suffix(".pem").tempfile()?;
        std::fs::write(&file, pem)?;
        Ok(Self::Temporary(file))
    }
}

#[derive(Clone, Debug)]
struct Shared {
    cloud: Arc<Mutex<Cloud>>,
    keeper: Option<Arc<Keeper>>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Cloud> {
        // A test that fails an assertion while it holds the lock leaves the cloud as it was.
        let mut cloud = self.cloud.lock();
        cloud.advance(Timestamp::now());
        cloud
    }

    async fn wait_until(&self, condition: impl Fn(&Cloud) -> bool) {
        while !condition(&self.lock()) {
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Emulator {
    /// Starts serving on the current Tokio runtime.
    pub async fn start(options: Options) -> Result<Self, StartError> {
        let Options { port, settings, state } = options;
        let refused = |source| StartError::State { path: state.clone().unwrap_or_default(), source };
        let file = state.as_deref().map(StateFile::open).transpose().map_err(refused)?;
        let saved = file.as_ref().map_or(Ok(None), StateFile::read).map_err(refused)?;

        let mut cloud = Cloud::new(settings);
        let (certificates, config, saved_port) = if let Some(saved) = saved {
            let config = saved.tls.config().await.map_err(|_| refused(StateError::Certificates))?;
            cloud.restore(saved.cloud);
            (saved.tls, config, Some(saved.port))
        } else {
            let certificates = Certificates::issue().map_err(StartError::Certificates)?;
            let config = certificates.config().await.map_err(StartError::Tls)?;
            (certificates, config, None)
        };

        let saved_port = saved_port.filter(|_| port == 0);
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, saved_port.unwrap_or(port)));
        let listen = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, axum_server::from_tcp(listener)?))
        };
        let (bound, listening) = listen().map_err(|source| match saved_port {
            Some(_) => StartError::ListenAgain { address, source },
            None => StartError::Listen { address, source },
        })?;

        let ca_pem = certificates.ca.clone();
        let mut cloud = Shared { cloud: Arc::new(Mutex::new(cloud)), keeper: None };
        let ca_file = if let Some(file) = file {
            let ca_file = file.publish_ca(&ca_pem).map_err(|error| refused(error.into()))?;
            let keeper = Keeper::new(file, bound.port(), certificates);
            keeper.save(&cloud).map_err(|error| refused(error.into()))?;
            cloud.keeper = Some(Arc::new(keeper));
            CaFile::Kept(ca_file)
        } else {
            CaFile::temporary(&ca_pem).map_err(StartError::CaFile)?
        };

        let routes = axum::Router::new()
            .nest("/_emulator", control::routes().layer(from_fn_with_state(cloud.clone(), keeper::keep_after)))
            .fallback(azure)
            .layer(DefaultBodyLimit::max(BODY_LIMIT))
            .with_state(cloud.clone());
        let server = Handle::new();
        let serving = listening.acceptor(RustlsAcceptor::new(config).acceptor(TunnelAcceptor)).handle(server.clone());
        tokio::spawn(async move {
            if let Err(error) = serving.serve(routes.into_make_service()).await {
                tracing::error!(%error, "the emulator stopped serving");
            }
        });
        Ok(Self { cloud, url: format!("https://{bound}"), ca_pem, ca_file, server })
    }

    /// The origin of ARM, Entra and the control routes, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The certificate that a client must trust.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// A file that holds [`ca_pem`](Self::ca_pem).
    pub fn ca_file(&self) -> &Path {
        match &self.ca_file {
            CaFile::Temporary(file) => file.path(),
            CaFile::Kept(path) => path,
        }
    }

    /// The variables that point a client here, as the default service principal.
    pub fn environment(&self) -> BTreeMap<&'static str, String> {
        BTreeMap::from([
            ("AZURE_AUTHORITY_HOST", self.url.clone()),
            ("AZURE_CLIENT_ID", CLIENT_ID.to_owned()),
            ("AZURE_CLIENT_SECRET", CLIENT_SECRET.to_owned()),
            ("AZURE_RESOURCE_MANAGER_AUDIENCE", "https://management.core.windows.net/".to_owned()),
            ("AZURE_RESOURCE_MANAGER_ENDPOINT", self.url.clone()),
            ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION_ID.to_owned()),
            ("AZURE_TENANT_ID", TENANT_ID.to_owned()),
            // Not `HTTPS_PROXY` itself, which would cut every other program in the shell off from the network.
            ("EMULATOR_PROXY", self.url.replacen("https", "http", 1)),
            ("IDENTITY_ENDPOINT", format!("{}{}", self.url, Endpoint::MANAGED_IDENTITY_PATH)),
            ("IDENTITY_HEADER", IDENTITY_HEADER.to_owned()),
            ("NO_PROXY", "127.0.0.1,localhost".to_owned()),
            // Python's `requests`, and so Azure's SDK, does not read `SSL_CERT_FILE`.
            ("REQUESTS_CA_BUNDLE", self.ca_file().display().to_string()),
            ("SSL_CERT_FILE", self.ca_file().display().to_string()),
        ])
    }

    /// The cloud as it is now. No request is served while the guard lives, so drop it before the next call or `await`.
    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.cloud.lock()
    }

    /// Returns once the condition holds. The caller sets the deadline.
    pub async fn wait_until(&self, condition: impl Fn(&Cloud) -> bool) {
        self.cloud.wait_until(condition).await;
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        self.server.shutdown();
        if let Some(keeper) = &self.cloud.keeper {
            keeper.release();
        }
    }
}

async fn azure(State(cloud): State<Shared>, parts: Parts, body: Bytes) -> Response {
    let (method, uri) = (parts.method.clone(), parts.uri.clone());
    let reply = cloud.lock().handle(Request::from_parts(parts, body), Timestamp::now());
    tracing::debug!(%method, path = uri.path(), status = reply.response.status().as_u16(), "emulated");
    if let Some(failure) = cloud.keep(&method).await {
        return failure;
    }
    match reply.delivery {
        Delivery::After(Duration::ZERO) => {}
        Delivery::After(delay) => tokio::time::sleep(delay).await,
        Delivery::Held(fault) => cloud.wait_until(|cloud| !cloud.faults().contains_key(&fault)).await,
        Delivery::Lost => {
            // A body that fails is how a handler breaks its connection.
            let broken = futures::stream::iter([Err::<Bytes, _>(io::Error::from(io::ErrorKind::ConnectionReset))]);
            return (StatusCode::BAD_GATEWAY, Body::from_stream(broken)).into_response();
        }
    }
    reply.response.map(Body::from)
}
