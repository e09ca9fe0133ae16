//! Where a stand-in listens, and whom it lets in.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

/// The side of a stand-in that its clients see.
#[derive(Clone)]
pub struct Door {
    /// The port on 127.0.0.1, or 0 for any that is free.
    pub port: u16,
    /// No client gets in without TLS.
    pub tls: Arc<ServerConfig>,
    /// Says whether a text is a valid token of Entra. A front asks it about passwords too.
    pub is_good_token: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

/// Dropping this closes the port and every connection.
pub(crate) struct Listening {
    pub address: SocketAddr,
    _task: AbortOnDropHandle<()>,
}

impl Door {
    /// A door on any free port, with a certificate and its key in PEM.
    pub fn new(
        certificate: &str,
        key: &str,
        is_good_token: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let chain = CertificateDer::pem_slice_iter(certificate.as_bytes()).collect::<Result<_, _>>();
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(io::Error::other)?;
        let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_single_cert(chain.map_err(io::Error::other)?, key)
            .map_err(io::Error::other)?;
        Ok(Self { port: 0, tls: tls.into(), is_good_token: Arc::new(is_good_token) })
    }
}

pub(crate) async fn listen<F>(port: u16, serve: impl Fn(TcpStream) -> F + Send + 'static) -> io::Result<Listening>
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let address = listener.local_addr()?;
    let task = tokio::spawn(async move {
        let mut connections = JoinSet::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // The process has run out of descriptors, and some must be closed first.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            while connections.try_join_next().is_some() {}
            connections.spawn(serve(stream));
        }
    });
    Ok(Listening { address, _task: AbortOnDropHandle::new(task) })
}
