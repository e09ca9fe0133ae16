//! The front for MySQL. An Entra user is an account with the attribute `aad_auth`, in place of that plugin.

use std::io;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite};
use tokio::net::TcpStream;

use super::{Shared, put, take, until_zero};
use crate::malformed;

const WITH_DATABASE: u32 = 1 << 3;
const TLS: u32 = 1 << 11;
/// Two sorts of compression, and attributes on queries, would each hide the text of a query.
const HIDDEN: u32 = 1 << 5 | 1 << 26 | 1 << 27;

const QUERY: u8 = 3;
const MORE: u8 = 1;
const SWITCH: u8 = 0xFE;
const ERROR: u8 = 0xFF;
/// Under `caching_sha2_password`, this asks for the password itself.
const ASKS_FOR_PASSWORD: [u8; 2] = [MORE, 4];
const CLEAR: &[u8] = b"mysql_clear_password";
const CACHING: &[u8] = b"caching_sha2_password";

/// One side of a connection, with the number that its next packet must have.
struct Peer<S>(S, u8);

impl<S: AsyncRead + Unpin> Peer<S> {
    async fn read(&mut self) -> io::Result<Vec<u8>> {
        let header = self.0.read_u32_le().await?;
        self.1 = header.to_le_bytes()[3].wrapping_add(1);
        take(&mut self.0, header as usize & 0xFF_FFFF).await
    }
}

impl<S: AsyncWrite + Unpin> Peer<S> {
    async fn write(&mut self, body: &[u8]) -> io::Result<()> {
        let number = self.1;
        self.1 = number.wrapping_add(1);
        put(&mut self.0, &[&body.len().to_le_bytes()[..3], &[number], body]).await
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Peer<S> {
    async fn ask(&mut self, body: &[u8]) -> io::Result<Vec<u8>> {
        self.write(body).await?;
        self.read().await
    }
}

pub(super) async fn serve(client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let (mut client, mut server) = (Peer(client, 0), Peer(shared.dial().await?, 0));
    let mut greeting = server.read().await?;
    if greeting.first() == Some(&ERROR) {
        return client.write(&greeting).await;
    }
    // The capabilities lie in two halves after the server's version.
    let after_version = until_zero(&greeting)?.0.len() + 1;
    for (at, hidden) in [13, 14, 18, 19].into_iter().zip(HIDDEN.to_le_bytes()) {
        *greeting.get_mut(after_version + at).ok_or_else(malformed)? &= !hidden;
    }
    let mut head = client.ask(&greeting).await?;
    let capabilities = u32::from_le_bytes(*head.first_chunk().ok_or_else(malformed)?) & !HIDDEN;
    if capabilities & TLS == 0 {
        let code = 3159_u16.to_le_bytes();
        return client
            .write(&[&[ERROR][..], &code, b"#HY000This server takes only connections with TLS"].concat())
            .await;
    }
    head[..4].copy_from_slice(&capabilities.to_le_bytes());
    server.write(&head).await?;
    let mut client = Peer(shared.secure_client(client.0).await?, client.1);
    let mut server = Peer(shared.secure_server(server.0).await?, server.1);

    let response = client.read().await?;
    let (user, rest) = until_zero(response.get(head.len()..).ok_or_else(malformed)?)?;
    let rest = match rest {
        [0xFC, low, high, rest @ ..] => rest.get(usize::from(u16::from_le_bytes([*low, *high]))..),
        [length, rest @ ..] => rest.get(usize::from(*length)..),
        [] => None,
    };
    let rest = rest.ok_or_else(malformed)?;
    let (database, rest) =
        rest.split_at(if capabilities & WITH_DATABASE == 0 { 0 } else { until_zero(rest)?.0.len() + 1 });
    let ((plugin, attributes), user) = (until_zero(rest)?, String::from_utf8_lossy(user));
    // The front cannot tell an Entra user by its name. Asked in the second way, any client gives a password or a token.
    let proof = if plugin == CLEAR || shared.admins.lock().contains_key(&*user) {
        client.ask(&[&[SWITCH], CLEAR, b"\0"].concat()).await?
    } else {
        let scramble = client.ask(&[&[SWITCH], CACHING, b"\0", &[b'0'; 20], b"\0"].concat()).await?;
        if scramble.len() < 2 { Vec::new() } else { client.ask(&ASKS_FOR_PASSWORD).await? }
    };
    let proxy = shared.proxy_for(&user, &proof);

    // A scramble that fits no password makes the server ask for the password itself, which TLS protects.
    let (scramble, password) = ([1; 32], [proxy.password.as_bytes(), b"\0"].concat());
    let response = [&head, proxy.user.as_bytes(), b"\0", &[32], &scramble, database, CACHING, b"\0", attributes];
    let mut verdict = server.ask(&response.concat()).await?;
    while let [sort @ (MORE | SWITCH), rest @ ..] = &verdict[..] {
        let is_asked = *sort == MORE || rest.starts_with(b"sha256_password");
        let length = if rest.starts_with(CACHING) { 32 } else { 20 };
        verdict = server.ask(if is_asked { &password } else { &scramble[..length] }).await?;
    }
    client.write(&verdict).await?;

    let ((from_client, mut to_client), (mut from_server, to_server)) =
        (tokio::io::split(client.0), tokio::io::split(server.0));
    let requests = async {
        let (mut from_client, mut to_server) = (Peer(from_client, 0), Peer(to_server, 0));
        loop {
            let body = from_client.read().await?;
            to_server.1 = from_client.1.wrapping_sub(1);
            let sql = body.strip_prefix(&[QUERY]).filter(|_| to_server.1 == 0).and_then(|it| str::from_utf8(it).ok());
            let sql = sql.and_then(|sql| translate(sql, proxy.is_entra_admin.then_some(&shared.entra_password)));
            to_server.write(&sql.map_or(body, |sql| [&[QUERY], sql.as_bytes()].concat())).await?;
        }
    };
    tokio::select! {
        result = requests => result,
        result = tokio::io::copy(&mut from_server, &mut to_client) => result.map(drop),
    }
}

/// With no password for Entra users, the statement that makes one is left for the server to refuse.
fn translate(sql: &str, entra_password: Option<&str>) -> Option<String> {
    static CREATE: LazyLock<Regex> = LazyLock::new(|| {
        let text = r"'(?:[^'\\]|\\.|'')*'";
        let form = format!(r"(?is)^\s*CREATE\s+AADUSER\s+(IF\s+NOT\s+EXISTS\s+)?({text})(?:\s+AS\s+({text}))?[\s;]*$");
        Regex::new(&form).expect("it is valid")
    });
    if let Some(rest) = sql.strip_prefix("SELECT plugin = 'aad_auth'") {
        return Some(format!("SELECT JSON_EXTRACT(User_attributes, '$.metadata.aad_auth') IS NOT NULL{rest}"));
    }
    let (password, found) = (entra_password?, CREATE.captures(sql)?);
    let (condition, name) = (found.get(1).map_or("", |it| it.as_str()), found.get(3).or(found.get(2))?.as_str());
    Some(format!(r#"CREATE USER {condition}{name}@'%' IDENTIFIED BY '{password}' ATTRIBUTE '{{"aad_auth": true}}'"#))
}
