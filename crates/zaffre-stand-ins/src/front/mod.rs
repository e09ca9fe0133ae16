//! Fronts that add Entra to a real PostgreSQL or MySQL.
//!
//! A front learns what the client gives as its password, and signs in to the real server in its place. An Entra user is
//! an ordinary user there, whose password only the front knows. So all that is known of users stays in the real server.

mod mysql;
mod postgres;

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use sha2::{Digest as _, Sha256};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, client, server};

use crate::Door;
use crate::door::{Listening, listen};

/// The real server, which must take TLS.
pub struct Behind {
    /// Where it listens.
    pub address: SocketAddr,
    /// A name or an IP address that its certificate has.
    pub name: String,
    /// The authority that has signed that certificate, in PEM.
    pub authority: String,
    /// The password of Entra users is made from this. A later front with the same secret lets the same users in.
    pub secret: String,
}

/// A front before one server. A good token lets its bearer in under the name of any Entra admin or Entra user.
pub struct Front {
    shared: Arc<Shared>,
    listening: Listening,
}

struct Shared {
    door: Door,
    address: SocketAddr,
    name: ServerName<'static>,
    connector: TlsConnector,
    /// It is in hex, and so needs no quoting.
    entra_password: String,
    admins: Mutex<BTreeMap<String, Proxy>>,
}

/// Who the front signs in as.
#[derive(Clone)]
struct Proxy {
    user: String,
    password: String,
    /// As in Azure, only an Entra admin can make Entra users.
    is_entra_admin: bool,
}

impl Front {
    /// Starts a front for PostgreSQL.
    pub async fn postgres(door: Door, behind: Behind) -> io::Result<Self> {
        Self::start(door, behind, postgres::serve).await
    }

    /// Starts a front for MySQL, whose accounts must use `caching_sha2_password`.
    pub async fn mysql(door: Door, behind: Behind) -> io::Result<Self> {
        Self::start(door, behind, mysql::serve).await
    }

    async fn start<F>(door: Door, behind: Behind, serve: fn(TcpStream, Arc<Shared>) -> F) -> io::Result<Self>
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(behind.authority.as_bytes()).flatten());
        let tls = ClientConfig::builder_with_provider(door.tls.crypto_provider().clone());
        let tls = tls.with_safe_default_protocol_versions().map_err(io::Error::other)?;
        let shared = Arc::new(Shared {
            door,
            address: behind.address,
            name: behind.name.try_into().map_err(io::Error::other)?,
            connector: Arc::new(tls.with_root_certificates(roots).with_no_client_auth()).into(),
            entra_password: hex::encode(Sha256::digest(&behind.secret)),
            admins: Mutex::default(),
        });
        let own = shared.clone();
        let listening = listen(shared.door.port, move |stream| serve(stream, own.clone())).await?;
        Ok(Self { shared, listening })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listening.address
    }

    /// Names an Entra admin, who acts in the real server as the given user.
    pub fn set_entra_admin(&self, name: &str, user: &str, password: &str) {
        let proxy = Proxy { user: user.to_owned(), password: password.to_owned(), is_entra_admin: true };
        self.shared.admins.lock().insert(name.to_owned(), proxy);
    }
}

impl Shared {
    fn proxy_for(&self, user: &str, proof: &[u8]) -> Proxy {
        let proof = String::from_utf8_lossy(proof.strip_suffix(&[0]).unwrap_or(proof));
        let plain = |password: &str| Proxy { user: user.into(), password: password.into(), is_entra_admin: false };
        if !(self.door.is_good_token)(&proof) {
            return plain(&proof);
        }
        self.admins.lock().get(user).cloned().unwrap_or_else(|| plain(&self.entra_password))
    }

    async fn dial(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    async fn secure_client(&self, client: TcpStream) -> io::Result<Box<server::TlsStream<TcpStream>>> {
        Box::pin(TlsAcceptor::from(self.door.tls.clone()).accept(client)).await.map(Box::new)
    }

    async fn secure_server(&self, server: TcpStream) -> io::Result<Box<client::TlsStream<TcpStream>>> {
        Box::pin(self.connector.connect(self.name.clone(), server)).await.map(Box::new)
    }
}

async fn take(from: &mut (impl AsyncRead + Unpin), length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let count = from.take(length as u64).read_to_end(&mut bytes).await?;
    if count == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

async fn put(to: &mut (impl AsyncWrite + Unpin), parts: &[&[u8]]) -> io::Result<()> {
    to.write_all(&parts.concat()).await?;
    to.flush().await
}

/// What stands before the first zero, and what follows it.
fn until_zero(bytes: &[u8]) -> io::Result<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == 0).ok_or_else(crate::malformed)?;
    Ok((&bytes[..at], &bytes[at + 1..]))
}
