//! Two replicas, and what a kubelet would do for them.

use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;
use zaffre_sandbox::Process;

use crate::bench::contender::Contender;
use crate::bench::rig::{ApiRequest, Installation, Rig, Usage};

/// Short, so that rechecks meet the faults too.
const SYNC_PERIOD: Duration = Duration::from_mins(5);
/// Longer than a lease lasts, so that the frozen leader wakes beside its successor.
const FROZEN_FOR: Duration = Duration::from_secs(25);

pub struct Replicas {
    /// How often the Lease went to a replica that did not write it last.
    pub leaders: u32,
    both: [Installation; 2],
    leader: Option<usize>,
    frozen: Option<(usize, Instant)>,
}

impl Replicas {
    pub async fn start(rig: &Rig, contender: &Contender) -> Result<Self> {
        let mut both =
            [Installation::new(rig, contender, "first").await?, Installation::new(rig, contender, "second").await?];
        for replica in &mut both {
            replica.start(rig, SYNC_PERIOD).await?;
        }
        Ok(Self { leaders: 0, both, leader: None, frozen: None })
    }

    /// The leader is whoever wrote the Lease last.
    pub fn follow_lease(&mut self, requests: &[ApiRequest]) {
        for request in requests {
            if request.object_ref.resource == "leases" && request.is_write() && request.response_status.code < 300 {
                let writer = self.both.iter().position(|replica| request.user.username.ends_with(&replica.account));
                self.leaders += u32::from(writer != self.leader);
                self.leader = writer;
            }
        }
    }

    pub fn kill_leader(&self) {
        self.leader.iter().flat_map(|leader| &self.both[*leader].processes).for_each(Process::kill);
    }

    pub fn freeze_leader(&mut self) {
        self.leader.iter().flat_map(|leader| &self.both[*leader].processes).for_each(Process::freeze);
        self.frozen = self.leader.map(|leader| (leader, Instant::now()));
    }

    /// `None` while it is down.
    pub fn leader_usage(&self) -> Option<Usage> {
        self.both[self.leader?].usage().ok()
    }

    /// Thaws a replica whose time is up, starts those again that have ended, and gives how they ended.
    pub async fn tend(&mut self, rig: &Rig) -> Result<Vec<String>> {
        if let Some((replica, _)) = self.frozen.take_if(|(_, since)| since.elapsed() >= FROZEN_FOR) {
            self.both[replica].processes.iter().for_each(Process::thaw);
        }
        let mut exits = Vec::new();
        for replica in &mut self.both {
            if let Some(status) = replica.processes.iter().find_map(Process::status) {
                exits.push(status.to_string());
                replica.start(rig, SYNC_PERIOD).await?;
            }
        }
        Ok(exits)
    }
}
