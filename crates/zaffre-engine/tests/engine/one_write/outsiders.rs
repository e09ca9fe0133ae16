//! For generated specs of every kind: a field that an outsider has set survives the one write of another field's edit.

use std::collections::BTreeSet;

use serde_json::Value;
use zaffre_catalog::{Kind, quirks};

use super::leaves::{Leaf, leaves, lies_in, without};
use super::specs::Author;
use super::trial::Trial;
use super::{RICHNESS, Tally, kinds};
use crate::rig::{for_each_seed, seeds};

const TRIES: usize = 4;

#[test]
fn a_field_that_an_outsider_has_set_survives_the_one_write_of_an_edit() {
    let (kinds, mut tried, mut count) = (kinds(), BTreeSet::new(), 0);
    let usual = 0..2 * kinds.len() as u64;
    for_each_seed(usual.clone(), async |seed| {
        let (kind, mut author) = (kinds[usize::try_from(seed).unwrap() % kinds.len()], Author::new(seed));
        for richness in RICHNESS.into_iter().cycle().take(TRIES * RICHNESS.len()) {
            let mut story = Vec::new();
            author.richness = richness;
            let result = try_kind(kind, &mut author, &mut story).await;
            if result.map_err(|complaint| format!("{}.{}: {complaint}\n{}", kind.name, kind.group, story.join("\n")))? {
                tried.insert(kind.arm_type);
                count += 1;
                break;
            }
        }
        Ok(())
    });
    println!("{count} fields of {} of {} kinds have survived", tried.len(), kinds.len());
    if seeds(usual.clone()) == usual {
        assert!(tried.len() * 100 >= kinds.len() * 75, "too few kinds have two fields that Azure shows and takes");
    }
}

/// Whether the catalog lacks a leaf, or says that it is not always carried.
fn is_excepted(kind: &Kind, leaf: &Leaf) -> bool {
    // ASO sends this key as it is, though no definition has it.
    leaf.0.contains(".additionalproperties.")
        || quirks::update_rules(kind.arm_type).any(|rules| {
            let listed =
                [&rules.create_only, &rules.kept_if_omitted, &rules.hides_secret].into_iter().chain(&rules.exclusive);
            listed.flatten().chain(rules.follows.keys()).any(|pattern| lies_in(leaf, pattern))
        })
}

/// Whether the edit makes another thing of the list item or the reference in which the outsider's field lies.
fn replaces_its_holder(theirs: &str, edited: &str) -> bool {
    let ends = theirs.match_indices('/').map(|(at, _)| at).filter(|at| *at > 0 && edited.starts_with(&theirs[..=*at]));
    let mut shared = ends.map(|at| theirs[..at].rsplit('/').next().unwrap());
    shared.any(|step| step.parse::<usize>().is_ok()) || edited.to_lowercase().ends_with("reference")
}

/// Returns whether Azure took the spec, the outsider's field and the edit, and showed that field.
async fn try_kind(kind: &'static Kind, author: &mut Author, story: &mut Vec<String>) -> Result<bool, String> {
    let version = author.rng.choice(kind.versions).unwrap();
    let (mut trial, tally) = (Trial::new(kind, version, author), &mut Tally::default());
    let Some(full) = trial.recipe().map(|recipe| recipe.preview().clone()) else { return Ok(false) };
    let Some(theirs) = author.remove_field(version.spec, &mut trial.object["spec"]) else { return Ok(false) };
    story.push(format!("{}: {}\nthe outsider sets {theirs}", version.name, trial.object["spec"]));
    if !trial.apply(tally, story).await? {
        return Ok(false);
    }
    let ours = leaves(&trial.recipe().unwrap().preview().body);
    if trial.rig.azure.cloud().put(full.id.as_str(), full.body.clone()).is_err() {
        return Ok(false);
    }
    let before =
        std::mem::replace(&mut trial.shown, trial.rig.azure.cloud().get(full.id.as_str()).unwrap_or(Value::Null));
    let mut set = without(&leaves(&full.body), &ours);
    let news = without(&leaves(&trial.shown), &leaves(&before));
    set.retain(|leaf| news.contains(leaf) && !is_excepted(kind, leaf));
    let Some(edited) = author.change_value(version.spec, &mut trial.object["spec"]) else { return Ok(false) };
    story.push(format!("{edited} is edited"));
    if set.is_empty()
        || replaces_its_holder(&theirs, &edited)
        || !trial.apply(tally, story).await?
        || tally.second_writes > 0
    {
        return Ok(false);
    }
    // A key that one api-version shows is hidden at another, though the write has carried it.
    let hidden: Vec<_> = leaves(&trial.sent).into_iter().filter(|(path, _)| path.ends_with("key")).collect();
    match without(&without(&set, &leaves(&trial.shown)), &hidden).as_slice() {
        [] => Ok(true),
        lost => Err(format!("the edit of {edited} has lost {lost:?}")),
    }
}
