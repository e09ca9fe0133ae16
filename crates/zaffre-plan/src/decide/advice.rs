//! What to add to Azure's refusal of an update: which field is the cause, and how to go on.

use zaffre_catalog::quirks;
use zaffre_model::names::setting::OMIT_FIELDS;
use zaffre_model::{AzureError, Difference, Pace};

use super::list_paths;

/// Keys that are in too many of Azure's sentences to tell which field is meant.
const COMMON_WORDS: [&str; 12] =
    ["enabled", "id", "identity", "kind", "location", "mode", "name", "source", "state", "status", "type", "value"];

/// The sentence on those of the edited `paths` that cannot change, if there are any.
pub(super) fn on_fixed_fields<'a>(arm_type: &str, paths: impl Iterator<Item = &'a String>) -> Option<String> {
    let fixed: Vec<_> = paths.filter(|path| quirks::is_immutable(arm_type, path)).cloned().collect();
    (!fixed.is_empty()).then(|| {
        format!(
            "{} cannot change once the resource exists. Take the edit back, or make a new resource",
            list_paths(&fixed)
        )
    })
}

/// The advice on a refused update that was to mend some differences, and that `carried` some fields.
pub fn on_refusal(arm_type: &str, error: &AzureError, mends: &[Difference], carried: &[String]) -> Option<String> {
    let may_be_about_the_body = matches!(error.status, None | Some(400 | 403 | 405 | 409 | 422));
    if !may_be_about_the_body
        || quirks::error_pace(arm_type, error) == Pace::Fast
        || error.has_code("AuthorizationFailed")
    {
        return None;
    }
    let said = [&error.code, &error.message].into_iter().chain(&error.targets).chain(&error.detail_codes);
    let said = said.map(|text| text.to_lowercase().replace([' ', '_', '-'], "")).collect::<Vec<_>>().join("\n");
    let is_named = |path: &&String| {
        let (path, key) = (path.to_lowercase().replace(['_', '-'], ""), path.rsplit('.').next().unwrap_or_default());
        let key = key.to_lowercase().replace(['_', '-', '"'], "");
        let is_telling = key.len() > 3 && !COMMON_WORDS.contains(&key.as_str());
        let ending = path.trim_start_matches("properties.");
        is_telling && said.contains(&key)
            || ending.contains('.') && said.contains(ending)
            || error.targets.iter().any(|target| target.eq_ignore_ascii_case(&path))
    };
    let edited = mends.iter().map(|difference| &difference.path);
    let named: Vec<_> = carried.iter().filter(is_named).collect();
    // Of a block and a field in it, the field is the smaller loss.
    let holds_another =
        |path: &str| named.iter().any(|other| other.strip_prefix(path).is_some_and(|rest| rest.starts_with('.')));
    let named: Vec<_> = named.iter().filter(|path| !holds_another(path)).map(|path| (*path).clone()).collect();
    let is_of_an_edit = edited.clone().any(|path| is_named(&path));
    let is_plain_refusal = matches!(error.status, None | Some(400 | 409 | 422)) && !error.has_code("ScopeLocked");
    let on_fixed =
        on_fixed_fields(arm_type, edited).filter(|_| is_plain_refusal && (is_of_an_edit || named.is_empty()));
    on_fixed.or_else(|| on_carried_fields(&named, carried, error.status == Some(400) && !is_of_an_edit))
}

fn on_carried_fields(named: &[String], carried: &[String], may_be_any: bool) -> Option<String> {
    if !named.is_empty() {
        return Some(format!(
            "The spec does not set {}, so the write sent back what Azure shows there. Set it in the spec or, to leave it \
             out, annotate this object with {OMIT_FIELDS}={}",
            list_paths(named),
            named.join(",")
        ));
    }
    let lies_in_another = |path: &str| {
        carried.iter().any(|other| path.strip_prefix(other.as_str()).is_some_and(|rest| rest.starts_with('.')))
    };
    let outermost: Vec<_> = carried.iter().filter(|path| !lies_in_another(path)).cloned().collect();
    (may_be_any && !outermost.is_empty()).then(|| {
        format!(
            "The write also sent back what Azure shows for {}. If one of those is the cause, list it in {OMIT_FIELDS}",
            list_paths(&outermost)
        )
    })
}
