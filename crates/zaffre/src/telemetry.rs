//! The operator's logs, and its traces if a collector is named.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context as _, bail};
use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider as _;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use tracing::Level;
use tracing_subscriber::Layer as _;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;
use zaffre_arm::TRACES;

/// Sends the last spans when it is dropped, waiting five seconds at most.
pub struct Traces(SdkTracerProvider);

impl Traces {
    /// None unless the standard variables name a collector, which they must if traces are `required`.
    pub fn from_environment(required: bool) -> anyhow::Result<Option<Self>> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        if !is_asked_for(variable)? {
            if required {
                bail!("--enable-tracing needs OTEL_EXPORTER_OTLP_ENDPOINT, and no variable that turns traces off");
            }
            return Ok(None);
        }
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build();
        let exporter = exporter.context("the OTEL_EXPORTER_OTLP_ variables cannot be used")?;
        let mut resource =
            Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        let names_service =
            |all: String| all.split(',').any(|pair| pair.split('=').next().map(str::trim) == Some("service.name"));
        if variable("OTEL_SERVICE_NAME").is_none() && !variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(names_service) {
            resource = resource.with_service_name("zaffre");
        }
        let provider = SdkTracerProvider::builder()
            .with_resource(resource.build())
            .with_batch_exporter(Telling { exporter, is_failing: AtomicBool::new(false) });
        Ok(Some(Self(provider.build())))
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        if self.0.shutdown().is_err() {
            tracing::warn!("the last spans were not sent");
        }
    }
}

/// Refuses what the library would silently take for something else. No value is quoted, since a URL can hold a password.
fn is_asked_for(variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<bool> {
    let setting = |suffix: &str| {
        let names = ["OTEL_EXPORTER_OTLP_TRACES_", "OTEL_EXPORTER_OTLP_"].map(|prefix| format!("{prefix}{suffix}"));
        names.into_iter().find_map(|name| Some((variable(&name)?.to_ascii_lowercase(), name)))
    };
    let is_disabled = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let Some((endpoint, name)) = setting("ENDPOINT").filter(|_| !is_disabled) else { return Ok(false) };
    match variable("OTEL_TRACES_EXPORTER").map(|value| value.to_ascii_lowercase()).as_deref() {
        None | Some("otlp") => {}
        Some("none") => return Ok(false),
        Some(_) => bail!("OTEL_TRACES_EXPORTER must be otlp or none"),
    }
    let host = endpoint.strip_prefix("http://").or(endpoint.strip_prefix("https://")).unwrap_or_default();
    if host.is_empty() || host.starts_with(['/', ':']) || !host.chars().all(|own| own.is_ascii_graphic()) {
        bail!("{name} must be a URL such as http://collector:4318");
    }
    if let Some((_, name)) = setting("PROTOCOL").filter(|(protocol, _)| protocol != "http/protobuf") {
        bail!("{name} must be http/protobuf, which collectors take on port 4318");
    }
    if let Some((_, name)) = setting("COMPRESSION").filter(|(compression, _)| compression != "none") {
        bail!("{name} must be none");
    }
    if let Some((_, name)) = ["CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"].into_iter().find_map(setting) {
        bail!(
            "{name} is not supported; add a collector's CA to SSL_CERT_FILE, and sign in with OTEL_EXPORTER_OTLP_HEADERS"
        );
    }
    Ok(true)
}

/// Logs when an outage of the collector begins and ends, which the library keeps to itself.
#[derive(Debug)]
struct Telling {
    exporter: opentelemetry_otlp::SpanExporter,
    is_failing: AtomicBool,
}

impl SpanExporter for Telling {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let result = self.exporter.export(batch).await;
        match (&result, self.is_failing.swap(result.is_err(), Ordering::Relaxed)) {
            (Err(error), false) => tracing::warn!(%error, "dropping spans until the collector takes them"),
            (Ok(()), true) => tracing::info!("the collector takes spans again"),
            _ => {}
        }
        result
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

/// Logs go only to standard error, and spans only to the collector. Without one, no span is even made.
pub fn start(verbosity: u8, as_json: bool, traces: Option<&Traces>) {
    let level = match verbosity {
        0..=2 => Level::INFO,
        3 | 4 => Level::DEBUG,
        _ => Level::TRACE,
    };
    // Libraries stay silent at every level: kube, for one, warns with the whole body of an answer it cannot parse.
    let own = Targets::new().with_target("zaffre", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(false).with_target(false);
    let lines = if as_json { lines.json().flatten_event(true).with_span_list(false).boxed() } else { lines.boxed() };
    let Some(Traces(provider)) = traces else {
        return tracing_subscriber::registry().with(lines).with(own).init();
    };
    let spans = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("zaffre"))
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_filter(Targets::new().with_target(TRACES, Level::INFO));
    tracing_subscriber::registry().with(lines.with_filter(own)).with(spans).init();
    tracing::info!("sending traces");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traces_need_an_endpoint_and_settings_that_can_be_honoured() {
        let endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector:4318";
        let cases = [
            ("OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "", Ok(false)),
            (endpoint, "", Ok(true)),
            ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://collector/in", "OTEL_EXPORTER_OTLP_ENDPOINT=x", Ok(true)),
            (endpoint, "OTEL_SDK_DISABLED=TRUE", Ok(false)),
            (endpoint, "OTEL_TRACES_EXPORTER=none", Ok(false)),
            (endpoint, "OTEL_TRACES_EXPORTER=zipkin", Err("OTEL_TRACES_EXPORTER")),
            (endpoint, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=grpc", Err("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")),
            (endpoint, "OTEL_EXPORTER_OTLP_COMPRESSION=gzip", Err("OTEL_EXPORTER_OTLP_COMPRESSION")),
            (endpoint, "OTEL_EXPORTER_OTLP_CLIENT_KEY=tls.key", Err("OTEL_EXPORTER_OTLP_CLIENT_KEY")),
            ("OTEL_EXPORTER_OTLP_ENDPOINT=collector:4318", "", Err("OTEL_EXPORTER_OTLP_ENDPOINT")),
        ];
        for (one, other, expected) in cases {
            let variable = |name: &str| {
                [one, other].iter().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
            };
            let result = is_asked_for(variable).map_err(|error| error.to_string());
            let blamed = result.as_ref().copied().map_err(|message| message.split(' ').next().unwrap());
            assert_eq!(blamed, expected, "{one} {other}");
        }
    }
}
