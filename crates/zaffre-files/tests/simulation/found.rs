//! The stories in which the simulation has found a fault. Each is cut down to the steps that the fault needed.

use crate::estate::Stack::*;
use crate::estate::Thing::*;
use crate::play;
use crate::story::Step::*;
use crate::story::{Step, Story, Weather};

fn holds(seed: u64, weather: Weather, steps: &[Step]) {
    let story = Story { seed, weather, steps: steps.to_vec() };
    assert!(play::quietly(&story).is_ok(), "{}", play::aloud(&story));
}

#[test]
fn an_object_that_took_the_turn_of_a_replaced_one_gives_it_back() {
    let begin = [Apply(Shop, Group, 8), Settle, Apply(Renamed, Group, 8), Replace(Shop, Group, 0)];
    holds(341, Weather::default(), &begin);
}

#[test]
fn an_altered_id_does_not_hold_up_the_object_that_has_that_id() {
    let steps = [
        Apply(Shop, Group, 2),
        Apply(Shop, Files, 2),
        Apply(Shop, Logs, 2),
        Settle,
        Misdirect(Shop, Files),
        Remove(Group),
    ];
    holds(91, Weather::default(), &steps);
}
