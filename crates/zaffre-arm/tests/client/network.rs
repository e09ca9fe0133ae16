//! The real transport, against the emulator and other servers on loopback.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use zaffre_arm::{Arm, ArmError, Credential, HttpTransport, Method, Priority, Request, Response, Session};
use zaffre_emulator::{Emulator, Options, Principal, Proof, SUBSCRIPTION_ID, Settings, TENANT_ID};

use crate::certificates::RSA;
use crate::script::{azure_error, map};

const CLIENT: &str = "33333333-3333-3333-3333-333333333333";
const OTHER_TENANT: &str = "44444444-4444-4444-4444-444444444444";

async fn emulator() -> Emulator {
    Emulator::start(Options { settings: Settings::instant(), ..Options::default() }).await.unwrap()
}

fn session(emulator: &Emulator, changes: &[(&str, &str)]) -> Session {
    let mut environment: BTreeMap<_, _> =
        emulator.environment().into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    environment.remove("NO_PROXY");
    environment.extend(map(changes));
    let transport = HttpTransport::from_settings(&environment).unwrap();
    Arm::new(Arc::new(transport)).session(Credential::global(&environment).unwrap().unwrap())
}

async fn create_group(session: &Session) -> Result<Response, ArmError> {
    let put = Request::new(Method::PUT, format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/group"), "2020-06-01");
    session.send(Request { body: Some(json!({ "location": "westus" })), ..put }, Priority::Change, None).await
}

/// A server that notes the head of each request and leaves the connection to `serve`.
async fn server<F>(
    serve: impl Fn(String, BufReader<TcpStream>) -> F + Send + 'static,
) -> (String, Arc<Mutex<Vec<String>>>)
where
    F: Future<Output = std::io::Result<()>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, heads) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let log = heads.clone();
    tokio::spawn(async move {
        loop {
            let (mut stream, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            log.lock().unwrap().push(head.clone());
            tokio::spawn(serve(head, stream));
        }
    });
    (url, heads)
}

async fn tunnel(head: String, mut client: BufReader<TcpStream>) -> std::io::Result<()> {
    let mut upstream = TcpStream::connect(head.split(' ').nth(1).unwrap()).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut upstream).await.map(drop)
}

/// What a GET gives if ARM is a server that answers with these bytes, and the head that it received.
async fn answered_with(bytes: Vec<u8>) -> (ArmError, Vec<String>) {
    let (url, heads) = server(move |_, mut stream| {
        let bytes = bytes.clone();
        async move { stream.write_all(&bytes).await }
    })
    .await;
    let emulator = emulator().await;
    let session =
        session(&emulator, &[("AZURE_RESOURCE_MANAGER_ENDPOINT", &url), ("AZURE_USER_AGENT_SUFFIX", "team/1")]);
    let error = session.send(Request::new(Method::GET, "/signed", "1"), Priority::Change, None).await.unwrap_err();
    (error, heads.lock().unwrap().clone())
}

#[tokio::test]
async fn every_method_signs_in_over_tls() {
    let emulator = emulator().await;
    let principal = Principal::new(CLIENT).with_secret("s").with_certificate(&RSA.pem()).with_subject("pod").managed();
    emulator.cloud().register(principal);
    let folder = tempfile::tempdir().unwrap();
    let file = |name, content: String| {
        std::fs::write(folder.path().join(name), content).unwrap();
        folder.path().join(name).display().to_string()
    };
    let token =
        [json!({}), json!({ "sub": "pod" }), json!("")].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let identity = json!({
        "client_id": CLIENT,
        "tenant_id": TENANT_ID,
        "authentication_endpoint": emulator.url(),
        "client_secret": BASE64_STANDARD.encode(RSA.pem()),
    });
    let cases = [
        ("AZURE_CLIENT_SECRET", "s".to_owned(), Proof::Secret),
        ("AZURE_CLIENT_CERTIFICATE", RSA.pem(), Proof::Certificate),
        ("AZURE_CLIENT_CERTIFICATE", BASE64_STANDARD.encode(RSA.pkcs12("")), Proof::Certificate),
        ("AZURE_FEDERATED_TOKEN_FILE", file("token", token.join(".")), Proof::Federated { subject: "pod".into() }),
        ("AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS", file("identity", identity.to_string()), Proof::Certificate),
        ("AUTH_MODE", "podidentity".to_owned(), Proof::ManagedIdentity),
    ];
    for (key, value, proof) in cases {
        let session = session(&emulator, &[("AZURE_CLIENT_ID", CLIENT), ("AZURE_CLIENT_SECRET", ""), (key, &value)]);
        create_group(&session).await.unwrap_or_else(|error| panic!("{key}: {error}"));
        let cloud = emulator.cloud();
        assert_eq!(cloud.sign_ins().last().unwrap().proof, proof, "{key}");
        assert_eq!(cloud.requests().last().unwrap().principal.as_deref(), Some(CLIENT), "{key}");
    }
}

#[tokio::test]
async fn arm_accepts_the_tokens_of_additional_tenants_and_their_replacements() {
    let emulator = emulator().await;
    emulator.cloud().register(Principal::new(CLIENT).in_tenants(&[TENANT_ID, OTHER_TENANT]).with_secret("s"));
    let changes =
        [("AZURE_CLIENT_ID", CLIENT), ("AZURE_CLIENT_SECRET", "s"), ("AZURE_ADDITIONAL_TENANTS", OTHER_TENANT)];
    let session = session(&emulator, &changes);
    create_group(&session).await.unwrap();
    emulator.cloud().expire_tokens();
    assert_eq!(azure_error(create_group(&session).await.unwrap_err()).code, "ExpiredAuthenticationToken");
    create_group(&session).await.unwrap();
    assert_eq!(emulator.cloud().requests().last().unwrap().auxiliary_tenants, [OTHER_TENANT]);
}

#[tokio::test]
async fn the_proxy_is_used_except_for_no_proxy_and_managed_identity() {
    let emulator = emulator().await;
    let (proxy, tunnels) = server(tunnel).await;
    create_group(&session(&emulator, &[("HTTPS_PROXY", &proxy), ("NO_PROXY", "localhost, 127.0.0.0/8")]))
        .await
        .unwrap();
    assert_eq!(tunnels.lock().unwrap().len(), 0);
    create_group(&session(&emulator, &[("https_proxy", &proxy)])).await.unwrap();
    assert!(tunnels.lock().unwrap()[0].starts_with("CONNECT "));
    // An empty entry exempts no host.
    tunnels.lock().unwrap().clear();
    create_group(&session(&emulator, &[("HTTPS_PROXY", &proxy), ("NO_PROXY", "other.example,")])).await.unwrap();
    assert!(!tunnels.lock().unwrap().is_empty());

    let (closed_proxy, _) = server(|_, _| async { Ok(()) }).await;
    let managed = [("HTTPS_PROXY", closed_proxy.as_str()), ("AZURE_CLIENT_SECRET", ""), ("AZURE_CLIENT_ID", "")];
    let error = create_group(&session(&emulator, &managed)).await.unwrap_err();
    assert!(matches!(error, ArmError::NoAnswer { may_have_arrived: false, .. }), "{error:?}");
    assert_eq!(emulator.cloud().sign_ins().last().unwrap().proof, Proof::ManagedIdentity);
}

#[tokio::test]
async fn a_server_of_an_unknown_authority_gets_no_secret() {
    let (emulator, other) = (emulator().await, emulator().await);
    let error = create_group(&session(&emulator, &[("SSL_CERT_FILE", other.ca_file().to_str().unwrap())])).await;
    assert!(error.as_ref().is_err_and(|error| error.to_string().contains("certificate")), "{error:?}");
    assert!(emulator.cloud().sign_ins().is_empty());

    let empty = tempfile::NamedTempFile::new().unwrap();
    let error = HttpTransport::from_settings(&map(&[("SSL_CERT_FILE", empty.path().to_str().unwrap())])).unwrap_err();
    assert!(error.to_string().ends_with("holds no PEM certificate"), "{error}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (error, heads) =
        answered_with(b"HTTP/1.1 307 Moved\r\nlocation: /other\r\ncontent-length: 0\r\n\r\n".into()).await;
    assert_eq!((azure_error(error).status, heads.len()), (Some(307), 1));
    assert!(heads[0].contains(concat!("zaffre/", env!("CARGO_PKG_VERSION"), " team/1\r\n")), "{heads:?}");
}

#[tokio::test]
async fn a_lost_or_oversized_answer_may_have_arrived_and_names_no_url() {
    let oversized = [b"HTTP/1.1 200 OK\r\n\r\n".to_vec(), vec![b' '; 33 << 20]].concat();
    for (bytes, cause) in [(Vec::new(), "closed"), (oversized, "larger than 32 MiB")] {
        let (error, heads) = answered_with(bytes).await;
        let ArmError::NoAnswer { may_have_arrived: true, message } = error else { panic!("{error:?}") };
        assert!(message.contains(cause) && !message.contains("signed") && heads.len() == 1, "{message}");
    }
}
