//! Traces, sent to a stand-in for an OTLP collector.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::*;

#[derive(Default)]
struct Collector {
    is_down: AtomicBool,
    /// The head and the body of each request.
    exports: Mutex<Vec<(String, Vec<u8>)>>,
}

impl Collector {
    async fn serve(self: Arc<Self>, listener: TcpListener) {
        loop {
            let mut stream = BufReader::new(listener.accept().await.unwrap().0);
            if self.is_down.load(Ordering::Relaxed) {
                continue;
            }
            let mut head = String::new();
            while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).await.unwrap();
            self.exports.lock().unwrap().push((head, body));
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").await.unwrap();
        }
    }
}

fn varint(bytes: &mut &[u8]) -> usize {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 0x80).unwrap()).unwrap();
    digits.iter().rev().fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f))
}

/// The contents of the protobuf fields that a path of field numbers leads to.
fn fields<'a>(mut message: &'a [u8], path: &[usize]) -> Vec<&'a [u8]> {
    let Some((wanted, rest)) = path.split_first() else { return vec![message] };
    let mut found = Vec::new();
    while !message.is_empty() {
        let tag = varint(&mut message);
        let length = match tag & 7 {
            0 => message.iter().position(|byte| *byte < 0x80).unwrap() + 1,
            1 => 8,
            2 => varint(&mut message),
            _ => 4,
        };
        let content = message.split_off(..length).unwrap();
        if tag >> 3 == *wanted {
            found.extend(fields(content, rest));
        }
    }
    found
}

fn text(message: &[u8], path: &[usize]) -> String {
    String::from_utf8(fields(message, path).concat()).unwrap()
}

/// Those that hold text.
fn attributes(message: &[u8], path: &[usize]) -> BTreeMap<String, String> {
    fields(message, path).into_iter().map(|pair| (text(pair, &[1]), text(pair, &[2, 1]))).collect()
}

const RESOURCE_ATTRIBUTES: [usize; 3] = [1, 1, 1];
const SPANS: [usize; 3] = [1, 2, 2];
const ID: [usize; 1] = [2];
const PARENT: [usize; 1] = [4];
const NAME: [usize; 1] = [5];
const ATTRIBUTES: [usize; 1] = [9];

#[tokio::test]
async fn a_pass_is_a_span_over_its_requests_and_a_collector_that_is_down_harms_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let collector = Arc::new(Collector { is_down: true.into(), ..Collector::default() });
    let _server = AbortOnDropHandle::new(tokio::spawn(collector.clone().serve(listener)));
    let world = World::setup()
        .setting("OTEL_EXPORTER_OTLP_ENDPOINT", &endpoint)
        .setting("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=blue")
        .setting("OTEL_BSP_SCHEDULE_DELAY", "50")
        .start()
        .await;
    world.apply_ready([&group("rg")]).await;
    world.eventually("the warning", async || world.log().contains("dropping spans").then_some(())).await;
    assert!(world.stop_operator().await.success());

    // Only the exit can send these.
    collector.is_down.store(false, Ordering::Relaxed);
    world.set("OTEL_BSP_SCHEDULE_DELAY", "3600000");
    world.start_operator().await;
    world.apply_ready([&vnet("net", "rg").with("/spec/tags/note", "of-the-body")]).await;
    assert!(world.stop_operator().await.success());

    let (heads, bodies): (Vec<_>, Vec<_>) = collector.exports.lock().unwrap().iter().cloned().unzip();
    assert!(heads[0].starts_with("POST /v1/traces ") && heads[0].contains("x-tenant: blue"), "{heads:?}");
    let sent = bodies.concat();
    assert_eq!(attributes(&sent, &RESOURCE_ATTRIBUTES)["service.name"], "zaffre");
    let spans = fields(&sent, &SPANS);
    let put = spans.iter().find(|span| text(span, &NAME) == "PUT Microsoft.Network/virtualNetworks").unwrap();
    assert!(attributes(put, &ATTRIBUTES)["url.path"].ends_with("/virtualNetworks/net"));
    let pass = spans.iter().find(|span| fields(span, &ID) == fields(put, &PARENT)).unwrap();
    let of_pass = attributes(pass, &ATTRIBUTES);
    assert_eq!((text(pass, &NAME).as_str(), of_pass["zaffre.name"].as_str()), ("pass VirtualNetwork", "net"));
    assert!(of_pass.contains_key("zaffre.result"), "{of_pass:?}");

    let (everything, environment) = (String::from_utf8_lossy(&sent), world.emulator.environment());
    for private in ["of-the-body", "api-version", "Bearer", &environment["AZURE_CLIENT_SECRET"]] {
        assert!(!everything.contains(private), "{private}");
    }
    assert!(!world.log().contains("zaffre.kind"), "spans stay out of the log");
}
