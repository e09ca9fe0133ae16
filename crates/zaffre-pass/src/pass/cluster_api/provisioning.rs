//! The pass over a cluster, a machine or a pool that is meant to exist.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use zaffre_capi::contract::{self, Part};
use zaffre_capi::{
    Bootstrap, ClusterRecipe, Context, Machine, MachineRecipe, check_cluster, cluster_defaults, machine_defaults,
};
use zaffre_model::KNOWN_LATER;
use zaffre_model::{ArmId, Pace, Problem, Reason, Secrets};
use zaffre_object::membership::named_by;
use zaffre_object::{Controls, Key};

use super::family::{Family, read_secret};
use super::identity::Access;
use super::journal::{Errand, Journal};
use super::{Verdict, cloud_config, pool};
use crate::pass::tracked::Tracked;
use crate::pass::upkeep::refuse_mistakes;
use crate::store::Link;

pub(super) async fn run(journal: &Journal<'_>, family: &Family, controls: &Controls) -> Result<Verdict, Problem> {
    let tracked = journal.tracked;
    if family.is_going() {
        // A healthy object stays as it is, and any other must not go on showing an earlier failure.
        let wait =
            Problem::waiting(Reason::WaitingForOwner, "The Cluster is being deleted, so nothing more is made for it");
        return if tracked.record.is_ready { Ok(Verdict::Idle) } else { Err(wait) };
    }
    if journal.part == Part::Cluster {
        refuse_mistakes("", &check_cluster(&tracked.object, tracked.controller.settings.gates))?;
    }
    let access = Access::of(tracked, &family.azure_cluster).await?;
    // Two namesakes that are applied together would else both find the way clear, and each make a part of the other.
    let _turn = match contract::cluster_of(&tracked.object).filter(|_| journal.part == Part::Cluster) {
        Some(name) if journal.memories().is_empty() => {
            Some(tracked.controller.turns.lock(&format!("{} {name}", access.session.subscription())).await)
        }
        _ => None,
    };
    // The machines of a cluster that is refused would run in its namesake's network, under its namesake's tag.
    let name = family.azure_cluster["metadata"]["name"].as_str().unwrap_or_default().into();
    let of_cluster = Key { kind: Part::Cluster.kind(), namespace: tracked.record.key.namespace.clone(), name };
    give_way(tracked, tracked.controller.store.world(|world| world.earlier_namesake(world.get(&of_cluster)?)))?;
    let errand = Errand { access: &access, zone: None, controls, secrets: &Secrets::default() };
    match journal.part {
        Part::Cluster => cluster(journal, family, errand).await,
        Part::Pool => pool::keep(journal, family, errand).await,
        _ => machine(journal, family, errand).await,
    }
}

async fn cluster(journal: &Journal<'_>, family: &Family, errand: Errand<'_>) -> Result<Verdict, Problem> {
    let (tracked, access) = (journal.tracked, errand.access);
    let context = family.context(tracked, access.session.subscription());
    let zone = access.for_zone(tracked, context).await?;
    let memories = journal.memories().clone();
    // A spec that is refused must not get a finalizer or store its defaults.
    ClusterRecipe::new(context, &memories)?;
    if !journal.claim(&cluster_defaults(context)?).await? {
        return Ok(Verdict::Idle);
    }
    access.hold(tracked, zone.as_ref()).await?;
    // The cluster's claims count from here on, so of two objects that act at once at least one sees the other.
    let neighbours = &tracked.neighbours(errand.controls).await?;
    let recipe = ClusterRecipe::new(Context { neighbours, ..context }, &memories)?;
    Ok(Verdict::Ran(journal.run(&recipe, Errand { zone: zone.as_ref(), ..errand }).await.into()))
}

async fn machine(journal: &Journal<'_>, family: &Family, errand: Errand<'_>) -> Result<Verdict, Problem> {
    let (tracked, access, object) = (journal.tracked, errand.access, &journal.tracked.object);
    let context = family.context(tracked, access.session.subscription());
    // The bootstrap data is made from this Secret, so it cannot wait for that.
    if !contract::is_cloned(object) {
        cloud_config::write(tracked, context, access, &object["spec"]).await?;
    }
    let secret = bootstrap_secret(journal, family).await?;
    let bootstrap = secret.as_ref().and_then(bootstrap_in);
    let machine = Machine { machine: &family.machine, azure_machine: object, bootstrap };
    let recipe = MachineRecipe::new(context, machine, &journal.memories())?;
    refuse_rival(tracked, recipe.id())?;
    if !journal.claim(&machine_defaults(context, machine)?).await? {
        return Ok(Verdict::Idle);
    }
    access.hold(tracked, None).await?;
    Ok(Verdict::Ran(journal.run(&recipe, Errand { secrets: &recipe.secrets(), ..errand }).await.into()))
}

/// Refuses a VM or a scale set that another machine or pool has.
pub(super) fn refuse_rival(tracked: &Tracked<'_>, id: &ArmId) -> Result<(), Problem> {
    give_way(tracked, tracked.controller.store.world(|world| world.earlier_rival(&tracked.record, id)))
}

/// Fails with the problem that an earlier object causes, if there is one, and has that object's changes wake this one.
fn give_way(tracked: &Tracked<'_>, earlier: Option<(Key, Problem)>) -> Result<(), Problem> {
    let Some((first, problem)) = earlier else { return Ok(()) };
    tracked.controller.store.add_link(&tracked.record.key, Link::Edits(first));
    Err(problem)
}

/// Waits for the cluster and, unless something has been made already, for the data that a Machine's spec names.
pub(super) async fn bootstrap_secret(journal: &Journal<'_>, family: &Family) -> Result<Option<Secret>, Problem> {
    let tracked = journal.tracked;
    let waits = !tracked.controller.is_command();
    if waits && !contract::is_provisioned(&family.azure_cluster) {
        let name = family.azure_cluster["metadata"]["name"].as_str().unwrap_or_default();
        return Err(waiting(
            Reason::WaitingForClusterInfrastructure,
            format!("Waiting for AzureCluster {name} to be provisioned"),
        ));
    }
    let secret_name = contract::bootstrap_secret_of(&family.machine);
    let namespace = &tracked.record.key.namespace;
    let secret = match secret_name.and_then(|name| named_by(name, namespace)).filter(|name| name.0 == *namespace) {
        Some(name) => read_secret(tracked, &name).await?,
        None => None,
    };
    let is_new = tracked.object["spec"]["providerID"].is_null() && journal.memories().is_empty();
    let controller = tracked.controller;
    if secret.is_none() && controller.backend.is_shadow() && (is_new || !controller.is_remembered()) {
        // A plan shows the VM all the same, and masks this stand-in as it would the real data.
        let data = [("value".to_owned(), ByteString(format!("bootstrap data {KNOWN_LATER}").into_bytes()))].into();
        let metadata = ObjectMeta { uid: Some(String::new()), ..ObjectMeta::default() };
        return Ok(Some(Secret { metadata, data: Some(data), ..Secret::default() }));
    }
    if waits && is_new && secret.as_ref().and_then(bootstrap_in).is_none() {
        let owner = family.machine["kind"].as_str().unwrap_or("owner");
        let message = secret_name.map_or_else(
            || format!("Waiting for the bootstrap provider to set the {owner}'s bootstrap.dataSecretName"),
            |name| format!("Waiting for the bootstrap data under the key \"value\" of Secret {name:?}"),
        );
        return Err(waiting(Reason::WaitingForBootstrapData, message));
    }
    Ok(secret)
}

pub(super) fn bootstrap_in(secret: &Secret) -> Option<Bootstrap<'_>> {
    let data = secret.data.as_ref()?;
    Some(Bootstrap { value: &data.get("value")?.0, secret_uid: secret.metadata.uid.as_deref()? })
}

/// A wait that every new machine goes through.
fn waiting(reason: Reason, message: String) -> Problem {
    Problem { pace: Pace::OnChange, ..Problem::info(reason, message) }
}
