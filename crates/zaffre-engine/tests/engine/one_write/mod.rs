//! For generated specs of every kind: once a spec is applied there is nothing to do, and changing or removing one
//! field costs exactly one write, or two where Azure rewrites a value.

mod every_type;
mod leaves;
mod outsiders;
mod specs;
pub mod surroundings;
mod trial;

use std::collections::BTreeSet;

use zaffre_catalog::{Kind, KindName, kind_names};

use self::specs::Author;
use self::trial::Trial;
use crate::rig::{for_each_seed, seeds};

const EDITS: usize = 5;
/// Generated values are not always ones that Azure takes, so a refused spec is followed by a plainer one.
const RICHNESS: [usize; 5] = [7, 5, 3, 2, 1];

fn kinds() -> Vec<&'static Kind> {
    let kinds = kind_names().iter().map(KindName::load);
    kinds.filter(|kind| !kind.arm_type.is_empty() && kind.principal().is_none()).collect()
}

#[test]
fn a_spec_is_written_once_and_so_is_each_edit_of_one_field() {
    let kinds = kinds();
    let usual = 0..2 * kinds.len() as u64;
    let mut tally = Tally::default();
    for_each_seed(usual.clone(), async |seed| {
        let kind = kinds[usize::try_from(seed).unwrap() % kinds.len()];
        let mut story = Vec::new();
        let result = try_kind(kind, Author::new(seed), &mut tally, &mut story).await;
        result.map_err(|complaint| format!("{}.{}: {complaint}\n{}", kind.name, kind.group, story.join("\n")))
    });
    let Tally { edited, specs, edits, second_writes } = tally;
    println!(
        "{specs} specs and {edits} edits of {} of {} kinds; {second_writes} second writes",
        edited.len(),
        kinds.len()
    );
    if seeds(usual.clone()) == usual {
        assert!(edited.len() * 100 >= kinds.len() * 85, "Azure refused the specs of too many kinds");
    }
}

#[derive(Default)]
pub struct Tally {
    edited: BTreeSet<(&'static str, &'static str)>,
    specs: usize,
    edits: usize,
    second_writes: usize,
}

async fn try_kind(
    kind: &'static Kind,
    mut author: Author,
    tally: &mut Tally,
    story: &mut Vec<String>,
) -> Result<(), String> {
    let version = author.rng.choice(kind.versions).unwrap();
    for richness in RICHNESS {
        author.richness = richness;
        let mut trial = Trial::new(kind, version, &mut author);
        *story = vec![format!("{}: {}", version.name, trial.object["spec"])];
        if !trial.apply(tally, story).await? {
            continue;
        }
        tally.specs += 1;
        for _ in 0..EDITS {
            let Some(edit) = author.edit(version.spec, &mut trial.object["spec"]) else { break };
            story.push(edit.clone());
            if !trial.apply(tally, story).await.map_err(|complaint| format!("{edit}: {complaint}"))? {
                break;
            }
            tally.edits += 1;
            tally.edited.insert((kind.group, kind.name));
        }
        break;
    }
    Ok(())
}
