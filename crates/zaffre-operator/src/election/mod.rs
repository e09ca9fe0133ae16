//! Leader election on a Lease, so that one replica at a time acts.
//!
//! Every write of the Lease is conditional on the version that was read, and no host's clock is compared with another's:
//! a leader counts from before it sent a renewal, and a standby from after it saw one.

mod term;

use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt as _};
pub(crate) use term::Term;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use zaffre_model::names::FIELD_MANAGER;
use zaffre_pass::settings::Settings;

/// One name whatever is served, or a rolling update that changes the namespaces would have two leaders.
const LEASE: &str = "zaffre";
/// What the holder serves, by which a standby notices that it is no replica of it.
const SCOPE: &str = "zaffre.dev/serves";

/// The pace of an election.
#[derive(Clone, Copy, Debug)]
pub struct LeaseTimes {
    lease: Duration,
    renew_deadline: Duration,
    retry: Duration,
}

impl LeaseTimes {
    /// Refuses times with which a leader could still act when the next begins, or could never renew.
    pub fn new(lease: Duration, renew_deadline: Duration, retry: Duration) -> Result<Self, &'static str> {
        if lease <= renew_deadline {
            Err("--leader-elect-lease-duration must be longer than --leader-elect-renew-deadline")
        } else if renew_deadline < retry * 2 {
            Err("--leader-elect-renew-deadline must be at least twice --leader-elect-retry-period")
        } else {
            Ok(Self { lease, renew_deadline, retry })
        }
    }
}

/// Why a leader must stop.
#[derive(Debug, thiserror::Error)]
pub enum Deposed {
    #[error("no longer the leader: the Lease was not renewed in time")]
    TooLate,
    #[error("no longer the leader: the Lease is held by {0:?}")]
    By(String),
}

/// One replica's part in the election.
pub(crate) struct Candidate {
    leases: Api<Lease>,
    identity: String,
    scope: String,
    times: LeaseTimes,
    term: Term,
    rival: Option<Rival>,
}

/// The last sign of another leader.
struct Rival {
    /// None if the Lease has been deleted since, which does not end that leader's term.
    version: Option<String>,
    seen: Instant,
    lease: Duration,
}

impl Candidate {
    pub fn new(client: Client, settings: &Settings, host: &str, times: LeaseTimes) -> Self {
        let identity = format!("{host}_{:016x}", fastrand::u64(..));
        let leases = Api::namespaced(client, &settings.pod_namespace);
        Self { leases, identity, scope: scope(settings), times, term: Term::default(), rival: None }
    }

    pub fn term(&self) -> &Term {
        &self.term
    }

    /// Returns as the leader. Calls `standing_by` whenever another one leads.
    pub async fn win(&mut self, standing_by: impl Fn()) {
        loop {
            match timeout(self.times.renew_deadline, self.try_to_win()).await {
                Ok(Ok(true)) => return tracing::info!(identity = self.identity, "leading"),
                Ok(Ok(false)) => standing_by(),
                Ok(Err(kube::Error::Api(status))) if status.code == 409 => {}
                Ok(Err(error)) => tracing::warn!(%error, "cannot take Lease {LEASE}"),
                Err(_) => tracing::warn!("cannot take Lease {LEASE}: the API server did not answer in time"),
            }
            sleep(self.times.retry).await;
        }
    }

    /// Renews the Lease for as long as that works.
    pub async fn lead(&self) -> Deposed {
        let deposed = loop {
            let renewal = async {
                sleep(self.times.retry).await;
                // A connection that has died silently must not use up the whole term.
                timeout(self.times.renew_deadline / 2, self.renew()).await
            };
            match timeout_at(self.term.end(), renewal).await {
                Ok(Ok(Ok(None))) => {}
                Ok(Ok(Ok(Some(successor)))) => break Deposed::By(successor),
                Ok(Ok(Err(error))) => tracing::warn!(%error, "cannot renew Lease {LEASE}"),
                Ok(Err(_)) => tracing::warn!("cannot renew Lease {LEASE}: the API server did not answer in time"),
                Err(_) => break Deposed::TooLate,
            }
        };
        self.term.end_at(Instant::now());
        deposed
    }

    /// Lets a standby take over without waiting for the Lease to run out.
    pub async fn resign(&self) {
        self.term.end_at(Instant::now());
        let release = async {
            let mut lease = self.leases.get(LEASE).await?;
            if holder(&lease) == Some(&self.identity) {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.store(lease).await?;
            }
            Ok::<_, kube::Error>(())
        };
        if !matches!(timeout(self.times.renew_deadline, release).await, Ok(Ok(()))) {
            tracing::warn!("cannot release Lease {LEASE}; the next leader waits until it runs out");
        }
    }

    async fn try_to_win(&mut self) -> kube::Result<bool> {
        let lease = self.leases.get_opt(LEASE).await?;
        let version = lease.as_ref().and_then(|lease| lease.metadata.resource_version.clone());
        if self.rival.as_ref().is_none_or(|rival| rival.version != version) {
            let duration = match &lease {
                Some(lease) => holder(lease).filter(|holder| **holder != self.identity).map(|holder| {
                    if self.rival.is_none() {
                        self.tell_of_standing_by(holder, lease);
                    }
                    duration_of(lease).unwrap_or(self.times.lease)
                }),
                None => self.rival.as_ref().map(|rival| rival.lease),
            };
            self.rival = duration.map(|lease| Rival { version, seen: Instant::now(), lease });
        }
        if self.rival.as_ref().is_some_and(|rival| rival.seen.elapsed() < rival.lease) {
            return Ok(false);
        }
        self.hold(lease).await.map(|()| true)
    }

    fn tell_of_standing_by(&self, leader: &str, lease: &Lease) {
        match lease.annotations().get(SCOPE).filter(|scope| **scope != self.scope) {
            None => tracing::info!(leader, "standing by"),
            Some(other) => tracing::warn!(
                leader,
                "standing by for a leader that serves {other}, so nobody may be serving {}; unless this replica is to \
                 replace it, give each installation a POD_NAMESPACE of its own",
                self.scope
            ),
        }
    }

    /// Gives the holder, if that is another one.
    async fn renew(&self) -> kube::Result<Option<String>> {
        let lease = self.leases.get_opt(LEASE).await?;
        if let Some(successor) = lease.as_ref().and_then(holder).filter(|holder| **holder != self.identity) {
            return Ok(Some(successor.clone()));
        }
        self.hold(lease).await.map(|()| None)
    }

    async fn hold(&self, lease: Option<Lease>) -> kube::Result<()> {
        let (mut lease, now) = (lease.unwrap_or_default(), MicroTime(jiff::Timestamp::now()));
        lease.metadata.name = Some(LEASE.to_owned());
        lease.annotations_mut().insert(SCOPE.to_owned(), self.scope.clone());
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.replace(self.identity.clone()).as_ref() != Some(&self.identity) {
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = Some(self.times.lease.as_millis().div_ceil(1000).try_into().unwrap_or(i32::MAX));
        let sent = Instant::now();
        self.store(lease).await?;
        self.term.end_at(sent + self.times.renew_deadline);
        Ok(())
    }

    async fn store(&self, lease: Lease) -> kube::Result<Lease> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), dry_run: false };
        match lease.metadata.resource_version {
            Some(_) => self.leases.replace(LEASE, &params, &lease).await,
            None => self.leases.create(&params, &lease).await,
        }
    }
}

fn scope(settings: &Settings) -> String {
    let mut namespaces = settings.target_namespaces.clone();
    namespaces.sort();
    let namespaces = if namespaces.is_empty() { "all namespaces".to_owned() } else { namespaces.join(",") };
    match &settings.watch_filter {
        Some(filter) => format!("{namespaces} with --watch-filter {filter}"),
        None => namespaces,
    }
}

fn holder(lease: &Lease) -> Option<&String> {
    lease.spec.as_ref()?.holder_identity.as_ref().filter(|holder| !holder.is_empty())
}

fn duration_of(lease: &Lease) -> Option<Duration> {
    lease.spec.as_ref()?.lease_duration_seconds?.try_into().ok().map(Duration::from_secs)
}
