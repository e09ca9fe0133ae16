//! Sites and their slots, whose `siteConfig` lives in the child `config/web`.

use serde_json::{Map, Value};
use zaffre_catalog::arm::{self, Object, Shape};

use super::{Draft, Provider};
use crate::arm::Call;
use crate::schema::{self, UnknownFields};
use crate::store::{Resource, Store};
use crate::{Refusal, json};

const CONFIG: &str = "config/web";
/// The settings that a site's own body shows, in every GET of a site that Azure Service Operator recorded.
const SHOWN_BY_SITE: [&str; 7] = [
    "acrUseManagedIdentityCreds",
    "alwaysOn",
    "functionAppScaleLimit",
    "http20Enabled",
    "linuxFxVersion",
    "minimumElasticInstanceCount",
    "numberOfWorkers",
];
/// The newest definition marks these as write-only. Older ones lack the mark, but Azure hides them there too.
const NEVER_SHOWN: [&str; 3] = ["appSettings", "connectionStrings", "metadata"];

/// The newest definition of `siteConfig`, which is also that of the properties of `config/web`.
fn definition() -> Option<&'static Object> {
    const TYPE: &str = "Microsoft.Web/sites";
    let site = arm::resource_type(TYPE, arm::api_versions(TYPE).last()?)?.body.get();
    ["properties", "siteConfig"].into_iter().try_fold(site, |object, name| match object.property(name)?.shape {
        Shape::Object(inner) => Some(inner.get()),
        _ => None,
    })
}

fn is_web(config: &Resource) -> bool {
    config.id.name().eq_ignore_ascii_case("web")
}

/// Each setting that is named replaces the earlier one as a whole, and the others stay.
fn overlay(earlier: &Value, named: &Value, unknown: UnknownFields) -> Result<Value, Refusal> {
    let named = match definition().filter(|_| !named.is_null()) {
        Some(definition) => schema::shape(named.clone(), definition, unknown)?,
        None => named.clone(),
    };
    let all = [earlier, &named].into_iter().filter_map(Value::as_object).flatten();
    let kept = all.filter(|(name, value)| !value.is_null() && !NEVER_SHOWN.contains(&name.as_str()));
    Ok(kept.map(|(name, value)| (name.clone(), value.clone())).collect())
}

pub(super) struct Site;

impl Provider for Site {
    fn hand_down(
        &self,
        store: &Store,
        site: &mut Resource,
        sent: &Value,
        unknown: UnknownFields,
    ) -> Result<Option<Resource>, Refusal> {
        json::take(&mut site.body, "/properties/siteConfig");
        let named = &sent["properties"]["siteConfig"];
        if !named.is_object() {
            return Ok(None);
        }
        let mut config = store.setting(site, CONFIG);
        config.body["properties"] = overlay(config.properties(), named, unknown)?;
        Ok(Some(config))
    }

    fn show(&self, store: &Store, site: &Resource, view: &mut Value) {
        let all = definition().into_iter().flat_map(|definition| definition.properties);
        let mut shown: Map<_, _> = all.map(|setting| (setting.name.to_owned(), Value::Null)).collect();
        let config = store.setting(site, CONFIG);
        shown.extend(SHOWN_BY_SITE.map(|name| (name.to_owned(), config.properties()[name].clone())));
        json::set(view, "/properties/siteConfig", shown);
    }
}

pub(super) struct Config;

impl Provider for Config {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        if let Some(previous) = draft.previous.filter(|previous| is_web(previous)) {
            draft.resource.body["properties"] =
                overlay(previous.properties(), &draft.sent["properties"], UnknownFields::Kept)?;
        }
        Ok(())
    }

    fn admit_delete(&self, _: &Store, config: &Resource, call: &Call) -> Result<(), Refusal> {
        if is_web(config) { Err(call.not_allowed()) } else { Ok(()) }
    }

    fn show(&self, _: &Store, config: &Resource, view: &mut Value) {
        if is_web(config) {
            for name in NEVER_SHOWN {
                json::set(view, &format!("/properties/{name}"), Value::Null);
            }
        }
    }
}
