//! Recipes: pure functions from what Azure has answered to what is wanted of it.

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::{Action, ArmId, Desired, Problem, Removal};

/// The engine fulfils a recipe's wants, and asks again until nothing is new.
pub trait Recipe {
    /// What the recipe makes of the facts, such as status and exports.
    type Report;

    /// What is wanted, given the facts so far. A dependency is just a fact that is not there yet.
    fn wants(&self, facts: &Facts) -> Wants<Self::Report>;
}

/// What a recipe asks for. Within a pass, the engine takes up each query, resource and action only once.
#[derive(Debug, Default)]
pub struct Wants<Report> {
    /// Things to read.
    pub queries: Vec<Query>,
    /// Resources that should exist.
    pub present: Vec<Desired>,
    /// Resources that should be gone.
    pub absent: Vec<Removal>,
    /// Actions to start, and not to await.
    pub actions: Vec<Action>,
    /// The report on the facts so far, which is also the one given when a want fails.
    pub report: Report,
}

/// How a query is sent. None of these changes anything in Azure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueryKind {
    /// One GET.
    Get,
    /// One HEAD, for the types that have no GET; the answer is `null`.
    Head,
    /// A GET through all its pages; the answer is an array of the items.
    List,
    /// One POST that only reads, such as `listKeys`.
    Post,
    /// Such a POST through all its pages; the answer is an array of the items.
    PostList,
}

/// Tells apart reads of the same thing in one pass, in which the engine takes up each query only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Occasion {
    /// The first read, and usually the only one.
    First,
    /// A second read, because the first answer may be stale or a write has followed it.
    Again,
    /// A read that must follow the step of the recipe that is named here.
    After(&'static str),
}

/// A read of Azure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    /// How the query is sent.
    pub kind: QueryKind,
    /// The percent-encoded path.
    pub path: String,
    /// The ARM api-version.
    pub api_version: String,
    /// Further query parameters, not encoded.
    pub parameters: Vec<(String, String)>,
    /// Lets a recipe read the same thing again, after a write or after another read.
    pub occasion: Occasion,
    /// Lets passes of one credential share an answer that was asked for at most so long before.
    /// With zero, they share only reads that begin after they asked.
    pub shared_for: Option<Duration>,
    /// Takes a 403 for a 404, where the recipe can do without what it may not read.
    pub may_be_forbidden: bool,
    /// Reduces a large answer to what the recipe uses, as soon as it is read.
    pub reduction: Option<Reduction>,
}

/// A function from a query and Azure's body to the answer. It follows from the query's path, so any two count as equal.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Reduction(pub fn(&Query, &Value) -> Value);

impl PartialEq for Reduction {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Reduction {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Query {
    /// A query with no further parameters.
    pub fn new(kind: QueryKind, path: impl Into<String>, api_version: impl Into<String>) -> Self {
        Self {
            kind,
            path: path.into(),
            api_version: api_version.into(),
            parameters: Vec::new(),
            occasion: Occasion::First,
            shared_for: None,
            may_be_forbidden: false,
            reduction: None,
        }
    }

    /// The answer that Azure's body gives; no body stands for a 404.
    pub fn answer(&self, body: Option<Value>) -> Answer {
        match (body, self.reduction) {
            (Some(body), Some(Reduction(reduce))) => Answer::Found(reduce(self, &body)),
            (body, _) => body.map_or(Answer::NotFound, Answer::Found),
        }
    }

    /// The same query, to be sent a second time in one pass.
    pub fn again(self) -> Self {
        Self { occasion: Occasion::Again, ..self }
    }

    /// A GET of one resource.
    pub fn get(id: &ArmId, api_version: impl Into<String>) -> Self {
        Self::new(QueryKind::Get, id.url_path(), api_version)
    }
}

/// The answer to a query. After any error but a 404, the query stays without one for the rest of the pass.
#[derive(Clone, PartialEq)]
pub enum Answer {
    /// The body, which may hold keys.
    Found(Value),
    /// A 404.
    NotFound,
}

/// What Azure has answered so far in this pass.
#[derive(Clone, Default)]
pub struct Facts {
    /// The answers to queries. One that passes share is held by many of them at once.
    pub answers: HashMap<Query, Arc<Answer>>,
    /// The body of each wanted resource that exists and has no write of ours under way, pending or failed.
    pub settled: HashMap<ArmId, Value>,
    /// The resources that should be gone and need no more work: they are gone, or are not ours to delete.
    pub dealt_with: HashSet<ArmId>,
    /// The resources in `dealt_with` that are not ours, and so may still exist.
    pub released: HashSet<ArmId>,
    /// Why a wanted resource is not as wanted. Work in progress has the severity `Info`.
    pub problems: HashMap<ArmId, Problem>,
    /// The actions that Azure has accepted.
    pub started: Vec<Action>,
}

impl Facts {
    /// The answer to a query; none until Azure has given one.
    pub fn answer(&self, query: &Query) -> Option<&Answer> {
        self.answers.get(query).map(Arc::as_ref)
    }
}
