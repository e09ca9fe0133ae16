//! Writes the file of one API group.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::arm_facts::Wanted;
use super::definitions::Resource;
use super::fields::{Content, Field};
use super::library::Library;
use super::naming;
use super::overlay::{Group, Kind, Overlay, Verb};
use super::rules;
use super::table::Summary;
use super::text::{self, Limits, Line, Objects};
use super::tweaks::{Entries, Tweak};
use super::walk::{Side, Walk};

const RESOURCE_GROUP: &str = "Microsoft.Resources/resourceGroups";

pub struct Generated {
    pub text: String,
    pub summaries: Vec<Summary>,
    /// The ARM types that the kinds call.
    pub types: Vec<Wanted>,
}

/// One version of one kind.
struct Served<'a> {
    name: &'a str,
    version: &'a str,
    api_version: String,
    kind: &'a Kind,
    resource: Resource<'a>,
    scope: &'static str,
    /// `<group>/<Kind>`, or `any`.
    owner: Option<String>,
}

pub fn generate(stem: &str, group: &Group, overlay: &Overlay, library: &Library) -> Result<Generated> {
    let mut served = Vec::new();
    for (name, kind) in &group.kinds {
        for version in &kind.versions {
            served.push(Served::new(name, kind, version, overlay, library).with_context(|| format!("{stem}/{name}"))?);
        }
    }
    // Oldest first, so that a new version does not rename the objects that it shares.
    served.sort_by(|a, b| (&a.api_version, a.name, a.version).cmp(&(&b.api_version, b.name, b.version)));

    let entries: BTreeMap<_, _> =
        group.kinds.iter().map(|(name, kind)| (&**name, Entries::new(&kind.fields))).collect();
    let mut objects = Objects::default();
    let mut lines = Vec::new();
    for one in &served {
        let line = one.line(group, &entries[one.name], &mut objects);
        lines.push(line.with_context(|| format!("{stem}/{} {}", one.name, one.version))?);
    }

    let mut blocks = vec![text::HEADER.to_owned()];
    let mut summaries = Vec::new();
    for (name, kind) in &group.kinds {
        let unused = entries[name.as_str()].unused();
        ensure!(
            unused.is_empty() || kind.is_partial,
            "{stem}/{name} has entries that match no field: {}",
            unused.join(", ")
        );
        let (versions, lines): (Vec<_>, Vec<_>) = served.iter().zip(&lines).filter(|(one, _)| one.name == name).unzip();
        let storage = versions.iter().find(|one| one.version == kind.storage);
        let storage = storage.with_context(|| format!("{stem}/{name} does not serve its storage version"))?;
        let body = [storage.placement()].into_iter().chain(lines.into_iter().cloned());
        blocks.push(format!("\nkind {name}\n{}", text::body(body)));
        summaries.push(Summary {
            group: naming::group(stem),
            name: name.clone(),
            plural: kind.plural.clone().unwrap_or_else(|| naming::plural(name)),
            arm_type: kind.arm_type.clone(),
            owner: storage.owner.clone(),
            versions: versions.iter().map(|one| one.version.to_owned()).collect(),
        });
    }
    blocks.push(objects.text());
    Ok(Generated { text: blocks.concat(), summaries, types: served.iter().map(Served::wanted).collect() })
}

impl<'a> Served<'a> {
    fn new(name: &'a str, kind: &'a Kind, version: &'a str, overlay: &Overlay, library: &'a Library) -> Result<Self> {
        let api_version = naming::api_version(version)?;
        let resource = library.get(&kind.arm_type, kind.borrow.get(&api_version).unwrap_or(&api_version))?;
        let (scope, owner) = match *resource.scopes() {
            [] => bail!("{} cannot be written", kind.arm_type),
            [scope @ ("tenant" | "subscription")] => (scope, None),
            [scope @ "resourceGroup"] => {
                let parent = kind.owner.as_deref().or(naming::parent_type(&kind.arm_type)).unwrap_or(RESOURCE_GROUP);
                (scope, Some(overlay.kind_of(parent).with_context(|| format!("its owner, {parent}, has no kind"))?))
            }
            _ => ("extension", Some("any".to_owned())),
        };
        Ok(Self { name, version, api_version, kind, resource, scope, owner })
    }

    fn wanted(&self) -> Wanted {
        Wanted {
            arm_type: self.kind.arm_type.clone(),
            api_version: self.api_version.clone(),
            defined_at: self.resource.api_version.to_owned(),
        }
    }

    /// The first line of a kind, with what its versions share.
    fn placement(&self) -> Line {
        let verbs = [(Verb::Get, "get"), (Verb::Head, "head"), (Verb::Put, "put"), (Verb::Delete, "delete")];
        let line = Line::new("!resource").value("scope", self.scope).optional("owner", self.owner.as_ref());
        let line = line.value("storage", self.version).flag("uuidName", self.kind.uuid_name);
        verbs.iter().fold(line, |line, (verb, name)| line.flag(name, self.kind.verbs.contains(verb)))
    }

    fn line(&self, group: &Group, entries: &Entries, objects: &mut Objects) -> Result<Line> {
        let mut walk = |side| {
            let walk = Walk {
                side,
                arm_type: &self.kind.arm_type,
                api_version: &self.api_version,
                null_when_unset: group.null_when_unset,
                entries,
                objects,
                ancestors: Vec::new(),
            };
            walk.root(self.resource.body)
        };
        let (mut spec, mut status) = (walk(Side::Spec)?, walk(Side::Status)?);
        spec.fields.extend(self.naming_fields(entries));
        spec.fields.push(self.operator_spec(objects)?);
        status.fields.push(Field::local("conditions", "[Condition]").with("role", "conditions"));

        Ok(Line::new(self.version)
            .value("api", &self.api_version)
            .value("spec", self.add(objects, "spec", spec)?)
            .value("status", self.add(objects, "status", status)?)
            .optional("fixedName", self.resource.fixed_name()))
    }

    /// The fields that make up the URL.
    fn naming_fields(&self, entries: &Entries) -> Vec<Field> {
        let mut fields = Vec::new();
        if let Some(owner) = &self.owner {
            let shape = if owner == "any" { "AnyOwner" } else { "Owner" };
            fields.push(Field::local("owner", shape).required(true).with("role", "owner"));
        }
        if self.resource.fixed_name().is_none() {
            let tweaks = entries.at("name", &self.api_version);
            let limits = rules::checks(&self.resource.name_limits(), &tweaks);
            fields.push(Field::local("azureName", "string").with("role", "azureName").limited(limits));
            if tweaks.has(&Tweak::FromConfig) {
                fields.push(Field::local("azureNameFromConfig", "KeyOf").with("role", "azureNameFromConfig"));
            }
        }
        fields
    }

    fn operator_spec(&self, objects: &mut Objects) -> Result<Field> {
        let expressions = |name| Field::local(name, "[Expression]").with("role", "expressionOutput");
        let mut fields = vec![expressions("configMapExpressions"), expressions("secretExpressions")];
        if self.kind.naming_convention {
            let values = vec!["random".to_owned(), "stable".to_owned()];
            fields.push(Field::local("namingConvention", "string").limited(Limits { values, ..Limits::default() }));
        }
        for (name, values) in &self.kind.options {
            fields.push(Field::local(name, "string").limited(Limits { values: values.clone(), ..Limits::default() }));
        }
        let secrets = self.kind.secrets.iter().map(|key| (key, &None)).collect::<Vec<_>>();
        let config_maps = self.kind.config_maps.iter().collect();
        for (name, role, keys) in [("secrets", "secretOutput", secrets), ("configMaps", "configMapOutput", config_maps)]
        {
            let mut outputs = Vec::new();
            for (key, from_status) in keys.into_iter().filter(|(key, _)| key.covers(&self.api_version)) {
                let output = Field::local(&key.name, "Destination").with("role", role);
                outputs.push(from_status.iter().fold(output, |output, path| output.with("fromStatus", path)));
            }
            if !outputs.is_empty() {
                fields.push(Field::local(name, &self.add(objects, name, outputs.into())?));
            }
        }
        let shape = self.add(objects, "operatorSpec", fields.into())?;
        Ok(Field::local("operatorSpec", &shape).with("role", "operatorSpec"))
    }

    fn add(&self, objects: &mut Objects, part: &str, content: Content) -> Result<String> {
        Ok(objects.add(&format!("{}.{part}", self.name), &self.api_version, content.text()?))
    }
}
