//! From the spec of an Entra object to its body, and to what it is looked for by.
//!
//! Entra chooses an object's id, and a display name is not unique, so neither can name an object before it is made. A
//! group or an application that zaffre makes gets a key of zaffre's as its `uniqueName`, and is known by that key. Any
//! other is known by its object id. A service principal is known by its application and its tenant.

use serde_json::{Value, json};
use uuid::Uuid;
use zaffre_model::names::record;
use zaffre_model::{ArmId, Desired, FieldPath, Principal, Problem};

use super::{Names, guid, property};
use crate::render::{Entry, Gap, Lookup, Store, Subject, invalid, pointer, text};

/// The lists of a group that hold other directory objects.
pub const RELATIONS: [&str; 2] = ["owners", "members"];
/// The list of an application that holds the issuers whose tokens it trusts.
pub const FEDERATED: &str = "federatedIdentityCredentials";
/// The lists of an application whose order means nothing, so that both sides of a comparison sort them.
pub const SETS: [&str; 5] =
    ["/identifierUris", "/tags", "/web/redirectUris", "/spa/redirectUris", "/publicClient/redirectUris"];
const USUAL_AUDIENCE: &str = "api://AzureADTokenExchange";

pub(super) fn stored_name(subject: &Subject) -> Option<String> {
    let id = record::IDS.into_iter().find_map(|name| subject.annotation(name)?.parse::<ArmId>().ok())?;
    id.is_of_type(subject.arm_type()).then(|| id.name().to_owned())
}

/// Whether the object asks only to read what exists.
pub fn only_adopts(object: &Value) -> bool {
    object["spec"]["operatorSpec"]["creationMode"] == "AdoptOnly"
}

/// The key that follows from these words. It is a UUID of version 8, which no object id is.
pub fn key_of(words: &[&str]) -> String {
    let digest = Uuid::new_v5(&Uuid::NAMESPACE_URL, json!(words).to_string().as_bytes());
    uuid::Builder::from_custom_bytes(digest.into_bytes()).into_uuid().to_string()
}

/// Whether the name in an id is a key of zaffre's, and so cannot be an object id.
pub fn is_key(name: &str) -> bool {
    Uuid::try_parse(name).is_ok_and(|name| name.get_version_num() == 8)
}

/// The name in the id of an application's service principal in a tenant, which is empty where the credential names none.
pub fn principal_name(app_id: &str, tenant: &str) -> String {
    [app_id, tenant].join("@").trim_end_matches('@').to_lowercase()
}

/// What the spec says of the Entra object that it means.
pub struct Sought {
    /// The display name.
    pub display_name: Option<String>,
    /// The application of a service principal.
    pub app_id: Option<String>,
    /// The object id that ASO, or a user, has put in the annotation.
    pub object_id: Option<String>,
    /// No object of that display name is to be adopted.
    pub always_creates: bool,
}

impl Sought {
    /// None if the application's id is exported later.
    pub fn of(subject: &Subject, lookup: &dyn Lookup) -> Result<Option<Self>, Problem> {
        const FIELD: &str = "spec.appIdFromConfig";
        let spec = subject.spec();
        let mut app_id = text(spec, "appId").map(|id| guid(id, "spec.appId")).transpose()?;
        if let Some(given) = spec.get("appIdFromConfig").filter(|given| !given.is_null()) {
            let entry = Entry::one(Store::ConfigMap, given, FIELD)?;
            app_id = match entry.read(lookup, FIELD) {
                Err(_) if entry.is_exported_later(lookup) => return Ok(None),
                read => Some(guid(read?.0.as_str().unwrap_or_default(), FIELD)?),
            };
        }
        Ok(Some(Self {
            display_name: text(spec, "displayName").map(str::to_owned),
            app_id,
            object_id: subject.annotation(record::RESOURCE_ID).and_then(|id| guid(id, "").ok()),
            always_creates: spec["operatorSpec"]["creationMode"] == "AlwaysCreate",
        }))
    }
}

pub(super) fn reshape(
    principal: Principal,
    subject: &Subject,
    desired: &mut Desired,
    gaps: &mut [Gap],
) -> Result<(), Problem> {
    // What follows the create, such as a federated credential, needs the object's id and so a write of its own.
    desired.on_create.is_partial = true;
    let (spec, properties) = (subject.spec(), &mut desired.body["properties"]);
    match principal {
        Principal::Group => {
            if spec["membershipType"] == "assignedm365" {
                properties["isUnified"] = true.into();
            }
            for list in RELATIONS.into_iter().filter(|list| spec[*list].is_array()) {
                properties[list] = json!(relatives(list, &properties[list], gaps)?);
            }
            desired.emptied.clear();
        }
        Principal::Application => {
            sort_sets(properties);
            complete_credentials(spec, properties)?;
            desired.shared_lists.push(property(FEDERATED));
            desired.emptied.retain(|path| *path != property(FEDERATED));
        }
        _ if ["appId", "appIdFromConfig", "displayName"].iter().all(|field| spec[*field].is_null()) => {
            return Err(invalid("spec", "give appId or displayName"));
        }
        _ => {
            if let Some(Value::String(app_id)) = properties.get_mut("appId") {
                *app_id = guid(app_id, "spec.appId")?;
            }
        }
    }
    Ok(())
}

/// A list that lacks an id so far is unknown as a whole, since its items are told apart by their ids.
fn relatives(list: &str, filled: &Value, gaps: &mut [Gap]) -> Result<Names, Problem> {
    let (path, field): (FieldPath, _) = (property(list), format!("spec.{list}"));
    let mut unknown = 0;
    for gap in gaps.iter_mut().filter(|gap| gap.path.0.starts_with(&path.0)) {
        (gap.pointer, gap.path) = (pointer(&path), path.clone());
        unknown += 1;
    }
    let all = zaffre_model::json::items(filled);
    let ids: Vec<_> = all.iter().filter_map(|item| item["name"].as_str()).collect();
    if ids.len() + unknown < all.len() {
        return Err(invalid(&field, "each needs either objectID or objectIDFromConfig"));
    }
    ids.into_iter().map(|id| guid(id, &field)).collect()
}

/// Sorts the [`SETS`] of an application.
pub fn sort_sets(properties: &mut Value) {
    for place in SETS {
        if let Some(Value::Array(items)) = properties.pointer_mut(place) {
            items.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
            items.dedup();
        }
    }
}

fn complete_credentials(spec: &Value, properties: &mut Value) -> Result<(), Problem> {
    let given = zaffre_model::json::items(&spec[FEDERATED]);
    for (index, credential) in given.iter().enumerate() {
        let field = format!("spec.{FEDERATED}[{index}]");
        let lacks = |name: &&str| credential[*name].is_null() && credential[format!("{name}FromConfig")].is_null();
        if let Some(name) = ["issuer", "subject"].into_iter().find(lacks) {
            return Err(invalid(&field, format!("give {name} or {name}FromConfig")));
        }
        let name = |credential: &Value| credential["name"].as_str().map(str::to_lowercase);
        if given[..index].iter().any(|other| name(other) == name(credential)) {
            return Err(invalid(&field, "another credential has the same name"));
        }
        let audiences = &mut properties[FEDERATED][index]["audiences"];
        if audiences.is_null() {
            *audiences = json!([USUAL_AUDIENCE]);
        }
    }
    Ok(())
}
