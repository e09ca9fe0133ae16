//! Reading a zone within Azure's limits, which are per zone and so are shared by all its clusters.

use std::time::Duration;

use serde_json::Value;
use zaffre_model::{Answer, ArmId, Problem, Query, QueryKind, Reason};

use super::Zone;
use super::settings::ZONE_TYPE;
use super::step::{API_VERSION, Halt, Round, Step};

pub(super) const LINK_TYPE: &str = "virtualNetworkLinks";
const GROUP_API_VERSION: &str = "2020-06-01";
/// Azure allows 20 lists of links a minute, so this leaves room for three credentials.
const SHARED_FOR: Duration = Duration::from_secs(10);

/// How new an answer has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Age {
    /// Good for finding that all is well, and for nothing whose safety rests on the order of steps.
    Recent,
    /// Asked for after all earlier steps.
    Fresh,
    /// The same, for what an earlier step has read already.
    Again,
    /// The same, after the links were listed.
    AfterLinks,
    /// The same, after the links were deleted.
    AfterLeaving,
    /// The same, after the group was tagged as closing.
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
    Query {
        occasion: age as u8,
        shared_for: Some(if age == Age::Recent { SHARED_FOR } else { Duration::ZERO }),
        ..query
    }
}

impl<'a> Round<'a, '_> {
    /// The answer; none for a 404.
    pub(super) fn ask(&mut self, query: Query, age: Age) -> Step<Option<&'a Value>> {
        let query = aged(query, age);
        match self.facts.answer(&query) {
            Some(Answer::Found(body)) => Ok(Some(body)),
            Some(Answer::NotFound) => Ok(None),
            None => {
                if !self.wants.queries.contains(&query) {
                    self.wants.queries.push(query);
                }
                Err(Halt::Asked)
            }
        }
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
            .map_err(|error| Halt::Own(Problem::error(Reason::InvalidSpec, error.to_string())))
    }
}
