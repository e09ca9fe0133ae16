//! The routes under `/_emulator`, which give a test in any language what [`Cloud`](crate::Cloud) gives one in Rust.

use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post, put};
use axum::{Json, Router};
use bytes::Bytes;
use http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Shared;
use crate::reply::Answer;
use crate::{Effect, Fault, FaultId, Refusal};

type Outcome<T = Json<Value>> = Result<T, Failure>;

struct Failure(Refusal);

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Answer::from(self.0).into_response().map(axum::body::Body::from)
    }
}

fn invalid(cause: impl std::fmt::Display) -> Failure {
    Failure(Refusal::new(400, "InvalidControlRequest", cause.to_string()))
}

fn not_found(what: &str) -> Failure {
    Failure(Refusal::new(404, "NotFound", format!("There is no {what}.")))
}

/// Reads JSON whatever the content type, which `curl -d` sets to a form's.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Outcome<T> {
    serde_json::from_slice(body).map_err(invalid)
}

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/settings", get(settings).patch(change_settings))
        .route("/requests", get(requests).delete(clear_requests))
        .route("/faults", get(faults).post(inject).delete(clear_faults))
        .route("/faults/{id}", delete(clear_fault))
        .route("/operations", get(operations))
        .route("/resources", get(ids))
        .route("/resources/{*id}", get(resource).put(put_resource).patch(edit_resource).delete(delete_resource))
        .route("/resolve", get(resolve))
        .route("/principals", post(register))
        .route("/principals/{client_id}", delete(unregister))
        .route("/principals/{client_id}/denials", post(deny).delete(allow))
        .route("/subscriptions/{subscription}", put(assign_subscription))
        .route("/tokens", delete(expire_tokens))
        .route("/sign-ins", get(sign_ins))
        .fallback(async || not_found("such control route"))
}

async fn settings(State(cloud): State<Shared>) -> Json<Value> {
    Json(json!(cloud.lock().settings))
}

async fn change_settings(State(cloud): State<Shared>, body: Bytes) -> Outcome {
    let mut cloud = cloud.lock();
    let mut settings = json!(cloud.settings);
    json_patch::merge(&mut settings, &parse(&body)?);
    cloud.settings = serde_json::from_value(settings).map_err(invalid)?;
    Ok(Json(json!(cloud.settings)))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RequestFilter {
    after: u64,
    writes: bool,
}

async fn requests(State(cloud): State<Shared>, Query(filter): Query<RequestFilter>) -> Json<Value> {
    let cloud = cloud.lock();
    let newer = cloud.requests().iter().filter(|request| request.sequence > filter.after);
    Json(json!(newer.filter(|request| !filter.writes || request.is_write()).collect::<Vec<_>>()))
}

async fn clear_requests(State(cloud): State<Shared>) -> StatusCode {
    cloud.lock().clear_requests();
    StatusCode::NO_CONTENT
}

async fn faults(State(cloud): State<Shared>) -> Json<Value> {
    Json(json!(cloud.lock().faults()))
}

async fn inject(State(cloud): State<Shared>, body: Bytes) -> Outcome {
    let fault: Fault = parse(&body)?;
    if let Effect::Refuse(Refusal { status, .. })
    | Effect::EchoBody(Refusal { status, .. })
    | Effect::FailOperation(Refusal { status, .. })
    | Effect::Raw { status, .. } = fault.effect()
        && !(200..600).contains(status)
    {
        return Err(invalid(format!("status must be from 200 to 599, not {status}")));
    }
    Ok(Json(json!({ "id": cloud.lock().inject(fault) })))
}

async fn clear_faults(State(cloud): State<Shared>) -> StatusCode {
    cloud.lock().clear_faults();
    StatusCode::NO_CONTENT
}

async fn clear_fault(State(cloud): State<Shared>, Path(id): Path<FaultId>) -> Outcome<StatusCode> {
    cloud.lock().clear_fault(id).then_some(StatusCode::NO_CONTENT).ok_or_else(|| not_found("such fault"))
}

async fn operations(State(cloud): State<Shared>) -> Json<Vec<String>> {
    Json(cloud.lock().busy_ids())
}

async fn ids(State(cloud): State<Shared>) -> Json<Vec<String>> {
    Json(cloud.lock().ids())
}

async fn resource(State(cloud): State<Shared>, Path(id): Path<String>) -> Outcome {
    cloud.lock().get(&format!("/{id}")).map(Json).ok_or_else(|| not_found(&format!("resource /{id}")))
}

async fn put_resource(State(cloud): State<Shared>, Path(id): Path<String>, body: Bytes) -> Outcome {
    cloud.lock().put(&format!("/{id}"), parse(&body)?).map(Json).map_err(Failure)
}

async fn edit_resource(State(cloud): State<Shared>, Path(id): Path<String>, body: Bytes) -> Outcome {
    let patch = parse(&body)?;
    cloud.lock().patch(&format!("/{id}"), patch).map(Json).map_err(Failure)
}

async fn delete_resource(State(cloud): State<Shared>, Path(id): Path<String>) -> Outcome<StatusCode> {
    cloud.lock().delete(&format!("/{id}")).map(|()| StatusCode::NO_CONTENT).map_err(Failure)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    vnet: String,
    name: String,
}

async fn resolve(State(cloud): State<Shared>, Query(Question { vnet, name }): Query<Question>) -> Outcome {
    let cloud = cloud.lock();
    cloud.get(&vnet).ok_or_else(|| not_found(&format!("virtual network {vnet}")))?;
    Ok(Json(json!(cloud.resolve(&vnet, &name))))
}

async fn register(State(cloud): State<Shared>, body: Bytes) -> Outcome<StatusCode> {
    cloud.lock().register(parse(&body)?);
    Ok(StatusCode::NO_CONTENT)
}

async fn unregister(State(cloud): State<Shared>, Path(client_id): Path<String>) -> StatusCode {
    cloud.lock().unregister(&client_id);
    StatusCode::NO_CONTENT
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Denial {
    scope: String,
}

async fn deny(State(cloud): State<Shared>, Path(client_id): Path<String>, body: Bytes) -> Outcome<StatusCode> {
    cloud.lock().deny(&client_id, &parse::<Denial>(&body)?.scope);
    Ok(StatusCode::NO_CONTENT)
}

async fn allow(State(cloud): State<Shared>, Path(client_id): Path<String>) -> StatusCode {
    cloud.lock().allow(&client_id);
    StatusCode::NO_CONTENT
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Home {
    tenant: String,
}

async fn assign_subscription(State(cloud): State<Shared>, Path(id): Path<String>, body: Bytes) -> Outcome<StatusCode> {
    cloud.lock().assign_subscription(&id, &parse::<Home>(&body)?.tenant);
    Ok(StatusCode::NO_CONTENT)
}

async fn expire_tokens(State(cloud): State<Shared>) -> StatusCode {
    cloud.lock().expire_tokens();
    StatusCode::NO_CONTENT
}

async fn sign_ins(State(cloud): State<Shared>) -> Json<Value> {
    Json(json!(cloud.lock().sign_ins()))
}
