//! Gives each object that ASO shows Ready the memory that zaffre would have, had it made that write itself.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use zaffre_model::names::record;
use zaffre_model::{
    Answer, ArmId, Facts, Memory, Origin, Pace, Policy, Principal, Problem, Query, QueryKind, Reason, Round, Rounds,
};
use zaffre_object::lookup::{Demand, Surroundings};
use zaffre_object::{Controls, Meta, Record, World};
use zaffre_plan::principals::directory::principal_name;
use zaffre_plan::{Context, Dependency, Input, Mode, ObjectRecipe, decide};

use super::access::{Access, input_of};
use super::annotation;
use super::api::{Api, each};
use super::object::{Converted, Remembered, is_ready};
use super::operators::Product;
use super::report::{Report, about};
use super::survey::Survey;
use zaffre_files::Azure;
use zaffre_files::live::{Name, name_of, title};

/// What the objects name.
struct Named {
    world: World,
    inputs: HashMap<(String, Dependency), Input>,
}

fn stored_id(one: &Converted) -> Option<ArmId> {
    annotation(&one.object, record::RESOURCE_ID).or(one.object["status"]["id"].as_str())?.parse().ok()
}

/// The memories of those among `names` that are managed. One that is not Ready remembers only that the resource is ours.
pub(super) async fn gather(
    (api, survey, access): (&Api, &Survey, &mut Access<'_>),
    objects: &BTreeMap<Name, Converted>,
    names: impl Iterator<Item = &Name>,
    report: &mut Report,
) -> anyhow::Result<HashMap<Name, Remembered>> {
    let (mut around, mut jobs) = (Named::of(objects), Vec::new());
    let (mut unready, mut memories) = (Vec::new(), HashMap::new());
    for one in names.map(|name| &objects[name]) {
        let settings = &access.installation(Product::Aso, &one.object).await?.settings;
        let policy = match Controls::of_manifest(&one.subject(), survey.namespace_of(&one.object), &settings.defaults) {
            Ok(controls) => controls.rules.policy,
            Err(problem) => {
                report.blockers.push(about(&one.object, problem.message));
                continue;
            }
        };
        if policy != Policy::Skip && one.object["status"]["id"].is_string() {
            memories.insert(name_of(&one.object), made().into());
        }
        let is_done = is_ready(&one.object) || Meta::of(&one.object).is_deleting();
        if let Some(principal) = one.kind.principal().filter(|_| is_done) {
            around.read_inputs(api, one).await?;
            let azure = if principal.is_user() { None } else { access.of_object(&one.object, None, report).await? };
            let tenant = azure.map(|azure| azure.session().credential().tenant.clone()).unwrap_or_default();
            match around.of_principal(one, principal, &tenant) {
                Ok(it) if policy == Policy::Skip => {
                    drop(memories.insert(name_of(&one.object), Remembered { memory: Memory::default(), ..it }));
                }
                Ok(it) => drop(memories.insert(name_of(&one.object), it)),
                Err(problem) => {
                    report.notes.push(about(&one.object, format!("it gets no memory: {}", problem.message)));
                }
            }
            continue;
        }
        let Some(id) = stored_id(one).filter(|_| is_ready(&one.object)) else {
            let news = if Meta::of(&one.object).is_deleting() {
                "it is being deleted, and zaffre will go on with that"
            } else {
                "it is not Ready, so zaffre will write whatever differs"
            };
            report.notes.extend((policy != Policy::Skip).then(|| about(&one.object, news)));
            unready.push(&one.object);
            continue;
        };
        let azure = access.of_object(&one.object, id.subscription(), report).await?;
        if let Some(azure) = azure.filter(|_| policy != Policy::Skip) {
            around.read_inputs(api, one).await?;
            jobs.push((one, id, azure));
        }
    }
    for object in unready {
        access.prove(object, report).await?;
    }
    note_duplicates(jobs.iter().map(|(one, id, _)| (id, &one.object)), report);
    let found = each(&jobs, async |(one, id, azure)| Ok(around.memory(one, id, azure).await)).await?;
    for ((Converted { object, .. }, ..), found) in jobs.iter().zip(found) {
        match found {
            Ok(Some(memory)) => {
                let paths: Vec<_> = memory.outcome.leftovers.iter().map(|leftover| leftover.path.as_str()).collect();
                report.leftovers.extend((!paths.is_empty()).then(|| about(object, paths.join(", "))));
                memories.insert(name_of(object), memory.into());
            }
            Ok(None) => report.notes.push(about(object, "its resource is gone or has failed, so zaffre will write it")),
            // An object may stay Ready for a while after what it names has gone.
            Err(problem) if problem.pace == Pace::OnChange && problem.severity != zaffre_model::Severity::Error => {
                report.notes.push(about(object, format!("it gets no memory: {}", problem.message)));
            }
            Err(problem) => report.blockers.push(about(object, problem.message)),
        }
    }
    Ok(memories)
}

fn made() -> Memory {
    Memory { origin: Some(Origin::Made), ..Memory::default() }
}

/// ASO shows each of them Ready.
fn note_duplicates<'a>(managed: impl Iterator<Item = (&'a ArmId, &'a Value)>, report: &mut Report) {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    for (id, object) in managed {
        by_id.entry(id).or_default().push(title(&name_of(object)));
    }
    for titles in by_id.values().filter(|titles| titles.len() > 1) {
        let (titles, reason) = (titles.join(" and "), Reason::DuplicateResource);
        report.notes.push(format!(
            "{titles} manage one resource; unless their specs are equal, all but one will show {reason}"
        ));
    }
}

impl Named {
    fn of(objects: &BTreeMap<Name, Converted>) -> Self {
        let mut world = World::default();
        for (one, id) in objects.values().filter_map(|one| Some((one, stored_id(one)?))) {
            let record = Arc::new(Record::of_manifest(&one.subject()));
            world.put(record.clone());
            world.tell_ids(&record.key, vec![id]);
        }
        Self { world, inputs: HashMap::new() }
    }

    async fn read_inputs(&mut self, api: &Api, one: &Converted) -> anyhow::Result<()> {
        let (namespace, _) = name_of(&one.object);
        for dependency in zaffre_plan::dependencies(&one.subject()) {
            let (plural, name) = match dependency.clone() {
                Dependency::Secret(name) => ("secrets", name),
                Dependency::ConfigMap(name) => ("configmaps", name),
                Dependency::Owner(_) | Dependency::Object(_) => continue,
            };
            if let Entry::Vacant(place) = self.inputs.entry((namespace.clone(), dependency))
                && let Some(found) = api.find_core(&namespace, plural, &name).await?
            {
                place.insert(input_of(&found));
            }
        }
        Ok(())
    }

    /// ASO writes a user or an Entra object whole in every pass, so Ready vouches for it, and no server need be in reach.
    fn of_principal(&self, one: &Converted, principal: Principal, tenant: &str) -> Result<Remembered, Problem> {
        let (subject, (namespace, _)) = (one.subject(), name_of(&one.object));
        let lookup =
            Surroundings { world: &self.world, namespace: &namespace, inputs: &self.inputs, demand: Demand::Ids };
        let name = match principal {
            Principal::ServicePrincipal => {
                one.object["status"]["appId"].as_str().map(|app_id| principal_name(app_id, tenant))
            }
            _ => annotation(&one.object, record::RESOURCE_ID).map(str::to_lowercase),
        };
        let id = if principal.is_user() {
            zaffre_plan::locate(&subject, &lookup, &Context { subscription: "", allow_other_subscriptions: true })?.id
        } else {
            let id = name.and_then(|name| ArmId::build(None, principal.arm_type(), &name).ok());
            id.ok_or_else(|| Problem::invalid("ASO has stored no id for it"))?
        };
        // Without its Secret the password is not known to be in place, and is sent once that is back.
        let recipe =
            ObjectRecipe::new(&subject, id.clone(), &lookup, Mode::Write).ok().filter(|_| is_ready(&one.object));
        let memory = recipe.and_then(|recipe| decide::aftermath::inherit(recipe.preview(), &recipe.preview().body));
        Ok(Remembered { memory: memory.unwrap_or_else(made), new_id: Some(id) })
    }

    /// None if Azure has no working resource.
    async fn memory(&self, one: &Converted, id: &ArmId, azure: &Azure) -> Result<Option<Memory>, Problem> {
        let (subject, (namespace, _)) = (one.subject(), name_of(&one.object));
        let lookup =
            Surroundings { world: &self.world, namespace: &namespace, inputs: &self.inputs, demand: Demand::Ids };
        let context = Context { subscription: azure.subscription(), allow_other_subscriptions: false };
        let located = zaffre_plan::locate(&subject, &lookup, &context)?.id;
        if located != *id {
            let message = format!("it stands for {id}, and zaffre would look for it at {located}");
            return Err(Problem::error(Reason::ResourceIdChanged, message));
        }
        let (recipe, mut facts) = (ObjectRecipe::new(&subject, located, &lookup, Mode::Write)?, Facts::default());
        let mut rounds = Rounds::default();
        let desired = loop {
            let mut wants = match rounds.next(&recipe, &facts) {
                Round::New(wants) => wants,
                Round::Last(report) => return Err(report.problem.expect("a recipe asks or refuses")),
            };
            if let Some(desired) = wants.present.pop() {
                break desired;
            }
            for query in wants.queries {
                let answer = azure.read(&query, recipe.secrets()).await?;
                facts.answers.insert(query, answer.into());
            }
        };
        let kind = if desired.has_get { QueryKind::Get } else { QueryKind::Head };
        Ok(match azure.read(&Query::new(kind, id.url_path(), &desired.api_version), recipe.secrets()).await? {
            Answer::Found(live) => decide::aftermath::inherit(&desired, &live),
            Answer::NotFound => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use zaffre_model::Rules;
    use zaffre_plan::decide::{Situation, Step};

    use super::*;

    fn ready(kind: &str, spec: &Value, annotations: &Value) -> Converted {
        let kind = zaffre_catalog::kind("dbformysql.azure.com", kind).unwrap();
        let object = json!({
            "apiVersion": format!("{}/{}", kind.group, kind.storage.name), "kind": kind.name, "spec": spec,
            "metadata": { "namespace": "shop", "name": "app", "generation": 1, "annotations": annotations },
            "status": { "conditions": [{ "type": "Ready", "status": "True", "observedGeneration": 1 }] },
        });
        Converted { kind, version: kind.storage, object }
    }

    #[test]
    fn a_user_of_aso_counts_as_made_and_gets_its_password_only_once_that_changes() {
        let server_id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.DBforMySQL/flexibleServers/db";
        let server = ready(
            "FlexibleServer",
            &json!({ "azureName": "db", "owner": { "name": "g" } }),
            &json!({ record::RESOURCE_ID: server_id }),
        );
        let local = json!({ "serverAdminUsername": "me", "password": { "name": "app", "key": "password" } });
        let spec = json!({ "owner": { "name": "app" }, "privileges": ["select"], "localUser": local });
        let user = ready("User", &spec, &json!({}));
        let mut around = Named::of(&[(name_of(&server.object), server)].into());
        let secret = ("shop".to_owned(), Dependency::Secret("app".into()));
        let holding = |password: &str| Input { uid: "uid".into(), data: [("password".into(), password.into())].into() };
        around.inputs.insert(secret.clone(), holding("old"));

        let Remembered { memory, new_id } = around.of_principal(&user, Principal::MySqlUser, "").unwrap();
        let id = new_id.unwrap();
        assert_eq!(id.as_str(), format!("{server_id}/users/app"));
        let properties = json!({ "signIn": "Local", "privileges": [{ "name": "SELECT" }], "databasePrivileges": [] });
        let live = json!({ "properties": properties, "systemData": Principal::marking(false) });
        for (password, is_settled) in [("old", true), ("new", false)] {
            around.inputs.insert(secret.clone(), holding(password));
            let lookup =
                Surroundings { world: &around.world, namespace: "shop", inputs: &around.inputs, demand: Demand::Ids };
            let recipe = ObjectRecipe::new(&user.subject(), id.clone(), &lookup, Mode::Write).unwrap();
            let (rules, now) = (&Rules::default(), jiff::Timestamp::UNIX_EPOCH);
            let decision = decide::converge(
                Situation { desired: recipe.preview(), live: Some(&live), rules, now },
                memory.clone(),
            );
            assert_eq!((decision.step == Step::Settled, decision.memory.is_made()), (is_settled, true));
        }
    }
}
