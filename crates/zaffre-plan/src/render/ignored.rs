//! The annotation that lists ignored fields, as paths into the ARM body.

use zaffre_catalog::{Role, Shape};
use zaffre_model::names::setting::IGNORE_FIELDS;
use zaffre_model::{FieldPath, Mistake, ObjectPath, Problem, Step};

use super::Subject;

/// One step of a path as it was typed.
enum Segment<'a> {
    /// A name after a dot: `.name`, or `."name"`.
    Dotted(&'a str),
    /// An unquoted word in brackets: `[*]`, `[0]` or `[name]`.
    Bare(&'a str),
    /// A quoted name in brackets: `["name"]`.
    Quoted(&'a str),
}

pub(super) fn paths(subject: &Subject) -> Result<Vec<FieldPath>, Problem> {
    let is_gap = |letter: char| letter == ',' || letter.is_whitespace();
    let mut rest = subject.annotation(IGNORE_FIELDS).unwrap_or_default().trim_start_matches(is_gap);
    let mut paths = Vec::new();
    while !rest.is_empty() {
        let mistake = |path: &str, what: Mistake| {
            let what = Mistake { message: format!("{path:?} {}", what.message), ..what };
            Problem::invalid(Mistake::new(ObjectPath::of_annotation(IGNORE_FIELDS), what))
        };
        let (segments, after) = parse(rest).ok_or_else(|| {
            let what = r#"is not a path such as spec.tags.team, spec.tags["a.b"] or spec.rules[*].name"#;
            mistake(rest.trim_end(), what.into())
        })?;
        let typed = rest.strip_suffix(after).unwrap_or(rest);
        paths.push(translate(Shape::Object(subject.version.spec), &segments).map_err(|what| mistake(typed, what))?);
        rest = after.trim_start_matches(is_gap);
    }
    Ok(paths)
}

/// The segments after `spec` of the first path, and the text after it.
fn parse(text: &str) -> Option<(Vec<Segment<'_>>, &str)> {
    let mut rest = text.strip_prefix("spec")?;
    let mut segments = Vec::new();
    loop {
        let segment;
        (segment, rest) = if let Some(inner) = rest.strip_prefix('.') {
            let end = inner.find(['.', '[', ',', '\n']).unwrap_or(inner.len());
            let (name, after) = quoted(inner).unwrap_or((inner[..end].trim_end(), &inner[end..]));
            (Segment::Dotted(name), after)
        } else if let Some(inner) = rest.strip_prefix('[') {
            match quoted(inner) {
                Some((name, after)) => (Segment::Quoted(name), after.strip_prefix(']')?),
                None => inner.split_once(']').map(|(name, after)| (Segment::Bare(name), after))?,
            }
        } else {
            let has_ended = rest.chars().next().is_none_or(|next| next == ',' || next.is_whitespace());
            return (has_ended && !segments.is_empty()).then_some((segments, rest));
        };
        if let Segment::Dotted(name) | Segment::Bare(name) = segment
            && (name.is_empty() || name.starts_with(['"', '\'']))
        {
            return None;
        }
        segments.push(segment);
    }
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(quote))
}

fn translate(mut shape: Shape, segments: &[Segment]) -> Result<FieldPath, Mistake> {
    let mut path = Vec::new();
    let mut is_opaque = false;
    for segment in segments {
        let (Segment::Dotted(name) | Segment::Bare(name) | Segment::Quoted(name)) = *segment;
        let is_star = name == "*" && !matches!(segment, Segment::Quoted(_));
        shape = match (shape, segment) {
            (Shape::Object(object), _) if !is_opaque => {
                let field = object.field(name).ok_or_else(|| format!("names no field: there is no {name:?}"))?;
                let arm = field.arm.ok_or_else(|| format!("cannot be ignored: {name} is no part of Azure's body"))?;
                path.extend(FieldPath::of_keys(arm.iter().copied()).0);
                is_opaque = !matches!(field.role, None | Some(Role::Variant(_)));
                // Azure has a map where the spec has a list of identities.
                if field.role == Some(Role::IdentityMap) { field.shape.element() } else { field.shape }
            }
            (Shape::Array(item, _), Segment::Bare(_) | Segment::Quoted(_)) => {
                let step = item_step(segment, name);
                if matches!(step, Step::Named(_)) && (is_opaque || !may_have_name(*item)) {
                    return Err(Mistake::advised("picks an item by name, but these items have none", "use [*]"));
                }
                path.push(step);
                *item
            }
            (Shape::Array(..), Segment::Dotted(_)) => return Err(format!("needs [*] or [NAME] before {name:?}").into()),
            (Shape::Any, Segment::Bare(_)) => {
                path.push(item_step(segment, name));
                Shape::Any
            }
            (Shape::Map(_) | Shape::Any, _) if is_star => {
                return Err(Mistake::advised("has a * for a key", "name each key, or the whole map"));
            }
            (Shape::Map(_) | Shape::Any, _) => {
                path.push(Step::Key(name.to_owned()));
                if let Shape::Map(value) = shape { *value } else { Shape::Any }
            }
            _ => {
                let advice = r#"quote a key with dots, as in ["a.b"]"#;
                return Err(Mistake::advised(format!("goes below a single value at {name:?}"), advice));
            }
        };
    }
    Ok(FieldPath(path))
}

fn item_step(segment: &Segment, name: &str) -> Step {
    match (segment, name.parse()) {
        (Segment::Bare("*"), _) => Step::Each,
        (Segment::Bare(_), Ok(index)) => Step::Index(index),
        _ => Step::Named(name.to_owned()),
    }
}

fn may_have_name(item: Shape) -> bool {
    match item {
        Shape::Object(object) => object.fields.iter().any(|field| match field.arm {
            Some([]) => may_have_name(field.shape),
            arm => arm == Some(&["name"]),
        }),
        other => matches!(other, Shape::Any | Shape::Map(_)),
    }
}
