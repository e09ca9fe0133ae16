//! Groups, applications and service principals, through Microsoft Graph.

mod fields;
mod lists;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use uuid::Uuid;
use zaffre_arm::{ArmError, Method, Request, Response, Service, Session};
use zaffre_model::{ArmId, Pace, Principal, Problem, Query, QueryKind, Reason};
use zaffre_plan::principals::directory::{FEDERATED, RELATIONS, is_key, principal_name};

use crate::{answer, not_found};

/// The mark on a group or an application is a `uniqueName` of this and its key.
const KEY_PREFIX: &str = "zaffre-";
/// The mark on a service principal is this in its `notes`.
const NOTE: &str = "Made by zaffre";
const SEARCH_PARAMETER: &str = "displayName";

/// One object's way to Entra.
pub struct Directory {
    principal: Principal,
    session: Session,
    /// The lists that take reads of their own, as far as the object cares for them.
    lists: Vec<&'static str>,
    /// The object has shown its resource, which may since have given way to another of its name.
    was_there: bool,
    shown: Mutex<Option<Value>>,
}

impl Directory {
    /// `cares_for` tells whether a field under `properties` is compared.
    pub fn new(principal: Principal, session: Session, cares_for: impl Fn(&str) -> bool, was_there: bool) -> Self {
        let lists = RELATIONS.into_iter().chain([FEDERATED]).filter(|list| cares_for(list)).collect();
        Self { principal, session, lists, was_there, shown: Mutex::default() }
    }

    /// The query for the objects with a display name. Each has the name for its id in `name`.
    pub fn search(principal: Principal, display_name: &str) -> Query {
        let list = Query::new(QueryKind::List, format!("/providers/{}", principal.arm_type()), "v1");
        Query { parameters: vec![(SEARCH_PARAMETER.to_owned(), display_name.to_owned())], ..list }
    }

    fn collection(&self) -> String {
        self.principal.arm_type().replace("Microsoft.Graph", "/v1.0")
    }

    /// The path of the object that a name stands for, by its alternate key.
    fn keyed(&self, name: &str) -> Result<String, ArmError> {
        let guid = Uuid::try_parse(name.split('@').next().unwrap_or_default());
        let guid = guid.map_err(|_| Problem::invalid(format!("{name:?} is no name of an Entra object")))?;
        Ok(match self.principal {
            Principal::ServicePrincipal => format!("{}(appId='{guid}')", self.collection()),
            _ => format!("{}(uniqueName='{KEY_PREFIX}{guid}')", self.collection()),
        })
    }

    fn path_of(&self, shown: &Value) -> String {
        format!("{}/{}", self.collection(), shown["systemData"]["objectId"].as_str().unwrap_or_default())
    }

    /// Gives none for a 404. `cause` is the engine's request, whose guard holds for this one too.
    async fn ask(
        &self,
        cause: &Request,
        method: Method,
        path: String,
        body: Option<Value>,
    ) -> Result<Option<Value>, ArmError> {
        let request = Request { body, guard: cause.guard.clone(), ..Request::new(method, path, "") };
        unless_missing(self.session.graph(&request).await.map(|response| response.body))
    }

    /// The body for an object as Graph has it.
    fn body_of(&self, object: &Value) -> Value {
        let text = |field| object[field].as_str().unwrap_or_default();
        let key = text("uniqueName").strip_prefix(KEY_PREFIX).filter(|key| Uuid::try_parse(key).is_ok());
        let (name, is_marked) = match self.principal {
            Principal::ServicePrincipal => {
                (principal_name(text("appId"), &self.session.credential().tenant), text("notes").contains(NOTE))
            }
            _ => (key.unwrap_or(text("id")).to_owned(), key.is_some()),
        };
        let mut system = Principal::marking(is_marked);
        (system["objectId"], system["appId"]) = (object["id"].clone(), object["appId"].clone());
        json!({ "name": name, "systemData": system, "properties": fields::shown(self.principal, object) })
    }

    async fn read(&self, id: &ArmId, request: &Request) -> Result<Value, ArmError> {
        let keyed = self.keyed(id.name())?;
        // An object that replaces one which was deleted outside has the former object id as its key.
        let may_be_object_id = self.principal != Principal::ServicePrincipal && !is_key(id.name());
        let mut found = None;
        for path in may_be_object_id.then(|| format!("{}/{}", self.collection(), id.name())).into_iter().chain([keyed])
        {
            if found.is_none() {
                found = self.ask(request, Method::GET, path, None).await?;
            }
        }
        *self.shown.lock() = None;
        let absent = || not_found("Request_ResourceNotFound", "Entra does not show the object");
        let mut body = self.body_of(&found.ok_or_else(absent)?);
        body["id"] = id.as_str().into();
        for list in &self.lists {
            // One replica may show an object that the next one lacks, and an empty list would then pass for drift.
            let items = self.read_list(&body, list).await?.ok_or_else(not_replicated)?;
            body["properties"][list] = items;
        }
        *self.shown.lock() = Some(body.clone());
        Ok(body)
    }

    async fn search_for(&self, request: &Request) -> Result<Value, ArmError> {
        let Some((_, name)) = request.query.iter().find(|(parameter, _)| parameter == SEARCH_PARAMETER) else {
            return Ok(json!([]));
        };
        let filter = format!("displayName eq '{}'", name.replace('\'', "''"));
        let search =
            Request { query: vec![("$filter".into(), filter)], ..Request::new(Method::GET, self.collection(), "") };
        let found = self.session.graph_list(&search).await.map_err(explained)?;
        // A mailing list of that name grants nothing.
        let fits = |object: &&Value| self.principal != Principal::Group || object["securityEnabled"] == true;
        Ok(found.iter().filter(fits).map(|object| self.body_of(object)).collect())
    }

    async fn create(&self, id: &ArmId, wanted: &Value, request: &Request) -> Result<(), ArmError> {
        if self.was_there {
            return Err(Problem::info(
                Reason::Reconciling,
                "The object is gone from Entra; looking for another of its name",
            )
            .into());
        }
        let mut body = fields::to_create(self.principal, wanted);
        let create = if self.principal == Principal::ServicePrincipal {
            if body["appId"].is_null() {
                let message = "Entra has no service principal of this name, and creating one needs spec.appId";
                return Err(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal).into());
            }
            // An application has only one principal in a tenant, so a second try cannot make another.
            body["notes"] = NOTE.into();
            Request::new(Method::POST, self.collection(), "")
        } else {
            lists::bind(&mut body, wanted);
            let headers = vec![("Prefer".to_owned(), "create-if-missing".to_owned())];
            Request { headers, ..Request::new(Method::PATCH, self.keyed(id.name())?, "") }
        };
        match self.session.graph(&Request { body: Some(body), guard: request.guard.clone(), ..create }).await {
            Err(ArmError::Azure(error)) if error.status == Some(400) && error.message.contains("uniqueName") => {
                let message =
                    "A deleted object still holds the uniqueName that this one was to get, so another is chosen";
                Err(Problem::warning(Reason::UniqueNameTaken, message, Pace::Fast).into())
            }
            result => result.map(drop).map_err(explained),
        }
    }

    async fn update(&self, shown: &Value, wanted: &Value, request: &Request) -> Result<(), ArmError> {
        if let Some(patch) = fields::to_update(self.principal, &shown["properties"], wanted)? {
            self.ask(request, Method::PATCH, self.path_of(shown), Some(patch)).await?.ok_or_else(not_replicated)?;
        }
        let mut outcome = Ok(());
        for list in &self.lists {
            outcome = outcome.and(self.write_list(shown, list, &wanted[list], request).await);
        }
        outcome
    }

    /// It is done only when no read shows the object, which an object that is applied anew would otherwise adopt.
    async fn delete(&self, shown: &Value, request: &Request) -> Result<(), ArmError> {
        self.ask(request, Method::DELETE, self.path_of(shown), None).await?;
        if let Ok(None) = self.ask(request, Method::GET, self.path_of(shown), None).await {
            return Ok(());
        }
        let problem = Problem::info(Reason::Deleting, "Waiting for Entra to stop showing the object");
        Err(ArmError::Service { problem: problem.into(), retry_after: None, has_effect: true })
    }
}

#[async_trait]
impl Service for Directory {
    fn covers(&self, path: &str) -> bool {
        path.to_lowercase().starts_with("/providers/microsoft.graph/")
    }

    async fn send(&self, request: Request) -> Result<Response, ArmError> {
        let Some(id) = ArmId::from_url_path(&request.path) else { return self.search_for(&request).await.map(answer) };
        if request.method.is_safe() {
            return self.read(&id, &request).await.map(answer);
        }
        let shown = self.shown.lock().take();
        match (request.body.as_ref().map(|body| &body["properties"]), shown) {
            (Some(wanted), None) => self.create(&id, wanted, &request).await?,
            (Some(wanted), Some(shown)) => self.update(&shown, wanted, &request).await?,
            (None, Some(shown)) => self.delete(&shown, &request).await?,
            // No read has shown an object that the guard could have weighed.
            (None, None) => {}
        }
        Ok(answer(Value::Null))
    }
}

fn not_replicated() -> ArmError {
    Problem::info(Reason::Reconciling, "Waiting for Entra to show the object everywhere").into()
}

fn unless_missing<T>(result: Result<T, ArmError>) -> Result<Option<T>, ArmError> {
    match result {
        Err(ArmError::Azure(error)) if error.status == Some(404) => Ok(None),
        other => other.map(Some).map_err(explained),
    }
}

fn explained(error: ArmError) -> ArmError {
    match error {
        ArmError::Azure(error) if error.status == Some(403) => {
            let message =
                format!("The credential needs a permission of Microsoft Graph, which no Azure role gives: {error}");
            Problem::warning(Reason::GraphPermissionDenied, message, Pace::Normal).into()
        }
        other => other,
    }
}
