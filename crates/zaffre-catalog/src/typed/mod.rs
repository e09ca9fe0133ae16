//! A kind of its own for every writable ARM type, which is derived from ARM's facts when it is first used.
//!
//! Each provider is one API group. [`kind_names`](crate::kind_names) leaves these kinds out, since there are thousands.

mod fields;

use std::sync::{LazyLock, OnceLock};

use crate::text::{self, Slots, WELL_FORMED};
use crate::{DefaultName, GroupKind, Kind, KindName, Outputs, Owner, Scope, Verbs, Version, arm};

const SUFFIX: &str = ".zaffre.dev";
const RESOURCE_GROUP: GroupKind = GroupKind { group: "resources.azure.com", kind: "ResourceGroup" };

static PROVIDERS: LazyLock<Slots<Vec<Row>>> =
    LazyLock::new(|| text::slots(text::blocks(include_str!("../../generated/typed.txt"), "provider")));

struct Row {
    name: KindName,
    /// Objects are stored at the first.
    api_versions: Vec<&'static str>,
    kind: OnceLock<Kind>,
}

/// Whether an API group has the form of one of typed kinds, such as `microsoft.relay.zaffre.dev`.
pub fn is_group(group: &str) -> bool {
    group.ends_with(SUFFIX)
}

/// Every API group of typed kinds, in order.
pub fn groups() -> impl Iterator<Item = String> {
    arm::providers().map(group_of)
}

/// The API group of a provider, given in any case.
pub fn group_of(provider: &str) -> String {
    provider.to_ascii_lowercase() + SUFFIX
}

/// The typed kinds of one API group, in the order of their types. Derives none of them.
pub fn names_in(group: &str) -> impl Iterator<Item = &'static KindName> + use<> {
    rows(group).iter().map(|row| &row.name)
}

/// The typed kind of an ARM type, given in any case.
pub fn name_of(arm_type: &str) -> Option<&'static KindName> {
    names_in(&group_of(arm_type.split_once('/')?.0)).find(|name| name.arm_type.eq_ignore_ascii_case(arm_type))
}

pub(crate) fn kind(group: &str, name: &str) -> Option<&'static Kind> {
    let row = rows(group).iter().find(|row| row.name.kind == name)?;
    Some(row.kind.get_or_init(|| row.derive()))
}

fn rows(group: &str) -> &'static [Row] {
    // Every pattern is looked up here, and most installations never need the list itself.
    let provider = group.strip_suffix(SUFFIX).filter(|provider| arm::providers().any(|known| known == *provider));
    let Some((block, parsed)) = provider.and_then(|provider| PROVIDERS.get(provider)) else {
        return &[];
    };
    parsed.get_or_init(|| {
        let group = &*group.to_owned().leak();
        let row = |line: text::Line| {
            let mut words = line.words();
            let [kind, plural] = std::array::from_fn(|_| words.next().expect(WELL_FORMED));
            let name = KindName { group, kind, plural, arm_type: line.name };
            Row { name, api_versions: words.collect(), kind: OnceLock::new() }
        };
        text::lines(block).map(row).collect()
    })
}

impl Row {
    fn derive(&self) -> Kind {
        let KindName { group, kind: name, plural, arm_type } = self.name;
        let definition = |api_version: &&str| arm::resource_type(arm_type, api_version).expect(WELL_FORMED);
        let mut definitions: Vec<_> = self.api_versions.iter().map(definition).collect();
        let stored = definitions[0];
        let in_group = arm::Scopes { resource_group: true, ..arm::Scopes::default() };
        let is_in_group = definitions.iter().all(|definition| definition.scopes == in_group);
        definitions.sort_by_key(|definition| definition.api_version);
        let versions = definitions.into_iter().map(|definition| version(arm_type, definition, is_in_group));
        let versions: &[Version] = versions.collect::<Vec<_>>().leak();
        let owner = match arm_type.rsplit_once('/').map(|(parent, _)| parent).filter(|parent| parent.contains('/')) {
            None => Owner::Kind(RESOURCE_GROUP),
            Some(parent) => name_of(parent).map_or(Owner::Any, |of| Owner::Kind(GroupKind { group, kind: of.kind })),
        };
        Kind {
            group,
            name,
            plural,
            arm_type,
            scope: if is_in_group { Scope::ResourceGroup } else { Scope::Extension },
            owner,
            versions,
            storage: versions.iter().find(|version| version.api_version == stored.api_version).expect(WELL_FORMED),
            short_name: None,
            columns: &[],
        }
    }
}

fn version(arm_type: &'static str, definition: &'static arm::ResourceType, is_in_group: bool) -> Version {
    let signs = definition.api_version.chars().filter(char::is_ascii_alphanumeric);
    let (spec, status) = fields::of(definition, is_in_group);
    Version {
        name: format!("v{}", signs.collect::<String>().to_ascii_lowercase().trim_start_matches('v')).leak(),
        arm_type,
        api_version: definition.api_version,
        verbs: Verbs { get: definition.is_readable, head: false, put: true, delete: true },
        fixed_name: definition.fixed_name,
        default_name: DefaultName::MetadataName,
        spec,
        status,
        outputs: Outputs::default(),
    }
}
