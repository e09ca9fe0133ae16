//! Narrows down which items of Azure's list can match an item of ours, so that a long list is not compared item by item.

use std::collections::HashMap;

use serde_json::Value;

use super::place::{Place, fields_of};
use super::spelling::likeness;

/// For a list of at most this many items, trying them all is faster.
const SHORT_LIST: usize = 16;

pub(super) struct Candidates {
    all: Vec<usize>,
    /// The positions of the live items that hold a plain value, by its [`likeness`]. None for a short list.
    holding: Option<HashMap<String, Vec<usize>>>,
}

impl Candidates {
    pub(super) fn among(live: &[Value]) -> Self {
        let holding = (live.len() > SHORT_LIST).then(|| {
            let mut holding = HashMap::<_, Vec<_>>::new();
            for (position, item) in live.iter().enumerate() {
                let mut values = vec![item];
                while let Some(value) = values.pop() {
                    values.extend(fields_of(value).values());
                    if let Some(likeness) = likeness(value) {
                        holding.entry(likeness).or_default().push(position);
                    }
                }
            }
            holding
        });
        Self { all: (0..live.len()).collect(), holding }
    }

    /// The positions, in order, of the live items that hold the rarest of the values which `sent` insists on.
    pub(super) fn of(&self, place: &Place, sent: &Value) -> &[usize] {
        let Some(holding) = self.holding.as_ref().filter(|_| place.is_compared_plainly()) else { return &self.all };
        if let Some(likeness) = likeness(sent) {
            return holding.get(&likeness).map_or(&[], Vec::as_slice);
        }
        let of_fields = fields_of(sent).iter().map(|(key, value)| self.of(&place.field(key, value), value));
        of_fields.min_by_key(|positions| positions.len()).unwrap_or(&self.all)
    }
}
