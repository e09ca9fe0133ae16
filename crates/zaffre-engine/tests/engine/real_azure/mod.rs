//! Single objects on an Azure that is less kind than one would hope.

mod absence;
mod children;
mod outcomes;
mod replacing;
mod states;
mod updates;

use http::Method;
use serde_json::{Value, json};
use zaffre_emulator::{Effect, Fault, SUBSCRIPTION_ID, Settings};
use zaffre_engine::{End, Ledger, Pass};
use zaffre_model::{ArmId, Memory, Problem, Rules};
use zaffre_plan::{Context, Mode, ObjectRecipe, RemovalRecipe, Report, Subject, locate};

use crate::clusters::merge;
use crate::one_write::surroundings::Inputs;
use crate::rig::{Notebook, Rig, group};

/// An object of one of ASO's kinds, in an Azure that has the group `rg`.
struct Object {
    rig: Rig,
    manifest: Value,
    rules: Rules,
    ledger: Notebook,
    children_with_objects: Vec<ArmId>,
}

/// The id of a resource in the group, such as `Microsoft.Network/virtualNetworks/net`.
fn in_group(path: &str) -> String {
    format!("{}/providers/{path}", group("rg"))
}

fn located() -> Value {
    json!({"location": "westus2"})
}

impl Object {
    /// `kind` is `group/version/Kind`, without `.azure.com`. The owner is the group unless the spec names another.
    fn new(kind: &str, spec: Value) -> Self {
        Self::under(Settings::default(), kind, spec)
    }

    fn under(settings: Settings, kind: &str, spec: Value) -> Self {
        let rig = Rig::new(settings, 0);
        rig.azure.cloud().put(group("rg").as_str(), located()).unwrap();
        let mut manifest = json!({"kind": kind, "metadata": {"namespace": "tests", "name": "subject"}});
        manifest["spec"] = spec;
        manifest["spec"].as_object_mut().unwrap().entry("owner").or_insert(json!({"armId": group("rg")}));
        Self { rig, manifest, rules: Rules::default(), ledger: Notebook::default(), children_with_objects: Vec::new() }
    }

    fn subject(&self) -> Subject<'_> {
        let parts: Vec<_> = self.manifest["kind"].as_str().unwrap().split('/').collect();
        let kind = zaffre_catalog::kind(&format!("{}.azure.com", parts[0]), parts[2]).unwrap();
        Subject { kind, version: kind.versions.iter().find(|it| it.name == parts[1]).unwrap(), object: &self.manifest }
    }

    fn id(&self) -> ArmId {
        let context = Context { subscription: SUBSCRIPTION_ID, allow_other_subscriptions: false };
        locate(&self.subject(), &Inputs::new(), &context).unwrap().id
    }

    fn edit(&mut self, patch: &Value) {
        merge(&mut self.manifest["spec"], patch);
    }

    async fn pass(&self) -> Pass<Report> {
        let mut recipe = ObjectRecipe::new(&self.subject(), self.id(), &Inputs::new(), Mode::Write).unwrap();
        recipe.spare(self.children_with_objects.clone());
        self.rig.settle(&recipe, &self.rules, &self.ledger).await
    }

    /// Runs passes until all is done or something stands in the way, and gives that.
    async fn apply(&self) -> Result<(), Problem> {
        let mut pass = self.pass().await;
        match pass.resources.pop().map(|standing| standing.result) {
            Some(Ok(End::Left(problem))) => Err(problem),
            Some(Err(setback)) => Err(setback.problem),
            _ => pass.setback.map(|setback| setback.problem).or(pass.report.problem).map_or(Ok(()), Err),
        }
    }

    /// Applies the spec, which must succeed, and forgets the writes.
    async fn applied(self) -> Self {
        self.apply().await.unwrap();
        self.writes();
        self
    }

    async fn delete(&self) -> Result<End, Problem> {
        let mut pass =
            self.rig.settle(&RemovalRecipe::new(&self.subject(), self.id()), &self.rules, &self.ledger).await;
        pass.resources.remove(0).result.map_err(|setback| setback.problem)
    }

    fn memory(&self) -> Memory {
        self.ledger.recall(&self.id())
    }

    /// The methods of the writes since the last call.
    fn writes(&self) -> Vec<Method> {
        self.rig.azure.take_writes().into_iter().map(|write| write.method).collect()
    }

    fn shown(&self) -> Value {
        self.rig.azure.cloud().get(self.id().as_str()).unwrap_or_default()
    }

    /// Makes a resource as an outsider.
    fn put(&self, id: &str, body: Value) {
        self.rig.azure.cloud().put(id, body).unwrap();
    }

    /// Changes the object's resource as an outsider, or as Azure itself.
    fn patch(&self, patch: Value) {
        self.rig.azure.cloud().patch(self.id().as_str(), patch).unwrap();
    }

    /// Has Azure answer every such request for the object's resource with this body, and do nothing.
    fn answer(&self, method: &str, status: u16, body: &Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let effect = serde_json::from_value(json!({"raw": {"status": status, "body": body}})).unwrap();
        self.inject(method, &format!("/{}", self.id().name()), effect);
    }

    fn inject(&self, method: &str, path: &str, effect: Effect) {
        self.rig.azure.cloud().inject(Fault::new(method, path, effect));
    }
}

const VNET: &str = "network/v1api20240301/VirtualNetwork";
const POSTGRES: &str = "dbforpostgresql/v1api20240801/FlexibleServer";

fn vnet_spec() -> Value {
    json!({"location": "westus2", "addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}})
}
