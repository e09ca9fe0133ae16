//! The state file.

use std::error::Error;
use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use zaffre_emulator::{Effect, Emulator, Fault, Options, Refusal, Settings};

use crate::client::{GROUP, SUBSCRIPTION, id};
use crate::session::{Session, send};

const NETWORK: &str = "2024-03-01";

struct Place {
    folder: TempDir,
    file: PathBuf,
}

impl Place {
    fn new() -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        Self { file: folder.path().join("state.json"), folder }
    }

    /// A place for what a kill would leave of `file` now, on whatever port is free.
    fn copy_of(file: &Path) -> Self {
        Self::holding(&fs::read_to_string(file).expect("the state file"))
    }

    fn holding(state: &str) -> Self {
        let (before, port) = state.split_once("\"port\": ").expect("a port");
        let place = Self::new();
        fs::write(&place.file, format!("{before}\"port\": 0{}", port.trim_start_matches(char::is_numeric)))
            .expect("a writable folder");
        place
    }

    async fn session(&self) -> Session {
        Session::sign_in(start(&self.file).await.expect("the emulator starts")).await
    }
}

async fn start(file: &Path) -> Result<Emulator, String> {
    let options = Options { port: 0, settings: Settings::instant(), state: Some(file.to_owned()) };
    Emulator::start(options).await.map_err(|error| format!("{error}: {}", error.source().expect("a cause")))
}

/// A file that the first release of the format wrote. Never change it: add a file for a new version.
/// Its dates were set back, and its certificates and key taken out. New ones are put in here.
async fn version_1() -> String {
    let place = Place::new();
    drop(start(&place.file).await.expect("the emulator starts"));
    let fresh: Value = serde_json::from_slice(&fs::read(&place.file).expect("the state file")).expect("JSON");
    ["ca", "certificate", "key"].iter().fold(include_str!("state/version-1.json").to_owned(), |state, part| {
        state.replace(&format!("\"@{part}@\""), &fresh["tls"][part].to_string())
    })
}

async fn put(session: &Session, path: &str, properties: Value) -> Value {
    let body = json!({ "location": "westus2", "properties": properties });
    let (status, shown) = session.control(Method::PUT, &format!("/resources{path}"), body).await;
    assert_eq!(status, 200, "{shown}");
    shown
}

async fn add_interface(session: &Session, name: &str) -> Value {
    let subnet = json!({ "id": id("Network/virtualNetworks/v/subnets/s") });
    let properties = json!({ "ipConfigurations": [{ "name": "c", "properties": { "subnet": subnet } }] });
    let mut shown = put(session, &id(&format!("Network/networkInterfaces/{name}")), properties).await;
    shown["properties"]["ipConfigurations"][0]["properties"]["privateIPAddress"].take()
}

async fn keys(session: &Session) -> Value {
    let (status, keys) =
        send(session.arm(Method::POST, &id("Storage/storageAccounts/store/listKeys"), "2023-01-01")).await;
    assert_eq!(status, 200, "{keys}");
    keys
}

/// Begins a write, and gives the path and query at which it is polled.
async fn begin(session: &Session, path: &str) -> String {
    let request = session.arm(Method::PUT, path, NETWORK).json(&json!({ "location": "westus2" }));
    let answer = request.send().await.expect("an answer");
    answer.headers()["azure-asyncoperation"].to_str().expect("a URL").replace(session.emulator.url(), "")
}

async fn poll(session: &Session, path: &str) -> Value {
    send(session.client.get(format!("{}{path}", session.emulator.url())).bearer_auth(&session.token)).await.1
}

#[tokio::test]
async fn all_that_was_answered_is_there_after_a_kill() {
    let place = Place::new();
    let first = place.session().await;
    let (network, store) = (id("Network/virtualNetworks/v"), id("Storage/storageAccounts/store"));
    send(first.group(Method::PUT)).await;
    let subnets = json!([{ "name": "s", "properties": { "addressPrefix": "10.0.0.0/24" } }]);
    put(&first, &network, json!({ "addressSpace": { "addressPrefixes": ["10.0.0.0/16"] }, "subnets": subnets })).await;
    assert_eq!(add_interface(&first, "one").await, "10.0.0.4");
    put(&first, &store, json!({})).await;
    let old_keys = keys(&first).await;
    // As deep as a request can be.
    let deep = (0..125).fold(json!(1), |inner, _| json!([inner]));
    put(&first, &id("Contoso/things/deep"), json!({ "deep": deep })).await;
    first.emulator.cloud().inject(Fault::new("PUT", "/routeTables/*", Effect::HoldOperation));
    let failure = Effect::FailOperation(Refusal::new(500, "Planned", "It fails."));
    first.emulator.cloud().inject(Fault::new("PUT", "/routeTables/doomed", failure));
    let held = begin(&first, &id("Network/routeTables/held")).await;
    let doomed = begin(&first, &id("Network/routeTables/doomed")).await;
    assert_eq!(poll(&first, &held).await["status"], "InProgress");
    let cancel = format!("{SUBSCRIPTION}/providers/Microsoft.Subscription/cancel").replace("0000-0", "1111-0");
    assert_eq!(send(first.arm(Method::POST, &cancel, "2021-10-01")).await.0, 200);

    let copy = Place::copy_of(&place.file);
    let second = Session { token: first.token.clone(), ..copy.session().await };
    assert_eq!(second.emulator.ca_pem(), first.emulator.ca_pem());
    assert_eq!(second.emulator.cloud().ids(), first.emulator.cloud().ids());
    for path in [GROUP, &network, &store, &id("Contoso/things/deep")] {
        assert_eq!(second.emulator.cloud().get(path), first.emulator.cloud().get(path), "{path}");
    }
    let cancelled = cancel.split_once("/providers").unwrap().0;
    assert_eq!(send(second.arm(Method::GET, cancelled, "2021-10-01")).await.1["state"], "Disabled");

    // The new fault gets the number of the one that held the operations.
    second.emulator.cloud().inject(Fault::new("PUT", "/absent", Effect::HoldOperation));
    assert_eq!(poll(&second, &held).await["status"], "Succeeded");
    assert_eq!(poll(&second, &doomed).await["error"]["code"], "Planned");
    assert_eq!(add_interface(&second, "two").await, "10.0.0.5");
    assert_eq!(keys(&second).await, old_keys);
    second.emulator.cloud().delete(&store).unwrap();
    put(&second, &store, json!({})).await;
    assert_ne!(keys(&second).await, old_keys);
}

#[tokio::test]
async fn a_change_is_saved_even_if_its_answer_is_lost() {
    let place = Place::new();
    let first = place.session().await;
    first.emulator.cloud().inject(Fault::new("PUT", GROUP, Effect::LoseAnswer));
    assert!(async { first.group(Method::PUT).send().await?.bytes().await }.await.is_err());
    assert_eq!(Place::copy_of(&place.file).session().await.emulator.cloud().ids(), [GROUP]);
}

#[tokio::test]
async fn the_directory_is_there_after_a_kill() {
    let place = Place::new();
    let (first, token) = (place.session().await, "Bearer any");
    first.emulator.cloud().settings.accept_any_token = true;
    let create = first.client.post(format!("{}/v1.0/applications", first.emulator.url()));
    let (status, made) = send(create.header("authorization", token).json(&json!({ "displayName": "web" }))).await;
    assert_eq!(status, 201, "{made}");

    let copy = Place::copy_of(&place.file);
    let second = copy.session().await;
    second.emulator.cloud().settings.accept_any_token = true;
    let list = second.client.get(format!("{}/v1.0/applications", second.emulator.url()));
    assert_eq!(send(list.header("authorization", token)).await.1["value"], json!([made]));
}

#[tokio::test]
async fn a_file_of_version_1_opens() {
    let place = Place::holding(&version_1().await);
    let session = place.session().await;
    let network = send(session.arm(Method::GET, &id("Network/virtualNetworks/v"), NETWORK)).await.1;
    assert_eq!(network["etag"], "W/\"b0160ff1-4044-553e-b4d3-33e651027d52\"");
    assert_eq!(&keys(&session).await["keys"][0]["value"].as_str().unwrap()[..16], "MmQ5ZGQ0MWQzODdk");
    let in_use = send(session.arm(Method::DELETE, &id("Network/virtualNetworks/v/subnets/s"), NETWORK)).await;
    assert_eq!(in_use.1["error"]["code"], "InUseSubnetCannotBeDeleted");
    assert_eq!(add_interface(&session, "two").await, "10.0.0.5");
    // It was being made when the emulator was killed.
    let zone = session.emulator.cloud().get(&id("Network/privateDnsZones/a.test")).unwrap();
    assert_eq!(zone["properties"]["provisioningState"], "Succeeded");
    let recovered = put(&session, &id("KeyVault/vaults/vault"), json!({ "createMode": "recover" })).await;
    assert_eq!(recovered["tags"]["kept"], "yes");

    let form =
        [("grant_type", "client_credentials"), ("client_id", "app"), ("client_secret", "s"), ("scope", "a/.default")];
    let url = format!("{}/other/oauth2/v2.0/token", session.emulator.url());
    let token = send(session.client.post(url).form(&form)).await.1["access_token"].as_str().unwrap().to_owned();
    assert_eq!(send(Session { token, ..session }.group(Method::GET)).await.1["error"]["code"], "AuthorizationFailed");
}

#[tokio::test]
async fn what_release_0_1_0_kept_in_a_parent_moves_to_its_child() {
    let stored = |path: &str, type_name: &str, revision: u8, properties: Value| {
        json!({
            "id": { "path": id(path), "type": format!("Microsoft.{type_name}") }, "body": { "properties": properties },
            "serial": revision, "revision": revision, "tenant": "t", "presence": "written", "uses": [],
        })
    };
    let config =
        json!({ "siteConfig": { "alwaysOn": true, "minTlsVersion": "1.3", "appSettings": [{ "name": "A" }] } });
    let options = json!({ "options": { "throughput": 500 } });
    let mut state: Value = serde_json::from_str(&version_1().await).unwrap();
    state["cloud"]["store"]["resources"].as_array_mut().unwrap().extend([
        stored("Web/sites/one", "Web/sites", 1, config.clone()),
        stored("Web/sites/two", "Web/sites", 2, config),
        stored("Web/sites/two/config/web", "Web/sites/config", 3, json!({ "minTlsVersion": "1.0" })),
        stored("DocumentDB/databaseAccounts/a/tables/t", "DocumentDB/databaseAccounts/tables", 4, options),
        stored("Sql/servers/s", "Sql/servers", 5, json!({})),
    ]);
    let place = Place::holding(&serde_json::to_string_pretty(&state).unwrap());
    let first = place.session().await;
    let copy = Place::copy_of(&place.file);
    for session in [&first, &copy.session().await] {
        let shown = |path: &str| session.emulator.cloud().get(&id(path)).unwrap()["properties"].take();
        for (site, version) in [("Web/sites/one", "1.3"), ("Web/sites/two", "1.0")] {
            let config = shown(&format!("{site}/config/web"));
            assert_eq!((&config["minTlsVersion"], &config["appSettings"]), (&json!(version), &Value::Null));
            assert_eq!(shown(site)["siteConfig"]["alwaysOn"], true);
        }
        let table = "DocumentDB/databaseAccounts/a/tables/t";
        assert_eq!(shown(table), json!({}));
        assert_eq!(shown(&format!("{table}/throughputSettings/default"))["resource"]["throughput"], 500);
        assert_eq!(shown("Sql/servers/s/auditingSettings/default")["state"], "Disabled");
    }
}

#[tokio::test]
async fn a_registration_outlasts_a_restart() {
    let (place, provider) = (Place::new(), format!("{SUBSCRIPTION}/providers/Microsoft.Sql"));
    let unregistered = json!({ "unregisteredProviders": ["Microsoft.Sql"] });
    let first = place.session().await;
    first.control(Method::PATCH, "/settings", unregistered.clone()).await;
    let answer = send(first.arm(Method::POST, &format!("{provider}/register"), "2021-04-01")).await.1;
    assert_eq!(answer["registrationState"], "Registering");
    let copy = Place::copy_of(&place.file);
    let second = copy.session().await;
    second.control(Method::PATCH, "/settings", unregistered).await;
    assert_eq!(send(second.arm(Method::GET, &provider, "2021-04-01")).await.1["registrationState"], "Registered");
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_refused_and_left_as_it_is() {
    let good = version_1().await;
    let cases = [
        (good.replace("\"version\": 1", "\"version\": 0"), "version is damaged"),
        (good.replacen("\"body\": {", "\"body\": \"hush\", \"more\": {", 1), "damaged at line"),
        (good.replace("\"version\": 1", "\"version\": 3, \"more\": 1"), "format version 3"),
        (good[..good.len() / 2].to_owned(), "damaged at line"),
        (good.replace("\"presence\": \"written\"", "\"presence\": \"hush\""), "damaged at line"),
        (good.replace("\"ticks\"", "\"hush\": 1, \"ticks\""), "damaged at line"),
        (good.replace("PRIVATE KEY", "hush"), "certificate or key is damaged"),
        (r#"{"version": 4, "serial": "hush"}"#.to_owned(), "not written by zaffre emulator"),
        ("export KEY=hush\n".to_owned(), "is not a state file"),
    ];
    for (contents, expected) in cases {
        let place = Place::new();
        fs::write(&place.file, &contents).unwrap();
        let error = start(&place.file).await.unwrap_err();
        assert!(error.contains("state.json") && error.contains(expected) && !error.contains("hush"), "{error}");
        assert_eq!(fs::read_to_string(&place.file).unwrap(), contents, "{expected}");
        assert_eq!(fs::read_dir(&place.folder).unwrap().count(), 1, "{expected}");
    }
    assert!(start(Place::new().folder.path()).await.unwrap_err().contains("not a regular file"));
}

#[tokio::test]
async fn the_file_is_private_and_has_one_emulator_by_any_name() {
    let place = Place::new();
    let link = place.folder.path().join("link");
    fs::write(&place.file, "").unwrap();
    symlink(&place.file, &link).unwrap();
    let session = Session::sign_in(start(&link).await.unwrap()).await;
    send(session.group(Method::PUT)).await;

    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&place.file).unwrap().permissions().mode() & 0o777, 0o600);
    for name in [&place.file, &link] {
        assert!(start(name).await.unwrap_err().contains("another emulator is using it"));
    }
}

#[tokio::test]
async fn a_port_that_has_been_taken_since_is_an_error() {
    let (place, squatter) = (Place::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut state: Value = serde_json::from_str(&version_1().await).unwrap();
    state["port"] = squatter.local_addr().unwrap().port().into();
    fs::write(&place.file, state.to_string()).unwrap();
    assert!(start(&place.file).await.unwrap_err().contains("give --port"));
}

#[tokio::test]
async fn what_cannot_be_saved_is_not_acknowledged() {
    let place = Place::new();
    let session = place.session().await;
    let obstacle = place.file.with_added_extension("saving");
    fs::create_dir(&obstacle).unwrap();
    for method in [Method::PUT, Method::GET] {
        assert_eq!(send(session.group(method)).await.1["error"]["code"], "EmulatorStateNotSaved");
    }
    fs::remove_dir(&obstacle).unwrap();
    assert_eq!(send(session.group(Method::GET)).await.0, 200);
    assert_eq!(Place::copy_of(&place.file).session().await.emulator.cloud().ids(), [GROUP]);
}
