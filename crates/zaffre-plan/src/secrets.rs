//! The secret values that Azure could repeat when it speaks of a resource.

use zaffre_model::Naming;

use crate::exports::exported_keys;
use crate::render::{Lookup, Subject, Template};

/// A shorter secret, such as a user name, turns up inside other words by chance.
pub(crate) const DISTINCTIVE_LENGTH: usize = 8;

/// The object's secret inputs and the keys that it has exported, as far as `lookup` has them, and the secrets that
/// its spec spells out.
pub fn known_secrets(subject: &Subject, lookup: &dyn Lookup) -> Vec<String> {
    let known = Template::of(subject).secret_values(lookup).chain(exported_keys(subject, lookup));
    known.chain(spelt_out(subject).map(str::to_owned)).collect()
}

fn spelt_out<'a>(subject: &Subject<'a>) -> impl Iterator<Item = &'a str> {
    let fields = subject.object["spec"].as_object().into_iter().flatten();
    let sent = fields.filter(|(key, _)| *key != "operatorSpec");
    sent.flat_map(|(key, value)| Naming::of(key).secrets_in(value)).filter(|value| value.len() >= DISTINCTIVE_LENGTH)
}
