//! Creates, edits and deletes for a long time, while ARM, the API server and the leader fail.

mod replicas;
mod story;
mod trouble;
mod users;
mod wishes;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use fastrand::Rng;
use tokio::time::{Instant, sleep};

use self::replicas::Replicas;
use self::story::Sample;
pub use self::story::Story;
use self::trouble::Disruption;
use self::users::Users;
use super::report::Report;
use super::rig::{Key, Rig, States, Tracker};
use super::{Bench, fleet, unit};

const TICK: Duration = Duration::from_millis(250);
const STEP: Duration = Duration::from_secs(1);
const SAMPLES: u32 = 30;

#[derive(Args)]
pub struct Options {
    /// How long the churn lasts. Converging and tearing down come on top.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
}

struct Churn {
    replicas: Replicas,
    tracker: Tracker,
    rig: Rig,
    users: Users,
    /// Apart from the users', whose draws should not depend on how many requests ARM got.
    faults: Option<Rng>,
    unsettled_since: HashMap<Key, Instant>,
    story: Story,
}

pub async fn run(bench: &Bench, options: &Options) -> Result<Report> {
    let rig = Rig::start(bench, "churn", true).await?;
    let replicas = Replicas::start(&rig, &bench.zaffre(&[fleet::CRDS, "--enable-leader-election"])).await?;
    rig.start_controllers()?;
    let mut churn = Churn {
        replicas,
        tracker: Tracker::start(&rig.objects, unit::members("any").iter().map(|member| &member.manifest))?,
        rig,
        users: Users::new(bench.seed),
        faults: Some(Rng::with_seed(bench.seed)),
        unsettled_since: HashMap::new(),
        story: Story { minutes: options.minutes, ..Story::default() },
    };
    churn.churn(Duration::from_mins(options.minutes.into())).await?;

    churn.faults = None;
    churn.story.faults = churn.rig.azure.clear_faults().await?;
    churn.story.seconds_to_converge = churn.converge(bench.timeout).await?;
    churn.users.delete_all(&churn.rig).await?;
    churn.converge(bench.timeout).await?;

    let story = Story { survivors: churn.users.wishes.survivors(), actions: churn.users.actions, ..churn.story };
    Ok(Report { targets: story.targets(), churn: Some(story), ..Report::default() })
}

impl Churn {
    async fn churn(&mut self, length: Duration) -> Result<()> {
        let start = Instant::now();
        let (mut disruptions, mut next_step, mut samples) = (trouble::schedule(length).peekable(), start, 0);
        while samples < SAMPLES {
            let states = self.tick().await?;
            if Instant::now() >= next_step {
                next_step = Instant::now() + STEP;
                self.users.step(&self.rig, &states).await?;
            }
            if let Some((_, disruption)) = disruptions.next_if(|(due, _)| start.elapsed() >= *due) {
                eprintln!("  {:.0} s: {disruption:?}", start.elapsed().as_secs_f64());
                match disruption {
                    Disruption::KillLeader => self.replicas.kill_leader(),
                    Disruption::FreezeLeader => self.replicas.freeze_leader(),
                    Disruption::RestartApiServer => self.rig.cluster.restart_api_server().await?,
                }
                self.story.disruptions.push(disruption);
            }
            if start.elapsed() >= length * (samples + 1) / SAMPLES {
                samples += 1;
                let minute = start.elapsed().as_secs_f64() / 60.0;
                let sample =
                    self.replicas.leader_usage().map(|leader| Sample { minute, objects: states.len(), leader });
                self.story.samples.extend(sample.inspect(|sample| eprintln!("  {sample}")));
            }
        }
        Ok(())
    }

    /// Waits until Kubernetes and Azure are as wished, notes what still differs at the deadline, and gives the seconds.
    async fn converge(&mut self, timeout: Duration) -> Result<f64> {
        let start = Instant::now();
        loop {
            let (states, is_late) = (self.tick().await?, start.elapsed() > timeout);
            let mut faults = self.users.wishes.unconverged(&states);
            if faults.is_empty() || is_late {
                faults.extend(self.users.wishes.compare(&self.rig.azure).await?);
                self.story.findings.extend(faults);
                return Ok(start.elapsed().as_secs_f64());
            }
        }
    }

    /// Gives the objects' states from before the requests that it has judged, so that a step taken on them cannot make
    /// an earlier request look wrong.
    async fn tick(&mut self) -> Result<States> {
        sleep(TICK).await;
        self.rig.cluster.check()?;
        let states = self.tracker.states().clone();
        self.note_waits(&states);
        for request in self.rig.azure.new_requests().await? {
            self.story.arm_requests += 1;
            self.story.findings.extend(self.users.wishes.judge(&request));
            if let Some(fault) = self.faults.as_mut().and_then(|random| trouble::fault_after(&request, random)) {
                self.rig.azure.inject(&fault).await?;
            }
        }
        self.replicas.follow_lease(&self.rig.audit.new_requests()?);
        self.story.exits.extend(self.replicas.tend(&self.rig).await?);
        self.story.leaders = self.replicas.leaders;
        Ok(states)
    }

    fn note_waits(&mut self, states: &States) {
        self.unsettled_since.retain(|key, _| states.get(key).is_some_and(Option::is_some));
        for (key, why) in states.iter().filter_map(|(key, why)| Some((key, why.as_ref()?))) {
            let waited = self.unsettled_since.entry(key.clone()).or_insert_with(Instant::now).elapsed().as_secs_f64();
            if waited > self.story.longest_wait_seconds {
                (self.story.longest_wait_seconds, self.story.longest_wait) = (waited, format!("{key}: {why}"));
            }
        }
    }
}
