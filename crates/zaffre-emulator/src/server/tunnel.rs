//! Lets the emulator's port act as a proxy, for clients that insist on the public cloud's host names.
//!
//! A tunnel ends in the emulator itself: no connection is ever made to anywhere else.

use std::io;
use std::time::Duration;

use axum_server::accept::Accept;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// ARM and Entra in the public cloud.
pub(super) const PUBLIC_HOSTS: [&str; 2] = ["management.azure.com", "login.microsoftonline.com"];

/// The first byte of every TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;
const HEAD_LIMIT: usize = 8 * 1024;
/// The limit on a TLS handshake starts only after this acceptor.
const OPENING_LIMIT: Duration = Duration::from_secs(10);

/// Passes on a connection when TLS comes next on it: at once, or after a `CONNECT` has been answered.
#[derive(Clone, Copy, Debug)]
pub(super) struct TunnelAcceptor;

impl<S: Send + 'static> Accept<TcpStream, S> for TunnelAcceptor {
    type Stream = TcpStream;
    type Service = S;
    type Future = BoxFuture<'static, io::Result<(TcpStream, S)>>;

    fn accept(&self, mut stream: TcpStream, service: S) -> Self::Future {
        async move {
            stream.set_nodelay(true)?;
            tokio::time::timeout(OPENING_LIMIT, open(&mut stream)).await??;
            Ok((stream, service))
        }
        .boxed()
    }
}

async fn open(stream: &mut TcpStream) -> io::Result<()> {
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first == [TLS_HANDSHAKE] {
        return Ok(());
    }
    if asks_for_public_host(&read_head(stream).await?) {
        return stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await;
    }
    let reason = format!("Use https. As a proxy, the emulator takes only CONNECT to {}.\n", PUBLIC_HOSTS.join(" or "));
    let length = reason.len();
    let refusal = format!("HTTP/1.1 403 Forbidden\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{reason}");
    stream.write_all(refusal.as_bytes()).await?;
    Err(io::ErrorKind::PermissionDenied.into())
}

/// Reads byte by byte, since whatever follows the head belongs to TLS.
async fn read_head(stream: &mut TcpStream) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if head.len() == HEAD_LIMIT {
            return Err(io::ErrorKind::InvalidData.into());
        }
        head.push(stream.read_u8().await?);
    }
    Ok(String::from_utf8_lossy(&head).into_owned())
}

fn asks_for_public_host(head: &str) -> bool {
    let host = head.strip_prefix("CONNECT ").and_then(|rest| rest.split_once(":443 ")).map(|(host, _)| host);
    host.is_some_and(|host| PUBLIC_HOSTS.iter().any(|public| public.eq_ignore_ascii_case(host)))
}
