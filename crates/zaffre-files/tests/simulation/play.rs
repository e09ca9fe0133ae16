//! Plays a story to its end.

use std::cell::Cell;
use std::sync::{Arc, Once};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use zaffre_emulator::Settings;
use zaffre_object::Defaults;

use crate::azure::Azure;
use crate::collector;
use crate::diary::Diary;
use crate::estate::{self, Thing};
use crate::judge::{INSTALLATION, Judge, Verdict};
use crate::operator::Operator;
use crate::principals::Principals;
use crate::seeds::on_paused_clock;
use crate::server::{Server, is_deleting};
use crate::story::{Step, Story, Weather, Wish};

/// Faults go on for so long after the last step before a story settles.
const LAST_FAULTS: Duration = Duration::from_secs(20);
/// Nothing has happened for so long when a story counts as at rest.
const QUIET: Duration = Duration::from_secs(40);
/// This outlasts every back-off and is far less than the sync period, so that a lost wake-up shows.
const PATIENCE: Duration = Duration::from_mins(25);
const SYNC_PERIOD: Duration = Duration::from_hours(1);
/// Each piece of advice may uncover one further wait.
const MOST_ADVICE: usize = 8;

thread_local! {
    /// The operator survives a panic in a pass, so only the hook can tell of one.
    static HAS_PANICKED: Cell<bool> = const { Cell::new(false) };
}

pub struct Play {
    pub server: Arc<Server>,
    pub azure: Arc<Azure>,
    pub principals: Arc<Principals>,
    pub diary: Arc<Diary>,
    pub operator: Option<Operator>,
    pub backup: Option<Vec<Value>>,
    /// An outsider has done something that the operator need not notice before its next check.
    pub is_disturbed: bool,
    weather: Weather,
}

pub fn quietly(story: &Story) -> Verdict {
    play(story, false).0
}

/// The verdict, the story and all that has happened in it.
pub fn aloud(story: &Story) -> String {
    let (verdict, diary) = play(story, true);
    format!("{}\n{story}\n{diary}", verdict.err().unwrap_or_default())
}

/// The story without the steps and the weather that its complaint does not need.
pub fn shortened(mut story: Story, complaint: &str) -> Story {
    let calmings: [fn(&mut Weather); 5] = [
        |it| it.azure_faults = 0,
        |it| it.server_faults = 0,
        |it| it.lag = 0,
        |it| it.operation = 0,
        |it| it.tags_its_own = false,
    ];
    let mut attempt = |change: &dyn Fn(&mut Story)| {
        let mut shorter = story.clone();
        change(&mut shorter);
        if quietly(&shorter).is_err_and(|other| other == complaint) {
            story = shorter;
        }
        story.steps.len()
    };
    for _ in 0..2 {
        let length = calmings.map(|calm| attempt(&|story| calm(&mut story.weather)))[0];
        for index in (0..length).rev() {
            attempt(&|story| _ = story.steps.remove(index));
        }
    }
    story
}

fn play(story: &Story, keeps_diary: bool) -> (Verdict, String) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            HAS_PANICKED.set(true);
            usual(panic);
        }));
    });
    // The operator draws the jitter of its retries from the thread's generator.
    fastrand::seed(story.seed);
    on_paused_clock(async {
        let mut play = Play::new(story, Diary::new(keeps_diary));
        let verdict = play.through(&story.steps).await;
        (if HAS_PANICKED.take() { Err("something has panicked".to_owned()) } else { verdict }, play.diary.text())
    })
}

impl Play {
    pub fn new(&Story { seed, weather, .. }: &Story, diary: Diary) -> Self {
        let operation_duration = Duration::from_secs(weather.operation.into());
        let settings = Settings { operation_duration, retry_after: weather.operation / 2 + 1, ..Settings::default() };
        let (azure, diary) = (Arc::new(Azure::new(settings, seed)), Arc::new(diary));
        azure.cloud().put(estate::id("hub").as_str(), json!({ "location": "westus2" })).unwrap();
        azure.cloud().put(estate::hub().as_str(), Thing::Net.body()).unwrap();
        let principals = Arc::new(Principals::new(azure.clone(), seed));
        let judge = Judge::new(principals.clone(), diary.clone(), weather.tags_its_own);
        let server = Arc::new(Server::new(seed, azure.clone(), judge));
        for fixture in estate::fixtures() {
            server.add(&fixture);
        }
        tokio::spawn(collector::run(server.clone()));
        let mut play =
            Self { server, azure, principals, diary, operator: None, backup: None, is_disturbed: false, weather };
        play.revive();
        play
    }

    pub fn defaults(&self) -> Defaults {
        let installation_id = self.weather.tags_its_own.then(|| INSTALLATION.to_owned());
        Defaults { installation_id, sync_period: Some(SYNC_PERIOD), ..Defaults::default() }
    }

    async fn through(&mut self, mut steps: &[Step]) -> Verdict {
        while let Some((&step, rest)) = steps.split_first() {
            self.set_weather(self.weather);
            steps = if step == Step::Plan {
                self.plan_and_compare(rest).await?
            } else {
                self.take(step).await.map(|()| rest)?
            };
        }
        self.settle().await?;
        for round in 0.. {
            if !self.server.objects().values().any(|object| is_deleting(object)) {
                break;
            } else if round == MOST_ADVICE {
                return Err("a deletion still waits after its advice was followed".to_owned());
            }
            self.take(Step::Follow(Wish::GoOn)).await?;
            self.set_weather(Weather::default());
            self.settle().await?;
        }
        // A new operator checks every object at once.
        self.take(Step::Crash).await?;
        let before = self.server.judge().deeds.len();
        self.settle().await?;
        let late = self.server.judge().deeds.split_off(before);
        if late.is_empty() { Ok(()) } else { Err(format!("a restart at rest has led to {late:?}")) }
    }

    pub async fn take(&mut self, step: Step) -> Verdict {
        self.server.judge().verdict()?;
        self.diary.note(|| format!("{step:?}"));
        match step {
            Step::Crash => self.operator = None,
            Step::Wait(milliseconds) => self.wait(Duration::from_millis(milliseconds)).await,
            Step::Settle | Step::Plan => self.settle().await?,
            Step::Freeze => _ = self.server.set_frozen(true),
            Step::Clusterctl(stack) => {
                self.settle().await?;
                self.move_with_clusterctl(stack).await;
            }
            _ => {
                // Nobody could tell a resource that Azure does not show yet from one that is not there.
                self.azure.catch_up();
                self.act_outside(step);
                self.act(step).await;
                if matches!(step, Step::Make(Thing::Team) | Step::MakeAsRival(Thing::Team)) {
                    sleep(Settings::default().graph_delay).await;
                }
            }
        }
        Ok(())
    }

    fn set_weather(&self, weather: Weather) {
        self.azure.misbehave(weather.azure_faults);
        self.principals.misbehave(weather.azure_faults);
        self.server.set_weather(weather);
    }

    fn revive(&mut self) {
        if self.operator.is_none() {
            self.server.judge().hear_of_start();
            self.operator = Some(Operator::start(&self.server, &self.principals, self.defaults()));
        }
    }

    pub async fn wait(&mut self, time: Duration) {
        self.revive();
        sleep(time).await;
    }

    /// Ends the faults, and waits until nothing happens any more and the judge finds all in order.
    pub async fn settle(&mut self) -> Verdict {
        if let Some(operator) = self.operator.as_ref().filter(|_| self.server.set_frozen(false)) {
            operator.controller.store.wake_all(|_| true);
        }
        self.server.set_frozen(false);
        self.wait(LAST_FAULTS).await;
        self.set_weather(Weather::default());
        let patience = if std::mem::take(&mut self.is_disturbed) { PATIENCE + SYNC_PERIOD } else { PATIENCE };
        let deadline = Instant::now() + patience;
        loop {
            sleep(QUIET).await;
            let mut judge = self.server.judge();
            judge.verdict()?;
            let is_quiet = judge.last_change.elapsed() >= QUIET && self.azure.cloud().busy_ids().is_empty();
            let verdict = if is_quiet { judge.at_rest() } else { Err("it never comes to rest".to_owned()) };
            if verdict.is_ok() || Instant::now() > deadline {
                return verdict;
            }
        }
    }
}
