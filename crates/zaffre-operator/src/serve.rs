//! The health probes and the metrics endpoint.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs as _};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::get;
use axum_server::tls_rustls::RustlsConfig;
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec};
use k8s_openapi::api::authorization::v1::{NonResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::api::PostParams;
use kube::{Api, Client};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::task::JoinSet;

use crate::aside::{self, Aside};
use crate::metrics::Metrics;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const CERTIFICATE_RELOAD: Duration = Duration::from_mins(1);

/// Where to listen, written as Go programs take it: `host:port`, `:port` for every interface, or `0` for nowhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// The first that can be bound is used.
    candidates: Vec<SocketAddr>,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let candidates = match (text, text.strip_prefix(':').map(str::parse::<u16>)) {
            ("" | "0", _) => Vec::new(),
            (_, Some(Ok(port))) => vec![(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()],
            _ => text.to_socket_addrs().map_err(|error| format!("expected HOST:PORT, :PORT or 0 ({error})"))?.collect(),
        };
        Ok(Self { candidates })
    }
}

impl Address {
    fn listen(&self, what: &str) -> io::Result<Option<TcpListener>> {
        if self.candidates.is_empty() {
            return Ok(None);
        }
        let listener = TcpListener::bind(&self.candidates[..])?;
        listener.set_nonblocking(true)?;
        tracing::info!(address = %listener.local_addr()?, "serving {what}");
        Ok(Some(listener))
    }
}

/// How metrics are served.
#[derive(Clone, Debug, Default)]
pub struct MetricsOptions {
    /// Where to listen.
    pub address: Address,
    /// Whether to use HTTPS, and to admit only callers whom Kubernetes allows to get `/metrics`.
    pub is_secure: bool,
    /// The folder of `tls.crt` and `tls.key`; without it, the certificate is self-signed.
    pub certificate_folder: Option<PathBuf>,
    /// Whether HTTPS refuses TLS 1.2.
    pub is_tls_13_only: bool,
}

/// Running servers, which stop when this is dropped.
#[derive(Default)]
pub(crate) struct Servers(JoinSet<io::Result<()>>);

impl Servers {
    /// Serves `/healthz` and `/readyz`, from the thread aside.
    pub fn probes(
        &mut self,
        address: &Address,
        aside: &Aside,
        is_ready: impl Fn() -> bool + Clone + Send + Sync + 'static,
    ) -> io::Result<()> {
        let Some(listener) = address.listen("probes")? else { return Ok(()) };
        let answer = |is_well, fault| async move {
            if is_well { (StatusCode::OK, "ok") } else { (StatusCode::SERVICE_UNAVAILABLE, fault) }
        };
        let is_alive = aside::pulse();
        let routes = Router::new()
            .route("/healthz", get(move || answer(is_alive(), "stuck")))
            .route("/readyz", get(move || answer(is_ready(), "not ready")));
        let _aside = aside.runtime.enter();
        self.0.spawn(axum_server::from_tcp(listener)?.serve(routes.into_make_service()));
        Ok(())
    }

    /// Serves `/metrics`.
    pub fn metrics(&mut self, options: &MetricsOptions, metrics: Metrics, client: &Client) -> io::Result<()> {
        let Some(listener) = options.address.listen("metrics")? else { return Ok(()) };
        let reviewer = options.is_secure.then(|| client.clone());
        let scrape = move |headers: HeaderMap| async move {
            if let Some(client) = reviewer {
                admit(client, &headers).await?;
            }
            Ok::<_, StatusCode>(([(header::CONTENT_TYPE, OPEN_METRICS)], metrics.encode()))
        };
        let routes = Router::new().route("/metrics", get(scrape)).into_make_service();
        if options.is_secure {
            let tls = self.tls(options)?;
            self.0.spawn(axum_server::from_tcp_rustls(listener, tls)?.serve(routes));
        } else {
            self.0.spawn(axum_server::from_tcp(listener)?.serve(routes));
        }
        Ok(())
    }

    fn tls(&mut self, options: &MetricsOptions) -> io::Result<RustlsConfig> {
        let tls = RustlsConfig::from_config(tls_settings(options)?);
        let (renewed, options) = (tls.clone(), options.clone());
        self.0.spawn(async move {
            while options.certificate_folder.is_some() {
                tokio::time::sleep(CERTIFICATE_RELOAD).await;
                match tls_settings(&options) {
                    Ok(settings) => renewed.reload_from_config(settings),
                    Err(error) => tracing::warn!(%error, "keeping the old certificate for metrics"),
                }
            }
            Ok(())
        });
        Ok(tls)
    }
}

fn tls_settings(options: &MetricsOptions) -> io::Result<Arc<ServerConfig>> {
    let make = || -> Result<_, Box<dyn std::error::Error>> {
        let (chain, key) = if let Some(folder) = &options.certificate_folder {
            let chain = CertificateDer::pem_file_iter(folder.join("tls.crt"))?.collect::<Result<_, _>>()?;
            (chain, PrivateKeyDer::from_pem_file(folder.join("tls.key"))?)
        } else {
            let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
            (vec![own.cert.der().clone()], own.signing_key.into())
        };
        let versions = if options.is_tls_13_only { &[&rustls::version::TLS13] } else { rustls::DEFAULT_VERSIONS };
        let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let builder = builder.with_protocol_versions(versions)?.with_no_client_auth();
        let mut settings = builder.with_single_cert(chain, key)?;
        settings.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(settings))
    };
    let folder = options.certificate_folder.clone().unwrap_or_default();
    make().map_err(|error| io::Error::other(format!("cannot use tls.crt and tls.key in {}: {error}", folder.display())))
}

/// Asks Kubernetes who holds the bearer token, and whether they may get `/metrics`.
async fn admit(client: Client, headers: &HeaderMap) -> Result<(), StatusCode> {
    let unavailable = |error: kube::Error| {
        tracing::warn!(%error, "cannot review a request for metrics");
        StatusCode::INTERNAL_SERVER_ERROR
    };
    let (_, token) = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or(StatusCode::UNAUTHORIZED)?;

    let spec = TokenReviewSpec { token: token.to_owned().into(), audiences: None };
    let review = TokenReview { spec, ..TokenReview::default() };
    let review = Api::all(client.clone()).create(&PostParams::default(), &review).await.map_err(unavailable)?;
    let status = review.status.filter(|status| status.authenticated == Some(true));
    let user = status.and_then(|status| status.user).ok_or(StatusCode::UNAUTHORIZED)?;

    let spec = SubjectAccessReviewSpec {
        user: user.username,
        uid: user.uid,
        groups: user.groups,
        extra: user.extra,
        non_resource_attributes: Some(NonResourceAttributes {
            path: Some("/metrics".into()),
            verb: Some("get".into()),
        }),
        resource_attributes: None,
    };
    let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
    let review = Api::all(client).create(&PostParams::default(), &review).await.map_err(unavailable)?;
    if review.status.is_some_and(|status| status.allowed) { Ok(()) } else { Err(StatusCode::FORBIDDEN) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_written_as_in_go() {
        let cases: [(&str, &[&str]); 5] = [
            ("0", &[]),
            ("", &[]),
            (":8081", &["[::]:8081", "0.0.0.0:8081"]),
            ("127.0.0.1:80", &["127.0.0.1:80"]),
            ("[::1]:80", &["[::1]:80"]),
        ];
        for (text, expected) in cases {
            let address: Address = text.parse().unwrap();
            assert_eq!(address.candidates.iter().map(ToString::to_string).collect::<Vec<_>>(), expected, "{text}");
        }
        for text in ["8081", ":99999", "127.0.0.1"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
