//! Makes up the story of a seed.

use fastrand::Rng;

use crate::estate::EDITIONS;
use crate::estate::Stack::{self, Blue, Renamed, Shop};
use crate::estate::Thing::{self, *};
use crate::story::Setting::{self, *};
use crate::story::{Cascade, Step, Story, Weather, Wish};

/// What a story can be about, owners first, and in how many of a hundred stories.
const SCENES: [(u8, &[Thing]); 11] = [
    (20, &[Group, Files]),
    (14, &[Group, Files, Logs]),
    (16, &[Group, Net, Front]),
    (10, &[Group, Net, Front, Back]),
    (8, &[Group, Net, Front, Files]),
    (14, &[Group, Zone, Record, Link]),
    (8, &[Group, Database]),
    (5, &[Group, Cache]),
    (2, &[Cluster]),
    (1, &[Cluster, Machine]),
    (2, &[Group, Guest]),
];

const OF_PRINCIPALS: [(u8, &[Thing]); 2] = [(50, &[Group, Database, Login]), (50, &[Team])];

const OF_NAMESPACES: [Setting; 8] = [Manage, Skip, Detach, Detach, Protect, Unprotect, ConsentToAdopted, ConsentToAll];
const OF_OBJECTS: [Setting; 7] = [Skip, Detach, Protect, Mistyped, Waive, RefuseAdoption, ReportDrift];

struct Author {
    rng: Rng,
    things: &'static [Thing],
    /// The stacks that have been applied, and the edition that they started from.
    stacks: Vec<Stack>,
    edition: u8,
    steps: Vec<Step>,
}

impl Story {
    pub fn of(seed: u64) -> Self {
        Self::in_one_of(&SCENES, seed)
    }

    /// A story of a database user or of a group in Entra.
    pub fn of_principals(seed: u64) -> Self {
        Self::in_one_of(&OF_PRINCIPALS, seed)
    }

    fn in_one_of(scenes: &[(u8, &'static [Thing])], seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let scenes = scenes.iter().flat_map(|(share, things)| std::iter::repeat_n(*things, usize::from(*share)));
        let things = scenes.cycle().nth(rng.usize(..100)).unwrap();
        let edition = rng.u8(..EDITIONS);
        let mut author = Author { rng, things, stacks: Vec::new(), edition, steps: Vec::new() };
        let weather = Weather {
            azure_faults: author.any(&[0, 0, 15, 40]),
            server_faults: author.any(&[0, 0, 5, 15]),
            lag: author.any(&[0, 30, 300, 3000]),
            operation: author.any(&[0, 2, 2, 20]),
            tags_its_own: author.one_in(3),
        };
        author.begin();
        for _ in 0..author.rng.usize(3..9) {
            author.pause();
            author.act();
        }
        if author.rng.bool() {
            author.pause();
            author.stacks.clone().into_iter().for_each(|stack| author.remove(stack));
        }
        Self { seed, weather, steps: author.steps }
    }
}

impl Author {
    fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn begin(&mut self) {
        if self.one_in(4) {
            let thing = self.any(self.things);
            let step = if self.one_in(5) { Step::MakeAsRival(thing) } else { Step::Make(thing) };
            self.steps.push(step);
        }
        self.perhaps_plan();
        self.apply(Shop);
    }

    /// Short waits of every order of magnitude let the next step strike anywhere in the operator's work.
    fn pause(&mut self) {
        let longest = self.any(&[30, 300, 300, 3000, 3000, 30_000]);
        let wait = Step::Wait(self.rng.u64(1..longest));
        match self.rng.u8(..10) {
            0 => {}
            1..4 => self.steps.push(wait),
            4 => self.steps.extend([wait, Step::Crash]),
            5 => self.steps.extend([wait, Step::Crash, wait]),
            _ => self.steps.push(Step::Settle),
        }
    }

    fn perhaps_plan(&mut self) {
        if self.steps.last().is_none_or(|last| *last == Step::Settle) && self.rng.bool() {
            self.steps.pop();
            self.steps.push(Step::Plan);
        }
    }

    fn other_stack(&mut self, than: Stack) -> Stack {
        let has_cluster = self.things.iter().any(|thing| thing.is_of_cluster());
        let others = [Shop, Blue, Renamed].into_iter().filter(|it| *it != than && !(has_cluster && *it == Renamed));
        self.any(&others.collect::<Vec<_>>())
    }

    /// The things of the scene, in the order of a file that nobody has sorted.
    fn shuffled(&mut self) -> Vec<Thing> {
        let mut things = self.things.to_vec();
        self.rng.shuffle(&mut things);
        things
    }

    fn apply(&mut self, stack: Stack) {
        let edition = if self.one_in(4) { self.rng.u8(..EDITIONS) } else { self.edition };
        let things = self.shuffled();
        self.steps.extend(things.into_iter().map(|thing| Step::Apply(stack, thing, edition)));
        if !self.stacks.contains(&stack) {
            self.stacks.push(stack);
        }
    }

    fn remove(&mut self, stack: Stack) {
        match self.rng.u8(..4) {
            0 => self.steps.push(Step::DeleteNamespace(stack)),
            1 => self.delete(stack, self.things[0]),
            _ => {
                self.perhaps_plan();
                let things = self.shuffled();
                self.steps.extend(things.into_iter().map(|thing| Step::Delete(stack, thing, Cascade::Background)));
            }
        }
    }

    fn delete(&mut self, stack: Stack, thing: Thing) {
        let cascade = self.any(&[Cascade::Background, Cascade::Background, Cascade::Foreground, Cascade::Orphan]);
        self.perhaps_plan();
        self.steps.push(Step::Delete(stack, thing, cascade));
    }

    fn act(&mut self) {
        let stack = self.any(&self.stacks.clone());
        let (other, thing, edition) = (self.other_stack(stack), self.any(self.things), self.rng.u8(..EDITIONS));
        let step = match self.rng.u8(..100) {
            0..12 => Step::Apply(stack, thing, edition),
            12..24 => return self.delete(stack, thing),
            24..27 => return self.remove(stack),
            27..35 => {
                self.perhaps_plan();
                let stack = self.any(&[stack, other, other]);
                return self.apply(stack);
            }
            35..41 => {
                self.perhaps_plan();
                self.apply(other);
                self.pause();
                return self.remove(stack);
            }
            41..49 => Step::Annotate(stack, thing, self.any(&OF_OBJECTS)),
            49..55 => Step::Annotate(stack, thing, self.any(&OF_NAMESPACES)),
            55..58 => Step::AnnotateNamespace(stack, self.any(&OF_NAMESPACES)),
            58..62 => Step::Replace(stack, thing, edition),
            62..65 => Step::Force(stack, thing, edition),
            65..67 => Step::Copy(stack, thing, other, thing),
            67..70 => Step::Copy(stack, thing, stack, thing.sibling().unwrap_or(thing)),
            70..73 => self.any(&[Step::Misname(stack, thing), Step::Misdirect(stack, thing)]),
            73..77 => Step::Follow(self.any(&[Wish::GoOn, Wish::Keep])),
            77..79 => Step::Clusterctl(stack),
            79..83 => self.any(&[Step::Backup, Step::Restore, Step::Restore]),
            83 => Step::Freeze,
            84..86 if self.things.contains(&Database) => Step::Rotate(stack),
            84..88 => Step::Make(thing.sibling().unwrap_or(thing)),
            88..92 => Step::Intrude(self.any(&[thing, self.things[0]])),
            92..95 => Step::Mark(thing),
            95..98 => Step::Remove(thing),
            _ => {
                // A value that an outsider sets right after a write cannot be told from one that Azure has respelt.
                self.steps.push(Step::Settle);
                Step::Drift(thing)
            }
        };
        if matches!(step, Step::Apply(..) | Step::Annotate(..)) {
            self.perhaps_plan();
        }
        self.steps.push(step);
    }
}
