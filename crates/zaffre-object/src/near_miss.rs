//! Names that were meant as one of ours. Passing one over would let the object fall to the default, which deletes.

const MAKERS: [&str; 2] = ["serviceoperator", "zaffre"];
/// Two words differ only by slips if so many percent of their letters are right. ASO's and Cluster API's names lie well below.
const ALIKE: usize = 70;
/// A name with no prefix is the user's own to choose, so it must be closer.
const ALIKE_WITHOUT_PREFIX: usize = 85;

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Every label and annotation of every object comes here, so the lengths are compared before the letters are.
fn is_within(slips: usize, one: &str, other: &str) -> bool {
    one.len().abs_diff(other.len()) <= slips && (one == other || strsim::osa_distance(one, other) <= slips)
}

fn are_alike(percent: usize, one: &str, other: &str) -> bool {
    is_within(one.len().max(other.len()) * (100 - percent) / 100, one, other)
}

/// The one of `names` that `given` is or is close to, unless it is plainly another program's.
pub(crate) fn meant(given: &str, names: &[&'static str]) -> Option<&'static str> {
    // The slash itself may be the slip.
    let whole = || names.iter().copied().find(|name| is_within(2, given, name));
    let (prefix, word) = given.rsplit_once('/').unwrap_or(("", given));
    let is_maker = |part: &str| MAKERS.iter().any(|maker| are_alike(ALIKE, &letters(part), maker));
    let is_of_maker = prefix.split('.').any(is_maker);
    if !(is_of_maker || prefix.is_empty() || prefix.split('.').any(|part| part == "azure")) {
        return None;
    }
    let word = letters(word);
    let is_alike = |name: &&str| {
        let own = name.rsplit('/').next().unwrap_or_default();
        let is_cut_or_extended = word.starts_with(&letters(own)) || own.split('-').any(|part| part == word);
        // A plain word such as "drift" may well be the user's own.
        let needed = if prefix.is_empty() { ALIKE_WITHOUT_PREFIX } else { ALIKE };
        (own.contains('-') || is_of_maker)
            && (are_alike(needed, &word, &letters(own)) || is_of_maker && is_cut_or_extended)
    };
    names.iter().copied().find(is_alike).or_else(|| whole().filter(|_| prefix.is_empty()))
}

#[cfg(test)]
mod tests {
    use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};
    use zaffre_model::names::{label, record};

    use super::*;
    use crate::annotations::INHERITED;

    #[test]
    fn slips_are_noticed_and_other_programs_names_are_not() {
        let cases = [
            ("serviceoperator.azure.com/reconcile_policy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.com/reconcilePolicy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.com/reconciliation-policy", Some(RECONCILE_POLICY)),
            ("service-operator.azure.com/reconcile-policy", Some(RECONCILE_POLICY)),
            ("azureserviceoperator.azure.com/reconcile-policy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.io/reconcile-policy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.com.reconcile-policy", Some(RECONCILE_POLICY)),
            ("resources.azure.com/reconcile-policy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.com/policy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.com/reconcile-policy-if-exists", Some(RECONCILE_POLICY)),
            ("azure.workload.identity/use", None),
            ("reconcile-policy", Some(RECONCILE_POLICY)),
            ("serviceoperator.azure.com/deletion-protection", Some(DELETION_PROTECTION)),
            ("zafre.dev/deletion-protection", Some(DELETION_PROTECTION)),
            ("zaffre.io/delete-protection", Some(DELETION_PROTECTION)),
            ("example.com/deletion-protection", None),
            ("kustomize.toolkit.fluxcd.io/reconcile", None),
            ("drift", None),
            ("deletion-date", None),
            (record::LATEST_GENERATION, None),
            (record::RESOURCE_ID, None),
            (label::LAST_RECONCILED_VERSION, None),
        ];
        for (given, expected) in cases {
            assert_eq!(meant(given, &INHERITED), expected, "{given}");
        }
    }
}
