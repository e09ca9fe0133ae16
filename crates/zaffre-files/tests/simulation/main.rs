//! Seeded stories of people, outsiders, crashes and faults, played against the operator's own queue and passes.
//!
//! ```text
//! Story ─> people ──> Server <──> Operator <──> Azure <── outsiders
//!                     ^    │                      │
//!           collector ┘    └──────> Judge <───────┘
//! ```
//!
//! `ZAFFRE_SEEDS=17` or `ZAFFRE_SEEDS=0..1000` picks the seeds. A failure prints its story, cut down to the steps that it
//! needs, in a form that can be pasted into `found.rs`.

#![cfg(test)]

mod advice;
mod author;
#[allow(dead_code, reason = "the engine's tests share this file, and use other parts of it")]
#[path = "../../../zaffre-engine/tests/engine/rig/azure.rs"]
mod azure;
mod collector;
mod diary;
mod entra;
mod estate;
mod foresight;
mod found;
mod judge;
mod operator;
mod outsiders;
mod people;
mod play;
mod principals;
#[path = "../../../zaffre-engine/tests/engine/rig/seeds.rs"]
mod seeds;
mod server;
mod story;

use self::story::Story;

/// A long run goes on after a failure, and tells the whole story of only so many.
const MOST_TOLD: usize = 12;

#[test]
fn every_story_loses_nothing_leaks_nothing_and_comes_to_rest() {
    play_all(seeds::seeds(0..200), Story::of);
}

#[test]
fn so_does_each_story_of_users_and_groups() {
    play_all(seeds::seeds(0..60), Story::of_principals);
}

fn play_all(seeds: std::ops::Range<u64>, story_of: fn(u64) -> Story) {
    let mut failures = Vec::new();
    for seed in seeds.clone() {
        let story = story_of(seed);
        if seeds.end == seeds.start + 1 {
            println!("{}", play::aloud(&story));
        }
        let Err(complaint) = play::quietly(&story) else { continue };
        failures.push(format!("ZAFFRE_SEEDS={seed}: {complaint}"));
        println!("ZAFFRE_SEEDS={seed}: {complaint}");
        if failures.len() <= MOST_TOLD {
            println!("ZAFFRE_SEEDS={seed}: {}\n", play::aloud(&play::shortened(story, &complaint)));
        }
    }
    assert!(failures.is_empty(), "{} seeds failed\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn a_seed_always_gives_the_same_events() {
    for story in (0..8).map(Story::of).chain((0..2).map(Story::of_principals)) {
        assert_eq!(play::aloud(&story), play::aloud(&story));
    }
}
