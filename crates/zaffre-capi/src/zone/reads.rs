//! Reading a zone within Azure's limits, which are per zone and so are shared by all its clusters.

use std::time::Duration;

use serde_json::Value;
use zaffre_model::{ArmId, Occasion, Problem, Query, QueryKind};

use super::Zone;
use super::settings::ZONE_TYPE;
use super::step::{API_VERSION, Visit};
use crate::round::Step;

pub(super) const LINK_TYPE: &str = "virtualNetworkLinks";
const GROUP_API_VERSION: &str = "2020-06-01";
/// Azure allows 20 lists of links a minute, so this leaves room for three credentials.
const SHARED_FOR: Duration = Duration::from_secs(10);

/// How new an answer has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Age {
    /// An answer of the last few seconds.
    ///
    /// It is good for finding that all is well, and for nothing whose safety rests on the order of steps.
    Recent,
    /// An answer that is asked for after all earlier steps.
    Fresh,
    /// A fresh answer about what an earlier step has read already.
    Again,
    /// A fresh answer that is asked for after the links were listed.
    AfterLinks,
    /// A fresh answer that is asked for after the links were deleted.
    AfterLeaving,
    /// A fresh answer that is asked for after the group was tagged as closing.
    AfterClosing,
}

/// The query for the links of a zone, whose answer all who ask at about one time share.
pub fn links_of(zone: &ArmId) -> Query {
    aged(list_query(zone, LINK_TYPE), Age::Recent)
}

fn list_query(zone: &ArmId, collection: &str) -> Query {
    Query::new(QueryKind::List, format!("{}/{collection}", zone.url_path()), API_VERSION)
}

fn aged(query: Query, age: Age) -> Query {
    let occasion = match age {
        Age::Recent => Occasion::First,
        Age::Fresh => Occasion::After("the earlier steps"),
        Age::Again => Occasion::Again,
        Age::AfterLinks => Occasion::After("listing the links"),
        Age::AfterLeaving => Occasion::After("deleting the links"),
        Age::AfterClosing => Occasion::After("tagging the group"),
    };
    Query { occasion, shared_for: Some(if age == Age::Recent { SHARED_FOR } else { Duration::ZERO }), ..query }
}

impl<'a> Visit<'a, '_> {
    /// Asks Azure for an answer of this age, and gives its body; none for a 404.
    pub(super) fn ask(&mut self, query: Query, age: Age) -> Step<Option<&'a Value>> {
        self.round.read(aged(query, age))
    }

    pub(super) fn get(&mut self, id: &ArmId, age: Age) -> Step<Option<&'a Value>> {
        self.ask(Query::get(id, API_VERSION), age)
    }

    pub(super) fn get_group(&mut self, may_be_forbidden: bool) -> Step<Option<&'a Value>> {
        self.ask(Query { may_be_forbidden, ..Query::get(self.zone.group(), GROUP_API_VERSION) }, Age::Fresh)
    }

    pub(super) fn list_links(&mut self, age: Age) -> Step<Vec<&'a Value>> {
        self.list(LINK_TYPE, age)
    }

    pub(super) fn list_records(&mut self, age: Age) -> Step<Vec<&'a Value>> {
        let all = self.list("ALL", age)?;
        if !all.is_empty() {
            return Ok(all);
        }
        // Every zone has an SOA, and to take a list that lacks it for an empty zone would lose others their links.
        let (v4, v6) = (self.list("A", age), self.list("AAAA", age));
        Ok([v4?, v6?].concat())
    }

    fn list(&mut self, collection: &str, age: Age) -> Step<Vec<&'a Value>> {
        let query = list_query(self.zone.id(), collection);
        Ok(self.ask(query, age)?.and_then(Value::as_array).into_iter().flatten().collect())
    }
}

impl Zone<'_> {
    /// The id of a record or link.
    pub(super) fn child(&self, collection: &str, name: &str) -> Step<ArmId> {
        ArmId::build(Some(self.id()), &format!("{ZONE_TYPE}/{collection}"), name)
            .map_err(|error| Problem::invalid(error).into())
    }
}
