//! What a pass does to a user, with no cluster around it.

use std::env;
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use serde_json::{Value, json};
use zaffre_arm::{Arm, ArmError, Cloud, Credential, Method, Request, Service, SignInMethod, Transport, TransportError};
use zaffre_model::{ArmId, Principal, Problem, Reason};
use zaffre_plan::principals::{Access, Account, SignIn, UserName};
use zaffre_principals::{ADDRESSES, Drivers, Server, User, Users};
use zaffre_sandbox::{Certificate, Port};
use zaffre_stand_ins::Door;

pub const HOST: &str = "shop.database.example";
pub const ENTRA_ID: &str = "0f1e2d3c-4b5a-4978-8695-a4b3c2d1e0f9";
const DOOR: &str = "ZAFFRE_TEST_DOOR";

/// A real token is this long, and so needs more than one packet of TDS.
pub fn token(audience: &str) -> String {
    format!("{audience}-{}", "x".repeat(2500))
}

/// Drivers read the environment, which a test cannot safely set. So this runs the calling test in a process of its own,
/// and gives a door only there.
pub fn door_in_own_process(audience: &str) -> Option<Door> {
    if let Ok(text) = env::var(DOOR) {
        let ((port, pem, key), good): ((u16, String, String), _) =
            (serde_json::from_str(&text).unwrap(), token(audience));
        return Some(Door { port, ..Door::new(&pem, &key, move |given| given == good).unwrap() });
    }
    let (certificate, port) = (Certificate::new(HOST).unwrap(), Port::reserve().unwrap());
    let authority = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&authority, &certificate.authority).unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(DOOR, json!([port.address.port(), certificate.pem, certificate.key]).to_string())
        .env(ADDRESSES, format!("{HOST}={}", port.address))
        .env("SSL_CERT_FILE", authority.path())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}{}", String::from_utf8_lossy(&output.stderr));
    None
}

/// Gives a token that tells its audience.
struct Entra;

#[async_trait]
impl Transport for Entra {
    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, TransportError> {
        let form = String::from_utf8_lossy(request.body());
        let audience = ["ossrdbms-aad", "database.windows.net"].into_iter().find(|it| form.contains(it)).unwrap();
        let body = json!({ "access_token": token(audience), "expires_in": 3600, "token_type": "Bearer" });
        Ok(http::Response::new(body.to_string().into()))
    }
}

pub fn local(password: &str) -> Account {
    Account { password: Some(password.to_owned()), ..Account::default() }
}

pub fn of_entra(id: Option<&str>) -> Account {
    Account { sign_in: SignIn::Entra, entra_id: id.map(str::to_owned), ..Account::default() }
}

pub fn problem(error: ArmError) -> Problem {
    match error {
        ArmError::Service { problem, .. } => *problem,
        other => Problem::invalid(other.to_string()),
    }
}

pub struct Admin {
    principal: Principal,
    access: Access,
    drivers: Arc<Drivers>,
}

impl Admin {
    /// With no password, it signs in by token.
    pub fn new(principal: Principal, name: &str, password: Option<&str>) -> Self {
        let access = Access {
            admin: name.to_owned(),
            admin_password: password.map(|password| Ok(password.to_owned())),
            entra_name: "an identity's name that is too long for MySQL".to_owned(),
            principal_type: "service".to_owned(),
        };
        Self { principal, access, drivers: Arc::default() }
    }

    /// One request, after the read that a pass makes first.
    async fn send(&self, method: Method, name: &str, wish: &Account) -> Result<Value, ArmError> {
        let id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/shop/databases/orders/users/u";
        let id: ArmId = id.parse().unwrap();
        let session = Arm::new(Arc::new(Entra)).session(Credential {
            cloud: Cloud::default(),
            subscription: "s".into(),
            tenant: "t".into(),
            client: "c".into(),
            additional_tenants: Vec::new(),
            method: SignInMethod::Secret("secret".into()),
        });
        let user = User {
            name: UserName { name: name.to_owned(), host: "%".to_owned() },
            access: self.access.clone(),
            wish: wish.clone(),
            installation: Some("ours".to_owned()),
            is_generated: false,
            kept_password: None,
        };
        let (read, server) = (Request::new(Method::GET, id.url_path(), ""), Server::At(HOST.to_owned()));
        let users = Users::new((self.principal, id), user, server, session, self.drivers.clone());
        // On a busy machine a connection may outlast the pool's patience. The pool does the waiting.
        let shown = loop {
            match users.send(read.clone()).await {
                Err(ArmError::Service { problem, .. }) if problem.reason == Reason::Reconciling => {}
                Err(ArmError::Azure(error)) if error.status == Some(404) => break Value::Null,
                other => break other?.body,
            }
        };
        if method == Method::GET {
            return Ok(shown);
        }
        let body = (method == Method::PUT).then(|| json!({ "properties": wish }));
        Ok(users.send(Request { method, body, has_new_secrets: true, ..read }).await?.body)
    }

    /// Null if the server has no such user.
    pub async fn get(&self, name: &str) -> Result<Value, Problem> {
        self.send(Method::GET, name, &Account::default()).await.map_err(problem)
    }

    pub async fn put(&self, name: &str, wish: &Account) -> Result<(), Problem> {
        self.send(Method::PUT, name, wish).await.map(drop).map_err(problem)
    }

    pub async fn delete(&self, name: &str) -> Result<(), Problem> {
        self.send(Method::DELETE, name, &Account::default()).await.map(drop).map_err(problem)
    }

    /// Writes the user, and checks that it reads back as it was wished and with our mark.
    pub async fn settle(&self, name: &str, wish: &Account) {
        self.put(name, wish).await.unwrap();
        let shown = self.send(Method::GET, name, wish).await.unwrap();
        assert_eq!(shown["tags"][zaffre_model::names::OWNER_TAG], "ours", "{name}");
        for (field, value) in json!(Account { password: None, ..wish.clone() }).as_object().unwrap() {
            assert_eq!(shown["properties"][field], *value, "{field} of {name}");
        }
    }

    /// Whether the server lets this user in, whatever it may do there.
    pub async fn gets_in(&self) -> bool {
        let problem = self.get("nobody").await.err();
        let reason = problem.as_ref().map(|problem| problem.reason.clone());
        assert!(matches!(reason, None | Some(Reason::StatementRefused | Reason::AdminRefused)), "{problem:?}");
        reason != Some(Reason::AdminRefused)
    }
}
