//! Clients that use the public cloud's host names, with the emulator as their proxy.

use reqwest::{Certificate, Client, Proxy};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use zaffre_emulator::{CLIENT_ID, CLIENT_SECRET, TENANT_ID};

use crate::client::GROUP;
use crate::session::{DEADLINE, Session, send};

const LOGIN: &str = "https://login.microsoftonline.com";

fn proxied(session: &Session) -> Client {
    let proxy = Proxy::all(&session.emulator.environment()["EMULATOR_PROXY"]).expect("the proxy is a URL");
    let trusted = Certificate::from_pem(session.emulator.ca_pem().as_bytes()).expect("the CA is PEM");
    Client::builder().proxy(proxy).timeout(DEADLINE).tls_certs_only([trusted]).build().expect("a client")
}

#[tokio::test]
async fn the_public_host_names_lead_to_the_emulator() {
    let session = Session::start().await;
    let client = proxied(&session);
    let (_, found) = send(client.get(format!("{LOGIN}/{TENANT_ID}/v2.0/.well-known/openid-configuration"))).await;
    let endpoint = found["token_endpoint"].as_str().unwrap();
    assert!(endpoint.starts_with(LOGIN), "{endpoint}");
    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", CLIENT_ID),
        ("client_secret", CLIENT_SECRET),
        ("scope", "https://management.core.windows.net//.default"),
    ];
    let (_, granted) = send(client.post(endpoint).form(&form)).await;
    let token = granted["access_token"].as_str().unwrap();

    let group = format!("https://management.azure.com{GROUP}?api-version=2020-06-01");
    assert_eq!(send(client.put(&group).bearer_auth(token).json(&json!({ "location": "westus2" }))).await.0, 201);
    assert!(session.emulator.cloud().get(GROUP).is_some());
    let accepted = client.delete(&group).bearer_auth(token).send().await.unwrap();
    let location = accepted.headers()["location"].to_str().unwrap();
    assert!(location.starts_with("https://management.azure.com/"), "{location}");
    assert_eq!(send(client.get(location).bearer_auth(token)).await.0, 200);
}

#[tokio::test]
async fn instance_discovery_vouches_for_the_emulators_own_authority() {
    let session = Session::start().await;
    let (client, authority) = (proxied(&session), format!("{}/{TENANT_ID}", session.emulator.url()));
    let ask = |endpoint: &str| {
        let query = format!("api-version=1.1&authorization_endpoint={endpoint}");
        send(client.get(format!("{LOGIN}/common/discovery/instance?{query}")))
    };
    let (_, instance) = ask(&format!("{authority}/oauth2/v2.0/authorize")).await;
    let (_, found) = send(session.client.get(instance["tenant_discovery_endpoint"].as_str().unwrap())).await;
    assert_eq!(found["token_endpoint"], format!("{authority}/oauth2/v2.0/token"));

    let (status, refusal) = ask("nonsense").await;
    assert_eq!((status, &refusal["error"]), (400, &json!("invalid_instance")));
}

#[tokio::test]
async fn any_other_plain_request_is_refused() {
    let session = Session::start().await;
    let address = session.emulator.url().trim_start_matches("https://");
    let lines = [
        "CONNECT example.test:443",
        "CONNECT management.azure.com.example.test:443",
        "CONNECT management.azure.com:80",
        "GET http://example.test/",
        "GET /_emulator/resources",
    ];
    for line in lines {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(format!("{line} HTTP/1.1\r\n\r\n").as_bytes()).await.unwrap();
        let mut answer = String::new();
        tokio::time::timeout(DEADLINE, stream.read_to_string(&mut answer)).await.unwrap().unwrap();
        assert!(answer.starts_with("HTTP/1.1 403 ") && answer.contains("Use https"), "{line}: {answer}");
    }
}
