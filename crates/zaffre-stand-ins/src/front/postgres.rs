//! The front for PostgreSQL.
//!
//! A stock server has no provider of security labels. So the label is kept as the role's default `application_name`,
//! which an admin who is no superuser may set, which a rollback undoes, and which goes when the role does.

use std::io;
use std::sync::{Arc, LazyLock};

use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, ScramSha256};
use postgres_protocol::escape::escape_identifier;
use regex::{Captures, Regex};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite};
use tokio::net::TcpStream;
use uuid::Uuid;

use super::{Proxy, Shared, put, take, until_zero};
use crate::malformed;

const ASKS_FOR_TLS: [u8; 4] = 80_877_103_u32.to_be_bytes();
const ASKS_FOR_GSS: [u8; 4] = 80_877_104_u32.to_be_bytes();
const CANCELS: [u8; 4] = 80_877_102_u32.to_be_bytes();

const LABELS: &str = "(SELECT setrole AS objoid, 'pgaadauth'::text AS provider, substr(setting, 18) AS label \
    FROM pg_db_role_setting, unnest(setconfig) setting WHERE setting LIKE 'application_name=aadauth,%') labels";

async fn read_body(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await?.checked_sub(4).ok_or_else(malformed)?;
    take(from, length as usize).await
}

async fn read(from: &mut (impl AsyncRead + Unpin)) -> io::Result<(u8, Vec<u8>)> {
    Ok((from.read_u8().await?, read_body(from).await?))
}

/// The first messages of a connection have no tag.
async fn write(to: &mut (impl AsyncWrite + Unpin), tag: &[u8], body: &[u8]) -> io::Result<()> {
    put(to, &[tag, &u32::try_from(body.len() + 4).map_err(io::Error::other)?.to_be_bytes(), body]).await
}

pub(super) async fn serve(mut client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    // While the real server is down, the client is cut off before it has sent anything.
    let mut server = shared.dial().await?;
    let mut first = read_body(&mut client).await?;
    if first == ASKS_FOR_GSS {
        put(&mut client, &[b"N"]).await?;
        first = read_body(&mut client).await?;
    }
    if first.starts_with(&CANCELS) {
        return write(&mut server, b"", &first).await;
    } else if first != ASKS_FOR_TLS {
        return write(&mut client, b"E", b"SFATAL\0C28000\0Mthis server takes only connections with TLS\0\0").await;
    }
    write(&mut server, b"", &first).await?;
    put(&mut client, &[&[server.read_u8().await?]]).await?;
    let (mut client, mut server) = (shared.secure_client(client).await?, shared.secure_server(server).await?);

    let startup = read_body(&mut client).await?;
    if startup.starts_with(&CANCELS) {
        return write(&mut server, b"", &startup).await;
    }
    let (version, mut rest) = startup.split_at_checked(4).ok_or_else(malformed)?;
    let (mut user, mut others) = (String::new(), Vec::new());
    while rest.len() > 1 {
        let (name, after) = until_zero(rest)?;
        let (value, after) = until_zero(after)?;
        match name {
            b"user" => user = String::from_utf8_lossy(value).into_owned(),
            _ => others.extend([name, b"\0", value, b"\0"].concat()),
        }
        rest = after;
    }
    write(&mut client, b"R", &[0, 0, 0, 3]).await?;
    let proxy = shared.proxy_for(&user, &read(&mut client).await?.1);
    write(&mut server, b"", &[version, b"user\0", proxy.user.as_bytes(), b"\0", &others, b"\0"].concat()).await?;
    let (tag, verdict) = sign_in(&mut server, &proxy).await?;
    write(&mut client, &[tag], &verdict).await?;

    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (tokio::io::split(client), tokio::io::split(server));
    let requests = async {
        loop {
            let (tag, body) = read(&mut from_client).await?;
            let sql = str::from_utf8(&body).ok().filter(|_| tag == b'Q');
            let sql = sql.map(|sql| translate(sql, proxy.is_entra_admin.then_some(&shared.entra_password)));
            write(&mut to_server, &[tag], sql.as_ref().map_or(&body, |sql| sql.as_bytes())).await?;
        }
    };
    tokio::select! {
        result = requests => result,
        result = tokio::io::copy(&mut from_server, &mut to_client) => result.map(drop),
    }
}

/// Answers the server's challenges, and returns the message with which it accepts or refuses.
async fn sign_in(server: &mut (impl AsyncRead + AsyncWrite + Unpin), proxy: &Proxy) -> io::Result<(u8, Vec<u8>)> {
    let password = proxy.password.as_bytes();
    let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
    loop {
        let (tag, body) = read(server).await?;
        let answer = match (tag, &body[..]) {
            (b'R', [0, 0, 0, 3]) => [password, b"\0"].concat(),
            (b'R', &[0, 0, 0, 5, a, b, c, d]) => {
                (md5_hash(proxy.user.as_bytes(), password, [a, b, c, d]) + "\0").into()
            }
            (b'R', [0, 0, 0, 10, ..]) => {
                let length = u32::try_from(scram.message().len()).map_err(io::Error::other)?;
                [&b"SCRAM-SHA-256\0"[..], &length.to_be_bytes(), scram.message()].concat()
            }
            (b'R', [0, 0, 0, 11, challenge @ ..]) => scram.update(challenge).map(|()| scram.message().to_vec())?,
            // TLS has already proved who the server is.
            (b'R', [0, 0, 0, 12, ..]) => continue,
            _ => return Ok((tag, body)),
        };
        write(server, b"p", &answer).await?;
    }
}

/// With no password for Entra users, the statements that make one are left for the server to refuse.
fn translate(sql: &str, entra_password: Option<&str>) -> String {
    // Names and strings match too, so that nothing inside them is taken for a statement.
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let (name, text) = (r#""(?:[^"]|"")*""#, r"(?:\bE'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*')");
        let label = format!(r#"SECURITY\s+LABEL\s+FOR\s+"?pgaadauth"?\s+ON\s+ROLE\s+(?<role>{name}|\w+)\s+IS"#);
        let create =
            format!(r"SELECT\s+(?:\*\s+FROM\s+)?pgaadauth_create_principal\(\s*(?<new>{text})(?:\s*,\s*false){{2}}\)");
        Regex::new(&format!(r"(?is){label}|{create}|(?<labels>\bpg_shseclabel\b)|{name}|{text}")).expect("it is valid")
    });
    let part = |found: &Captures| match (entra_password, found.name("role"), found.name("new")) {
        (Some(password), Some(role), _) => {
            format!("ALTER ROLE {0} PASSWORD '{password}'; ALTER ROLE {0} SET application_name =", role.as_str())
        }
        (Some(password), _, Some(new)) => {
            // There is no directory to ask, so every name is taken to be in it.
            let name = unquote(new.as_str());
            let (role, id) = (escape_identifier(&name), Uuid::new_v5(&Uuid::nil(), name.as_bytes()));
            format!(
                "CREATE ROLE {role} LOGIN PASSWORD '{password}'; \
                 ALTER ROLE {role} SET application_name = 'aadauth,oid={id},type=service'"
            )
        }
        _ if found.name("labels").is_some() => LABELS.to_owned(),
        _ => found[0].to_owned(),
    };
    PARTS.replace_all(sql, part).into_owned()
}

fn unquote(literal: &str) -> String {
    let (prefix, text) = literal[..literal.len() - 1].split_once('\'').unwrap_or_default();
    let text = text.replace("''", "'");
    if prefix.is_empty() { text } else { text.replace(r"\\", r"\") }
}
