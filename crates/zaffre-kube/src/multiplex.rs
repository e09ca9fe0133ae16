//! Clients for watches. The `kube` crate's client speaks only HTTP/1.1, with which each watch takes a connection.

use std::time::Duration;

use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt as _;
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};

/// An API server allows 100 streams on a connection by default, and a further watch would wait for ever.
const WATCHES_PER_CONNECTION: usize = 64;
/// A connection that has died silently is noticed after about twice this time.
const PING_PERIOD: Duration = Duration::from_secs(15);

/// Gives a client for each further watch, without end. Many of them share one HTTP/2 connection where that can be had.
pub fn watch_clients(config: Config, usual: Client) -> impl Iterator<Item = Client> {
    // Only the usual client knows the way through a proxy, or to a server under another name.
    let is_direct = config.proxy_url.is_none() && config.tls_server_name.is_none();
    let connections = std::iter::repeat_with(move || is_direct.then(|| multiplexed(&config).ok()).flatten());
    connections.flat_map(move |own| std::iter::repeat_n(own.unwrap_or_else(|| usual.clone()), WATCHES_PER_CONNECTION))
}

fn multiplexed(config: &Config) -> kube::Result<Client> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(config.connect_timeout);
    tcp.set_keepalive(Some(PING_PERIOD));
    let tls = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
    let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_keep_alive_interval(PING_PERIOD)
        .http2_keep_alive_timeout(PING_PERIOD)
        .build(tls.enable_all_versions().wrap_connector(tcp));
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(client);
    Ok(Client::new(service, &config.default_namespace))
}
