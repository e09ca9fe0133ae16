//! The values that a kind exports under fixed names.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use zaffre_catalog::Output;
use zaffre_catalog::quirks::{self, Origin, OutputSource, Selector};
use zaffre_model::{Answer, Desired, Facts, Query, QueryKind};

/// All that is known of the resource.
pub(super) struct Resource<'a> {
    pub(super) desired: &'a Desired,
    pub(super) live: &'a Value,
    pub(super) status: &'a Value,
    pub(super) facts: &'a Facts,
}

impl Resource<'_> {
    fn source(&self, output: &Output) -> Option<(&'static OutputSource, &'static Selector)> {
        quirks::output_source(&self.desired.id.arm_type(), output.key).filter(|_| output.from_status.is_none())
    }

    /// The query whose answer holds the output, if it takes one.
    pub(super) fn query(&self, output: &Output) -> Option<Query> {
        let Desired { id, api_version, .. } = self.desired;
        let below = |kind, action| Some(Query::new(kind, format!("{}/{action}", id.url_path()), api_version));
        match &self.source(output)?.0.from {
            Origin::Body | Origin::Id => None,
            Origin::Post(action) => below(QueryKind::Post, action),
            Origin::PostPaged(action) => below(QueryKind::PostList, action),
            Origin::Linked { id, api_version } => {
                Some(Query::get(&id.select(self.live)?.as_str()?.parse().ok()?, api_version))
            }
        }
    }

    /// The output's value, unless Azure gives none.
    pub(super) fn value(&self, output: &Output) -> Option<String> {
        if let Some(path) = output.from_status {
            return text(path.iter().try_fold(self.status, |value, key| value.get(key))?);
        }
        let (source, selector) = self.source(output)?;
        let document = match &source.from {
            Origin::Body => self.live,
            Origin::Id => &json!({"subscriptionId": self.desired.id.subscription()}),
            _ => match self.facts.answer(&self.query(output)?)? {
                Answer::Found(body) => body,
                Answer::NotFound => return None,
            },
        };
        let found = text(selector.select(document)?)?;
        if source.base64 { String::from_utf8(STANDARD.decode(found).ok()?).ok() } else { Some(found) }
    }
}

/// Whether only a key action gives the output. A user name that comes with a password is also a part of ids.
pub(super) fn is_key(arm_type: &str, output: &Output) -> bool {
    let origin = quirks::output_source(arm_type, output.key).map(|(source, _)| &source.from);
    matches!(origin, Some(Origin::Post(_) | Origin::PostPaged(_))) && !output.key.to_lowercase().ends_with("username")
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
