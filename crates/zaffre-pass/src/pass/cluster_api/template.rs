//! The pass over an AzureMachineTemplate: its cloud provider Secret, and the capacity in its status.

use zaffre_capi::Capacity;
use zaffre_capi::contract::{self, Part};
use zaffre_model::{Facts, Pace, Problem};

use super::cloud_config;
use super::family::Family;
use super::identity::Access;
use crate::pass::tracked::Tracked;
use zaffre_object::if_found;

/// One that no Cluster owns, as in a ClusterClass, has neither a region nor an identity, and is left alone.
pub(super) async fn run(tracked: &Tracked<'_>) -> Result<(), Problem> {
    let object = &tracked.object;
    if contract::owner(object, "Cluster").is_none() || contract::is_paused(object) {
        return Ok(());
    }
    let family = match Family::of(tracked, Part::MachineTemplate).await {
        Ok(family) if contract::is_paused(&family.cluster) || family.is_going() => return Ok(()),
        // The objects of a cluster come and go in any order, which is worth no event.
        Err(problem) if problem.pace == Pace::OnChange => return Ok(()),
        other => other?,
    };
    let access = Access::of(tracked, &family.azure_cluster).await?;
    let (context, machine_spec) =
        (family.context(tracked, access.session.subscription()), &object["spec"]["template"]["spec"]);
    cloud_config::write(tracked, context, &access, machine_spec).await?;

    let capacity = Capacity::new(context, machine_spec)?;
    let asked = vec![capacity.query().clone()];
    let answers = tracked.read(&access.session, &asked).await.map_err(|setback| setback.problem)?;
    let status = capacity.status(&Facts {
        answers: asked.into_iter().zip(answers.into_iter().map(Into::into)).collect(),
        ..Facts::default()
    })?;
    if status != object["status"] {
        if_found(tracked.replace_status(status).await).map_err(|error| error.while_trying_to("store the capacity"))?;
    }
    Ok(())
}
