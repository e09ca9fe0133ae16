//! Where a user's server is, and whether it runs.

use std::time::Duration;

use serde_json::Value;
use zaffre_arm::Session;
use zaffre_catalog::quirks;
use zaffre_model::{Answer, ArmId, Problem, Query, Reason, Secrets};
use zaffre_plan::decide;
use zaffre_plan::import::survey;
use zaffre_plan::principals::UserName;
use zaffre_principals::Server;

use crate::pass::draft::Draft;

/// All users of a server share one read of it for so long.
const SHARED_FOR: Duration = Duration::from_secs(5);

/// ARM is asked first, since the name of a server that has gone may be someone else's by now.
pub(super) async fn of(draft: &Draft<'_>, user: &ArmId, session: &Session) -> Server {
    let is_in_group = |id: &ArmId| !survey::is_group(id) && id.resource_group().is_some();
    // The server comes last. Before it comes the database, if the user lies in one.
    let above: Vec<_> = user.ancestors().filter(is_in_group).collect();
    let Some(server) = above.last() else { return Server::Gone };
    let read = async |shared_for| {
        let query = |id: &ArmId| Query {
            shared_for,
            ..Query::get(id, survey::api_version(&id.arm_type()).unwrap_or_default())
        };
        draft.read(session, &above.iter().map(query).collect::<Vec<_>>()).await
    };
    let usable = |answers: &[Answer]| match answers.last() {
        Some(Answer::Found(body)) if !answers.contains(&Answer::NotFound) => {
            is_admin(user, &body["properties"]).unwrap_or_else(|| state_of(server, body))
        }
        _ => Server::Gone,
    };
    let answers = match read(Some(SHARED_FOR)).await {
        // One 404 may be stale, and a shared answer may be from before the server was made or started.
        Ok(answers) if !matches!(usable(&answers), Server::At(_)) => read(None).await,
        other => other,
    };
    match answers {
        Ok(answers) => usable(&answers),
        // An admin needs no role in Azure, and users can be kept up while ARM is down.
        Err(setback) => as_shown(draft, server, user).unwrap_or(Server::Unusable(setback.problem)),
    }
}

/// A second admin could take the rights and the password of the server's own.
fn is_admin(user: &ArmId, server: &Value) -> Option<Server> {
    let admin = server["administratorLogin"].as_str()?;
    let fault = "spec.azureName names the server's admin, which would lose its rights and its password";
    admin.eq_ignore_ascii_case(&UserName::at(user).name).then(|| Server::Unusable(Problem::invalid(fault)))
}

fn state_of(id: &ArmId, body: &Value) -> Server {
    let state = quirks::state(&id.arm_type(), body);
    if state.is_switched_off() || state.refuses_writes() {
        return Server::Unusable(decide::stopped(
            &format!("server {}", id.name()),
            state.word,
            "its users cannot be reached",
        ));
    }
    let unnamed =
        || Server::Unusable(Problem::info(Reason::WaitingForOwner, "Azure shows no address for the server yet"));
    body["properties"]["fullyQualifiedDomainName"].as_str().map_or_else(unnamed, |name| Server::At(name.to_owned()))
}

/// The server as its object in the user's namespace shows it.
fn as_shown(draft: &Draft<'_>, server: &ArmId, user: &ArmId) -> Option<Server> {
    let object = draft.controller.store.world(|world| {
        let mut own = world.at(server).filter(|it| it.key.namespace == draft.record.key.namespace);
        own.find(|it| it.existing_id() == Some(server)).cloned()
    })?;
    let status = &object.object()["status"];
    let name = status["fullyQualifiedDomainName"].as_str().filter(|name| !name.contains(Secrets::MASK));
    is_admin(user, status).or(name.map(|name| Server::At(name.to_owned())))
}
