//! All that is known of one place in a body: from the type's definition, from its quirks and from the recipe.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::{Map, Value};
use zaffre_catalog::arm::{Property, Shape};
use zaffre_catalog::quirks::{self, FieldTrait};
use zaffre_model::{Desired, Digest, Naming, Step};

use super::body::{Mark, definition};
use super::path::same_word;
use super::spelling::is_arm_id;

#[derive(Clone, Copy)]
pub(super) enum Segment<'a> {
    Key(&'a str),
    /// The position in the rendered list, if it is in there, and the name that identifies it, if any.
    Item(Option<usize>, Option<&'a str>),
}

impl Segment<'_> {
    pub(super) fn matches(self, step: &Step) -> bool {
        match (self, step) {
            (Self::Key(own), Step::Key(word)) | (Self::Item(_, Some(own)), Step::Named(word)) => same_word(own, word),
            (Self::Item(own, _), Step::Index(index)) => own == Some(*index),
            (Self::Item(..), Step::Each) => true,
            _ => false,
        }
    }
}

/// A place in a body.
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub(super) struct Place<'a> {
    from: Option<(&'a Place<'a>, Segment<'a>)>,
    /// None where no definition tells.
    pub(super) shape: Option<Shape>,
    property: Option<&'static Property>,
    /// The value that the place was made for.
    value: &'a Value,
    /// The marks here and below, each with the steps that are left to it.
    marks: Vec<(&'a [Step], Mark<'a>)>,
    /// No read can confirm the value: it is secret or write-only.
    pub(super) is_hidden: bool,
    /// The value is ignored, or an autoscaler's.
    pub(super) is_left_alone: bool,
    /// The value is the user's own text or JSON, which Azure stores as it comes.
    pub(super) is_free_form: bool,
    /// The value counts only at creation.
    pub(super) is_create_only: bool,
    /// A read may leave the value out although Azure holds it.
    pub(super) may_be_unshown: bool,
}

impl<'a> Place<'a> {
    pub(super) fn root(desired: &'a Desired, marks: Vec<(&'a [Step], Mark<'a>)>) -> Self {
        let mut root = Self {
            from: None,
            shape: definition(desired).map(|definition| Shape::Object(definition.body)),
            property: None,
            value: &Value::Null,
            marks,
            is_hidden: !desired.has_get,
            is_left_alone: false,
            is_free_form: false,
            is_create_only: false,
            may_be_unshown: false,
        };
        root.absorb_marks();
        root.holding(&desired.body)
    }

    /// The place of `value` under `key` of this object.
    pub(super) fn field(&'a self, key: &'a str, value: &'a Value) -> Self {
        let (property, shape) = match self.shape {
            Some(Shape::Object(object)) => {
                let property = object.property(key);
                (property, property.map(|property| property.shape).or(object.additional))
            }
            Some(Shape::Map(inner)) => (None, Some(*inner)),
            _ => (None, None),
        };
        let mut place = self.child(Segment::Key(key), shape);
        place.property = property;
        let is_write_only = property.is_some_and(|it| it.write_only) && !place.has(FieldTrait::ComparedIfShown);
        place.is_hidden |= is_write_only || place.is_sensitive();
        // Some types want their create mode in every PUT, since it selects the shape of the rest.
        place.is_create_only |=
            place.is_marked(Mark::CreateOnly) && !place.is_required() && self.selector() != Some(key);
        place.is_free_form |= self.has(FieldTrait::Tags) || (self.is_map() && value.is_string());
        place.holding(value)
    }

    /// The place of each of this list's rendered items.
    pub(super) fn items(&'a self, items: &'a [Value]) -> Vec<Self> {
        let place = |(index, item): (usize, &'a Value), name| {
            self.child(Segment::Item(Some(index), name), self.item_shape()).holding(item)
        };
        let named: Vec<_> = items.iter().enumerate().map(|item| place(item, name_of(item.1))).collect();
        let mut seen = HashSet::new();
        let identifies = |place: &Place| {
            // A name that is secret must not get into a path.
            place.name().is_some_and(|name| seen.insert(name.to_lowercase()))
                && !place.field("name", &Value::Null).is_secret()
                && !place.is_secret()
        };
        if named.iter().all(identifies) {
            named
        } else {
            items.iter().enumerate().map(|item| place(item, None)).collect()
        }
    }

    /// The place of an item that only Azure's list has.
    pub(super) fn foreign_item(&'a self, item: &'a Value) -> Self {
        self.child(Segment::Item(None, name_of(item)), self.item_shape()).holding(item)
    }

    fn item_shape(&self) -> Option<Shape> {
        match self.shape {
            Some(Shape::Array(inner, _)) => Some(*inner),
            _ => None,
        }
    }

    fn child(&'a self, segment: Segment<'a>, shape: Option<Shape>) -> Self {
        let follow = |&(steps, mark): &(&'a [Step], Mark<'a>)| {
            steps.split_first().filter(|(first, _)| segment.matches(first)).map(|(_, rest)| (rest, mark))
        };
        let mut place = Self {
            from: Some((self, segment)),
            shape,
            property: None,
            value: &Value::Null,
            marks: self.marks.iter().filter_map(follow).collect(),
            is_hidden: self.is_hidden,
            is_left_alone: self.is_left_alone,
            is_free_form: self.is_free_form || matches!(shape, Some(Shape::Any)),
            is_create_only: self.is_create_only,
            may_be_unshown: self.may_be_unshown,
        };
        place.absorb_marks();
        place
    }

    fn absorb_marks(&mut self) {
        self.is_hidden |= self.has(FieldTrait::WriteOnly) || self.is_secret();
        self.is_left_alone |= self.is_marked(Mark::Ignored) || self.is_autoscaled();
        self.may_be_unshown |= self.has(FieldTrait::ComparedIfShown);
    }

    /// Takes the value, and narrows a one-of to the variant that it selects.
    fn holding(mut self, value: &'a Value) -> Self {
        self.value = value;
        if let Some(Shape::Object(object)) = self.shape
            && let Some(selected) = object.discriminator.and_then(|key| value[key].as_str())
            && let Some(variant) = object.variants.iter().find(|variant| variant.value.eq_ignore_ascii_case(selected))
        {
            self.shape = Some(Shape::Object(variant.object));
        }
        self
    }

    fn marks_here(&self) -> impl Iterator<Item = Mark<'a>> {
        self.marks.iter().filter(|(steps, _)| steps.is_empty()).map(|(_, mark)| *mark)
    }

    pub(super) fn is_marked(&self, mark: Mark) -> bool {
        self.marks_here().any(|own| own == mark)
    }

    pub(super) fn has(&self, field_trait: FieldTrait) -> bool {
        self.is_marked(Mark::Trait(field_trait))
    }

    /// Whether Azure is known to show `sent` so here.
    pub(super) fn shows_as(&self, sent: &str, shown: &str) -> bool {
        self.marks_here().any(|mark| matches!(mark, Mark::Respelt(respelling) if respelling.explains(sent, shown)))
    }

    /// Whether this is a field of a block of which a write replaces only the fields that it names.
    pub(super) fn is_patched_in(&self) -> bool {
        self.from.is_some_and(|(block, _)| block.is_marked(Mark::Patched))
    }

    /// Whether Azure keeps what it has here when a write leaves the place out.
    pub(super) fn outlasts_omission(&self) -> bool {
        self.is_marked(Mark::KeptIfOmitted) || self.is_marked(Mark::Patched) || self.is_patched_in()
    }

    /// Whether anything here or below is treated specially.
    pub(super) fn has_marks(&self) -> bool {
        !self.marks.is_empty()
    }

    /// The keyed digests that stand for the value, if it came from a Secret.
    pub(super) fn secrets(&self) -> impl Iterator<Item = &'a Digest> {
        self.marks_here().filter_map(|mark| if let Mark::Secret(digest) = mark { Some(digest) } else { None })
    }

    pub(super) fn is_secret(&self) -> bool {
        self.secrets().next().is_some()
    }

    /// Whether a value here or below came from a Secret.
    pub(super) fn holds_secret(&self) -> bool {
        self.marks.iter().any(|(_, mark)| matches!(mark, Mark::Secret(_)))
    }

    pub(super) fn is_autoscaled(&self) -> bool {
        self.is_marked(Mark::Autoscaled)
    }

    /// Whether a read says anything of the value.
    pub(super) fn is_compared(&self) -> bool {
        !self.is_hidden && !self.is_left_alone && !self.is_create_only && !self.is_bookkeeping()
    }

    /// Whether a read must show the value, and no rule for this place lets it differ by more than its spelling.
    pub(super) fn is_compared_plainly(&self) -> bool {
        let is_strict =
            |mark: Mark| matches!(mark, Mark::Trait(FieldTrait::AnyCase) | Mark::KeptIfOmitted | Mark::Patched);
        self.is_compared() && !self.may_be_unshown && self.marks_here().all(is_strict)
    }

    /// Whether the spec wants nothing here, and `live` is something. Tags and children are others' too, and stay.
    pub(super) fn is_to_be_cleared(&self, live: &Value) -> bool {
        let is_shared = self.has(FieldTrait::Tags) || self.holds_children();
        self.is_marked(Mark::Emptied) && !is_shared && self.is_compared() && !live.is_null() && !super::is_blank(live)
    }

    /// Whether an empty value here says nothing: it stands for no value, or holds an empty one that the body leaves out.
    pub(super) fn is_blank_by_chance(&self) -> bool {
        self.is_marked(Mark::Unset)
            || self.marks.iter().any(|(steps, mark)| *mark == Mark::Emptied && !steps.is_empty())
    }

    /// Whether `live` is what Azure has made of `sent` with the spec's leave.
    pub(super) fn has_grown(&self, sent: &Value, live: &Value) -> bool {
        self.marks_here().any(|mark| matches!(mark, Mark::Growing(way) if super::growth::has_grown(way, sent, live)))
    }

    /// The key whose value selects the variant of this block.
    pub(super) fn selector(&self) -> Option<&'static str> {
        let declared = self.property.map(|property| property.shape).or_else(|| self.from?.0.item_shape());
        [self.shape, declared].into_iter().find_map(|shape| match shape {
            Some(Shape::Object(object)) => object.discriminator,
            _ => None,
        })
    }

    pub(super) fn is_required(&self) -> bool {
        self.property.is_some_and(|property| property.required)
    }

    /// Whether the definition describes the block around this field, and lacks the field.
    pub(super) fn is_undefined(&self) -> bool {
        self.shape.is_none() && self.from.is_some_and(|(parent, _)| matches!(parent.shape, Some(Shape::Object(_))))
    }

    /// Whether the field repeats the URL or belongs to ARM's own records, whatever is sent for it.
    pub(super) fn is_bookkeeping(&self) -> bool {
        let Some((parent, Segment::Key(key))) = self.from else { return false };
        let is_one_of = |keys: &[&str]| keys.iter().any(|listed| listed.eq_ignore_ascii_case(key));
        (parent.is_root() && is_one_of(&["apiVersion", "id", "name", "systemData", "type"]))
            || (!self.is_free_form && !parent.is_map() && is_one_of(&["etag", "provisioningState"]))
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.property.is_some_and(|property| property.read_only)
    }

    pub(super) fn is_sensitive(&self) -> bool {
        self.property.is_some_and(|property| property.sensitive)
    }

    pub(super) fn is_choice(&self) -> bool {
        matches!(self.shape, Some(Shape::String(limits)) if !limits.values.is_empty())
    }

    pub(super) fn is_root(&self) -> bool {
        self.from.is_none()
    }

    /// Whether the keys here are data rather than the names of fields.
    pub(super) fn is_map(&self) -> bool {
        matches!(self.shape, Some(Shape::Map(_))) || self.has(FieldTrait::Tags) || self.is_identity_map()
    }

    pub(super) fn is_identity_map(&self) -> bool {
        // An OpenShift cluster has a block of this name with fields of its own.
        let has_fields = || matches!(self.shape, Some(Shape::Object(object)) if !object.get().properties.is_empty());
        matches!(self.from, Some((_, Segment::Key(key))) if key.eq_ignore_ascii_case("userAssignedIdentities"))
            && !has_fields()
    }

    pub(super) fn holds_children(&self) -> bool {
        self.has(FieldTrait::Children) || self.has(FieldTrait::ChildrenKeptIfOmitted)
    }

    /// Whether the order of this list's `items` has meaning.
    pub(super) fn is_ordered(&self, items: &[Value]) -> bool {
        let is_listed = match self.from {
            Some((parent, Segment::Item(..))) => quirks::is_ordered_list(&format!("{}[]", parent.key())),
            _ => quirks::is_ordered_list(self.key()),
        };
        // Where no definition tells, a needless write is the lesser harm than a missed one.
        let is_unknown = self.item_shape().is_none_or(|shape| matches!(shape, Shape::Any));
        let has_identity =
            |item: &Value| name_of(item).is_some() || item.as_str().or(item["id"].as_str()).is_some_and(is_arm_id);
        is_listed || self.has(FieldTrait::Ordered) || (is_unknown && !items.iter().all(has_identity))
    }

    /// The entry of `fields` that Azure means by `key`.
    pub(super) fn entry<'v>(&self, fields: &'v Map<String, Value>, key: &str) -> Option<(&'v String, &'v Value)> {
        fields.get_key_value(key).or_else(|| {
            let ignores_case = self.has(FieldTrait::Tags)
                || self.has(FieldTrait::KeysInAnyCase)
                || is_arm_id(key)
                || !(self.is_map() || self.is_free_form);
            ignores_case.then(|| fields.iter().find(|(own, _)| same_word(own, key))).flatten()
        })
    }

    /// The key of this field, or of the list that this item is in.
    pub(super) fn key(&self) -> &'a str {
        match self.from {
            Some((_, Segment::Key(key))) => key,
            Some((parent, Segment::Item(..))) => parent.key(),
            None => "",
        }
    }

    /// The names that tell whether the value here is a secret. A word out of a fixed list is none, whatever its name.
    pub(super) fn naming(&self) -> Naming<'a> {
        match self.from {
            Some((parent, Segment::Key(key))) if !self.is_choice() => Naming::of(parent.key()).field(key, parent.value),
            Some((list, Segment::Item(..))) if !self.is_choice() => list.naming(),
            _ => Naming::default(),
        }
    }

    /// The name that identifies this item in its list.
    pub(super) fn name(&self) -> Option<&'a str> {
        match self.from {
            Some((_, Segment::Item(_, name))) => name,
            _ => None,
        }
    }

    /// The way here from the root.
    pub(super) fn steps(&self) -> Vec<Step> {
        let Some((parent, segment)) = self.from else { return Vec::new() };
        let mut steps = parent.steps();
        steps.push(match segment {
            Segment::Key(key) => Step::Key(key.to_owned()),
            Segment::Item(_, Some(name)) => Step::Named(name.to_owned()),
            Segment::Item(index, None) => index.map_or(Step::Each, Step::Index),
        });
        steps
    }

    /// The same without the positions of items, which change when a set is reordered.
    pub(super) fn lasting_steps(&self) -> Vec<Step> {
        self.steps().into_iter().map(|step| if matches!(step, Step::Index(_)) { Step::Each } else { step }).collect()
    }
}

pub(super) fn name_of(item: &Value) -> Option<&str> {
    item["name"].as_str().filter(|name| !name.is_empty())
}

/// The items of a list; none for anything else.
pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The fields of an object; none for anything else.
pub(super) fn fields_of(value: &Value) -> &Map<String, Value> {
    static NONE: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
    value.as_object().unwrap_or(&NONE)
}
