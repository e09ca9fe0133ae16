//! Finds kinds in the generated text, and parses each when it is first asked for.

use std::sync::LazyLock;

use crate::arm_resource::{self, ARM_RESOURCE};
use crate::principals;
use crate::text::{self, Line, Packed, Slots, WELL_FORMED, keep, variant_named};
use crate::{
    Column, DefaultName, Field, GroupKind, Kind, KindName, Markers, Object, Output, Outputs, Owner, Role, Scope, Shape,
    Verbs, Version, WhenUnset,
};

const FILES: &[(&str, Packed)] = include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

static GROUPS: LazyLock<Slots<Group, Packed>> = LazyLock::new(|| text::slots(FILES.iter().copied()));
static COMMON: LazyLock<Group> = LazyLock::new(|| Group::new(include_str!("common.txt")));
static PRINCIPALS: LazyLock<Group> = LazyLock::new(|| Group::new(include_str!("principals.txt")));

/// Every kind but the [typed ones](crate::typed), ordered by group and name. Parses no group.
pub fn kind_names() -> &'static [KindName] {
    static NAMES: LazyLock<Vec<KindName>> = LazyLock::new(|| {
        let row = |line: Line| {
            let mut words = line.words();
            let [kind, plural, arm_type] = std::array::from_fn(|_| words.next().unwrap_or_default());
            KindName { group: line.name, kind, plural, arm_type }
        };
        let generated = text::lines(include_str!("../generated/kinds.txt")).map(row);
        let mut names: Vec<_> = generated.chain(principals::NAMES).chain([arm_resource::NAME]).collect();
        names.sort_by_key(|name| (name.group, name.kind));
        names
    });
    &NAMES
}

/// The kind with exactly this group (`network.azure.com`) and name (`VirtualNetwork`).
pub fn kind(group: &str, name: &str) -> Option<&'static Kind> {
    if arm_resource::is_named(group, name) {
        return Some(&ARM_RESOURCE);
    }
    if crate::typed::is_group(group) {
        return crate::typed::kind(group, name);
    }
    let position = kind_names().binary_search_by(|row| (row.group, row.kind).cmp(&(group, name))).ok()?;
    let row = &kind_names()[position];
    let (group, heading) = if principals::NAMES.contains(row) {
        (&*PRINCIPALS, row.arm_type)
    } else {
        let (file, parsed) = GROUPS.get(group)?;
        (parsed.get_or_init(|| Group::new(text::unpack(file))), name)
    };
    let (block, parsed) = group.kinds.get(heading)?;
    Some(parsed.get_or_init(|| group.kind(row, block)))
}

struct Group {
    kinds: Slots<Kind>,
    objects: Slots<Object>,
}

impl Group {
    fn new(file: &'static str) -> Self {
        Self { kinds: text::slots(text::blocks(file, "kind")), objects: text::slots(text::blocks(file, "object")) }
    }

    fn kind(&'static self, row: &KindName, block: &'static str) -> Kind {
        let mut lines = text::lines(block);
        let resource = lines.next().expect(WELL_FORMED);
        let (columns, lines): (Vec<_>, Vec<_>) = lines.partition(|line| line.name == "!column");
        let versions: &[Version] =
            lines.into_iter().map(|line| self.version(row, &resource, &line)).collect::<Vec<_>>().leak();
        let storage = resource.required("storage");
        Kind {
            group: row.group,
            name: row.kind,
            plural: row.plural,
            arm_type: row.arm_type,
            scope: resource.value("scope").map_or(Scope::ResourceGroup, variant_named),
            owner: match resource.value("owner").map(|owner| owner.split_once('/')) {
                None => Owner::None,
                Some(None) => Owner::Any,
                Some(Some((group, kind))) => Owner::Kind(GroupKind { group, kind }),
            },
            versions,
            storage: versions.iter().find(|version| version.name == storage).expect(WELL_FORMED),
            short_name: resource.value("shortName"),
            columns: columns.iter().map(column).collect::<Vec<_>>().leak(),
        }
    }

    fn version(&'static self, row: &KindName, resource: &Line, line: &Line) -> Version {
        let spec = line.required("spec");
        Version {
            name: line.name,
            arm_type: row.arm_type,
            api_version: line.value("api").unwrap_or_default(),
            verbs: Verbs {
                get: resource.flag("get"),
                head: resource.flag("head"),
                put: resource.flag("put"),
                delete: resource.flag("delete"),
            },
            fixed_name: line.value("fixedName"),
            default_name: if resource.flag("uuidName") { DefaultName::Uuid } else { DefaultName::MetadataName },
            spec: self.object(spec),
            status: self.object(line.required("status")),
            outputs: Outputs { secrets: self.outputs(spec, "secrets"), config_maps: self.outputs(spec, "configMaps") },
        }
    }

    /// The keys of `operatorSpec.<field>` in the spec with this id.
    fn outputs(&self, spec: &str, field: &str) -> &'static [Output] {
        let lines = |id: &str| text::lines(self.objects[id].0);
        // The kinds of Entra spell it `configmaps`.
        let child =
            |id: &str, name: &str| lines(id).find(|line| line.name.eq_ignore_ascii_case(name)).map(|it| it.second());
        let keys = child(spec, "operatorSpec").and_then(|operator_spec| child(operator_spec, field));
        let output = |line: Line| Output {
            key: line.name,
            from_status: line.value("fromStatus").map(|path| &*path.split('.').collect::<Vec<_>>().leak()),
        };
        keys.into_iter().flat_map(lines).map(output).collect::<Vec<_>>().leak()
    }

    fn object(&'static self, id: &str) -> &'static Object {
        let (block, parsed) = self.objects.get(id).or_else(|| COMMON.objects.get(id)).expect(WELL_FORMED);
        parsed.get_or_init(|| {
            let (mut fields, mut discriminator, mut arm_only) = (Vec::new(), None, Vec::new());
            for line in text::lines(block) {
                match line.name {
                    "!discriminator" => discriminator = Some(line.second()),
                    "!armOnly" => arm_only.push(&*line.list("arm").expect(WELL_FORMED).leak()),
                    _ => fields.push(self.field(&line)),
                }
            }
            Object { fields: fields.leak(), discriminator, arm_only: arm_only.leak() }
        })
    }

    fn field(&'static self, line: &Line) -> Field {
        let variant = line.value("variant");
        let arm = if line.flag("local") {
            variant.map(|_| Vec::new())
        } else {
            line.list("arm").or_else(|| Some(line.value("in").into_iter().chain([line.name]).collect()))
        };
        Field {
            name: line.name,
            shape: self.shape(line.second(), line),
            required: line.flag("required"),
            arm: arm.map(|path| &*path.leak()),
            role: variant.map(Role::Variant).or_else(|| line.value("role").map(variant_named)),
            when_unset: line.value("whenUnset").map_or(WhenUnset::Omit, variant_named),
            exclusive_with: line.value("exclusiveWith"),
            overridden_by: line.value("overriddenBy"),
            markers: markers(line),
        }
    }

    fn shape(&'static self, shape: &'static str, line: &Line) -> Shape {
        let inner = || keep(self.shape(text::inside(shape), line));
        match shape {
            "any" => Shape::Any,
            "boolean" => Shape::Boolean,
            "integer" => Shape::Integer(line.number_limits()),
            "number" => Shape::Number(line.number_limits()),
            "string" => Shape::String(line.string_limits()),
            _ if shape.starts_with('[') => Shape::Array(inner(), line.array_limits(shape)),
            _ if shape.starts_with('{') => Shape::Map(inner()),
            id => Shape::Object(self.object(id)),
        }
    }
}

fn column(line: &Line) -> Column {
    Column {
        name: line.second(),
        data_type: line.required("type"),
        json_path: line.required("path"),
        is_wide: line.flag("wide"),
    }
}

fn markers(line: &Line) -> &'static Markers {
    let markers = Markers {
        default: line.value("default").map(|json| serde_json::from_str(json).expect(WELL_FORMED)),
        list_keys: line.value("listKeys").map_or(&[], |keys| keys.split(',').collect::<Vec<_>>().leak()),
        merge: line.value("merge"),
        format: line.value("format"),
    };
    if markers == *Markers::NONE { Markers::NONE } else { keep(markers) }
}
