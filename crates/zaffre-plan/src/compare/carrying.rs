//! Which of the fields that Azure shows, and that the spec does not set, an update sends back.

use std::collections::{BTreeSet, VecDeque};

use serde_json::{Map, Value};
use zaffre_catalog::arm::{self, Shape};
use zaffre_catalog::quirks;
use zaffre_model::{Desired, Step};

use super::body::Mark;
use super::compose::Update;
use super::differences::matches;
use super::patterns::{beside, lies_in, select};
use super::place::{Place, fields_of};
use super::{is_arm_id, is_blank, path};

/// The most carried fields that are remembered of one write.
const MOST_NAMED: usize = 80;

pub(super) struct Carrying {
    /// The paths, in lower case, that zaffre set earlier and that the spec has stopped setting.
    taken_back: BTreeSet<Vec<Step>>,
    /// The paths of all that the update changes.
    changed: Vec<Vec<Step>>,
    /// The fields that the user has omitted, that follow from a changed one, or that one of the spec excludes.
    left_out: Vec<Vec<Step>>,
    /// The definition is that of the very api-version, so no write can set a field that it lacks.
    is_definition_exact: bool,
}

impl Carrying {
    pub(super) fn new(desired: &Desired, live: &Value, update: Update) -> Self {
        let (arm_type, steps) = (desired.id.arm_type(), |text: &String| path::read(text).0);
        let changed: Vec<_> = update.paths.iter().chain(update.unsent).map(steps).map(without_positions).collect();
        let is_changed = |leader: Vec<Step>| changed.iter().any(|own| lies_in(own, &leader) || lies_in(&leader, own));
        let is_set =
            |rival: Vec<Step>| select(&desired.body, &rival).iter().any(|(_, it)| !it.is_null() && !is_blank(it));
        let shown = |pattern: &quirks::Pattern| select(live, &pattern.0.0).into_iter().map(|(path, _)| path);
        let mut left_out: Vec<_> = update.omitted.iter().map(|path| path.0.clone()).collect();
        for rules in quirks::update_rules(&arm_type) {
            for (field, leaders) in &rules.follows {
                left_out.extend(shown(field).filter(|own| leaders.iter().any(|it| is_changed(beside(own, &it.0)))));
            }
            for (field, group) in rules.exclusive.iter().flat_map(|group| group.iter().map(move |one| (one, group))) {
                let rivals = group.iter().filter(|rival| *rival != field);
                left_out.extend(shown(field).filter(|own| rivals.clone().any(|it| is_set(beside(own, &it.0)))));
            }
        }
        Self {
            taken_back: update.unsent.iter().map(|text| path::folded(&steps(text))).collect(),
            left_out,
            changed,
            is_definition_exact: arm::resource_type(&arm_type, &desired.api_version).is_some_and(|it| !it.is_borrowed),
        }
    }

    pub(super) fn is_taken_back(&self, place: &Place) -> bool {
        !self.taken_back.is_empty() && self.taken_back.contains(&path::folded(&place.lasting_steps()))
    }

    /// Whether anything that zaffre set at or below this place is taken back.
    pub(super) fn takes_back_below(&self, place: &Place) -> bool {
        let own = path::folded(&place.lasting_steps());
        self.taken_back.range(own.clone()..).next().is_some_and(|path| path.starts_with(&own))
    }

    fn is_left_out(&self, place: &Place) -> bool {
        !self.left_out.is_empty() && {
            let own = place.steps();
            self.left_out.iter().any(|pattern| pattern.len() == own.len() && lies_in(&own, pattern))
        }
    }

    /// Whether a tag, a key or an item that only Azure has is to go.
    pub(super) fn is_dropped(&self, place: &Place) -> bool {
        !place.is_left_alone && (self.is_taken_back(place) || self.is_left_out(place))
    }

    /// Whether anything is carried at or below a place, given what the spec has there.
    pub(super) fn reaches(&self, place: &Place, sent: Option<&Value>, live: &Value) -> bool {
        if place.is_bookkeeping() || place.is_marked(Mark::KeptIfOmitted) || self.is_taken_back(place) {
            return false;
        }
        let is_frame = place.is_root() || place.key() == "properties";
        match sent {
            None if place.outlasts_omission() => false,
            Some(sent) if clears(place, sent) && !is_frame || place.is_secret() => false,
            // An edit of the user's own JSON replaces all of it, since a blend of two documents may be neither.
            Some(_) if place.is_free_form => !self.changed.iter().any(|path| lies_in(path, &place.steps())),
            Some(sent) => !self.becomes_another(place, sent, live),
            None if self.is_left_out(place) || place.is_undefined() && self.is_definition_exact => false,
            None if is_frame => true,
            None => {
                !says_nothing(place, live)
                    && !hides_secret(place, fields_of(live))
                    && !self.loses_what_it_needs(place, live)
            }
        }
    }

    /// Whether a block now names another resource or selects another variant, to which the rest does not apply.
    fn becomes_another(&self, place: &Place, sent: &Value, live: &Value) -> bool {
        let id =
            (!place.is_root() && place.name().is_none() && live["id"].as_str().is_some_and(is_arm_id)).then_some("id");
        id.into_iter().chain(place.selector()).any(|key| match (sent[key].as_str(), live[key].as_str()) {
            (Some(sent), Some(live)) => !path::same_word(sent, live),
            (None, Some(_)) => self.is_taken_back(&place.field(key, &live[key])),
            _ => false,
        })
    }

    /// Whether a block that the spec no longer has would be broken without the fields that are taken back.
    fn loses_what_it_needs(&self, place: &Place, live: &Value) -> bool {
        fields_of(live).iter().any(|(key, value)| {
            let field = place.field(key, value);
            let is_needed = field.is_required() || key == "id" || place.selector() == Some(key);
            is_needed && self.is_taken_back(&field)
        })
    }
}

/// Whether the spec's value is an empty one that clears what Azure has.
///
/// An empty block clears only in the edit that empties it, since many specs have one that Azure fills with its defaults.
fn clears(place: &Place, sent: &Value) -> bool {
    let is_block = sent.is_object() && !place.is_map() && !place.is_free_form;
    is_blank(sent) && !is_block && !place.is_blank_by_chance()
}

/// The text of a path gives the position of an item as if it were its name.
fn without_positions(steps: Vec<Step>) -> Vec<Step> {
    let is_position = |step: &Step| matches!(step, Step::Named(name) if name.parse::<usize>().is_ok());
    steps.into_iter().map(|step| if is_position(&step) { Step::Each } else { step }).collect()
}

/// Whether the value is how Azure shows one that was never set, or that it hides. Sent back, it could be refused.
pub(super) fn says_nothing(place: &Place, live: &Value) -> bool {
    let is_above_zero = |limit: &serde_json::Number| limit.as_f64() > Some(0.0);
    match live {
        _ if place.is_hidden && is_blank(live) || is_mask(place, live) => true,
        Value::String(text) => text.is_empty() && !place.is_free_form && !place.is_required() && place.key() != "value",
        Value::Number(number) if number.as_f64() == Some(0.0) => {
            matches!(place.shape, Some(Shape::Number(limits)) if limits.minimum.as_ref().is_some_and(is_above_zero))
        }
        _ => false,
    }
}

/// Whether Azure shows a stand-in for a value that it hides, which must not be sent back as the value.
pub(super) fn is_mask(place: &Place, live: &Value) -> bool {
    let is_stars = |text: &str| text.chars().all(|c| c == '*');
    // One star is a wildcard, as in a security rule, and several are part of a redacted connection string.
    let is_redacted =
        |text: &str| text.contains("***") || text.contains("[key hidden]") || text.eq_ignore_ascii_case("<redacted>");
    live.as_str().is_some_and(|text| {
        if place.is_hidden {
            is_stars(text) || is_redacted(text)
        } else {
            is_redacted(text) && (is_stars(text) || place.naming().reveals(text))
        }
    })
}

/// Whether a block is of no use without a secret that Azure does not show.
pub(super) fn hides_secret(place: &Place, fields: &Map<String, Value>) -> bool {
    if fields
        .iter()
        .any(|(key, value)| quirks::is_secret_reference(key) && value.as_str().is_some_and(|it| !it.is_empty()))
    {
        return false;
    }
    let is_unshown =
        |key: &str| place.entry(fields, key).is_none_or(|(_, it)| it.is_null() || is_mask(&place.field(key, it), it));
    let lacks_required = matches!(place.shape, Some(Shape::Object(object))
        if object.properties.iter().any(|property| property.required && property.sensitive && is_unshown(property.name)));
    place.is_marked(Mark::HidesSecret) || lacks_required
}

/// Whether the field `key` can stand beside the fields that the spec has in its block.
pub(super) fn fits_in(block: &Place, ours: &Map<String, Value>, key: &str) -> bool {
    let is_set =
        |rival: &String| block.entry(ours, rival).is_some_and(|(_, value)| !value.is_null() && !is_blank(value));
    let has_no_use_for_identities = key.eq_ignore_ascii_case("userAssignedIdentities")
        && ours.get("type").and_then(Value::as_str).is_some_and(|kind| !kind.to_lowercase().contains("userassigned"));
    !has_no_use_for_identities && !quirks::keys_excluded_by(key).any(is_set)
}

/// The item of Azure's list that is known to be this one of the spec.
///
/// A `partner` may be no more than a guess, and one principal's permissions must not be carried over to another's item.
pub(super) fn same_item<'v>(
    place: &Place,
    item: &Value,
    partner: Option<&'v Value>,
    live: &'v [Value],
) -> Option<&'v Value> {
    if place.name().is_some() || !item.is_object() {
        return partner;
    }
    // An item that sets nothing matches every other, also one that the spec has just dropped.
    if fields_of(item).is_empty() && live.len() > 1 {
        return None;
    }
    let keys: Vec<_> = quirks::item_keys().iter().filter(|key| !item[*key].is_null()).collect();
    let has_our_keys =
        |other: &&Value| keys.iter().all(|key| matches(&place.field(key, &item[*key]), &item[*key], &other[*key]));
    partner.filter(|partner| matches(place, item, partner)).or_else(|| {
        let mut candidates = live.iter().filter(has_our_keys).filter(|_| !keys.is_empty());
        candidates.next().filter(|_| candidates.next().is_none())
    })
}

/// The paths at which `sent` has what the spec lacks, the shallow ones first. Tags are not among them.
pub fn carried(desired: &Desired, sent: &Value) -> Vec<String> {
    let (mut paths, mut ahead) = (Vec::new(), VecDeque::from([(Vec::new(), sent)]));
    while let Some((steps, value)) = ahead.pop_front().filter(|_| paths.len() < MOST_NAMED) {
        let is_frame = matches!(steps.last(), None | Some(Step::Named(_)))
            || steps.last() == Some(&Step::Key("properties".into()));
        let is_ours = super::patterns::shows(&desired.body, &steps);
        paths.extend((!is_frame && !is_ours).then(|| path::write(&steps)));
        let fields = fields_of(value)
            .iter()
            .filter(|(key, _)| *key != "tags")
            .map(|(key, inner)| (Step::Key(key.clone()), inner));
        let items = super::place::items_of(value).iter().filter(|_| is_ours);
        let named = items.filter_map(|item| Some((Step::Named(super::place::name_of(item)?.to_owned()), item)));
        ahead.extend(fields.chain(named).map(|(step, inner)| ([steps.as_slice(), &[step]].concat(), inner)));
    }
    paths
}
