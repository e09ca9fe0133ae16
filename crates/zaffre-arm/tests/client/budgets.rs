//! Request budgets. The clock is paused, so every duration here is simulated.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, advance, sleep};
use zaffre_arm::{Arm, ArmError, Bucket, Method, Priority, Request, Session};

use crate::script::{GROUP, Reply, Script, credential, reply, request, scripted, send};

const READS_LEFT: &str = "x-ms-ratelimit-remaining-subscription-reads";
const WORKERS: usize = 32;

fn too_many(code: &str, headers: &[(&str, &str)]) -> Reply {
    reply(429, &[&[("retry-after", "20")], headers].concat(), &json!({ "error": { "code": code } }))
}

/// Makes ARM count reads in a token bucket, and gives the number that it has refused.
fn limit_reads(script: &Script, size: f64, rate: f64) -> Arc<AtomicU32> {
    let refusals = Arc::new(AtomicU32::new(0));
    let (counter, mut tokens, mut as_of) = (refusals.clone(), size, Instant::now());
    script.arm.answer_with(move |_| {
        tokens = size.min(tokens + rate * as_of.elapsed().as_secs_f64());
        as_of = Instant::now();
        if tokens < 1.0 {
            counter.fetch_add(1, Ordering::Relaxed);
            return reply(429, &[("retry-after", "1"), (READS_LEFT, "0")], &json!(null));
        }
        tokens -= 1.0;
        reply(200, &[(READS_LEFT, &tokens.floor().to_string())], &json!({}))
    });
    refusals
}

/// Runs passes of `reads` reads on a pool of workers, each starting over when it is told to, as the operator's do.
/// Gives the seconds that all took, and the most tries that one needed.
async fn run_passes(session: &Session, passes: usize, reads: usize) -> (f64, u32) {
    let (started, workers) = (Instant::now(), Semaphore::new(WORKERS));
    let pass = || async {
        let _worker = workers.acquire().await.unwrap();
        for _ in 0..reads {
            send(session, Method::GET).await?;
        }
        Ok(())
    };
    let until_done = || async {
        let mut tries = 1;
        loop {
            match pass().await {
                Ok(()) => return tries,
                Err(ArmError::Throttled { retry_after }) => sleep(retry_after).await,
                Err(ArmError::Azure(error)) => sleep(error.retry_after.unwrap()).await,
                Err(error) => panic!("{error}"),
            }
            tries += 1;
            assert!(tries < 100, "a pass starves");
        }
    };
    let tries = join_all((0..passes).map(|_| until_done())).await;
    (started.elapsed().as_secs_f64(), tries.into_iter().max().unwrap())
}

async fn is_throttled(session: &Session, method: Method, path: &str) -> bool {
    let result = session.send(Request::new(method, path, "1"), Priority::Change, None).await;
    matches!(result, Err(ArmError::Throttled { .. }))
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_without_limits_is_not_slowed() {
    let (_, session) = scripted();
    let (seconds, tries) = run_passes(&session, 2000, 1).await;
    assert!(seconds < 1.5 && tries == 1, "{seconds} s, {tries} tries");
}

#[tokio::test(start_paused = true)]
async fn a_crowd_is_served_at_the_rate_of_the_real_bucket() {
    // The bucket's size and rate, the passes and the reads of each, and how many refusals it may take to learn the rate.
    let cases = [
        (250.0, 25.0, 1000_u16, 1_u16, 0),
        (250.0, 25.0, 500, 3, 0),
        (1100.0, 110.0, 4000, 1, 10),
        (40.0, 4.0, 300, 1, 75),
    ];
    for (size, rate, passes, reads, allowed_refusals) in cases {
        let (script, session) = scripted();
        let refusals = limit_reads(&script, size, rate);
        let (seconds, tries) = run_passes(&session, passes.into(), reads.into()).await;
        let refusals = refusals.load(Ordering::Relaxed);
        let ideal = (f64::from(passes) * f64::from(reads) - size) / rate;
        assert!(
            seconds < ideal * 1.3 && tries <= 10 && refusals <= allowed_refusals,
            "{size} at {rate}/s, {passes} passes: {seconds} s for an ideal {ideal}, {tries} tries, {refusals} refused"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn rechecks_leave_room_for_changes_and_unused_permits_come_back() {
    let (script, session) = scripted();
    limit_reads(&script, 250.0, 25.0);
    send(&session, Method::GET).await.unwrap();
    let rechecks = join_all((0..300).map(|_| session.reserve(Bucket::Read, Priority::Recheck))).await;
    assert!(rechecks.iter().any(Result::is_err));

    let started = Instant::now();
    let changes = join_all((0..35).map(|_| session.reserve(Bucket::Read, Priority::Change))).await;
    assert!(changes.iter().all(Result::is_ok));
    drop((rechecks, changes));
    let again = join_all((0..235).map(|_| session.reserve(Bucket::Read, Priority::Change))).await;
    assert!(again.iter().all(Result::is_ok));
    assert_eq!(started.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn arms_own_429_pauses_that_bucket_of_that_principal_even_after_a_rotation() {
    let script = Script::new();
    let arm = Arm::new(script.clone());
    let session = arm.session(credential(&[]));
    let held = session.reserve(Bucket::Write, Priority::Change).await.unwrap();
    script.arm.answer(too_many("SubscriptionRequestsThrottled", &[]));
    send(&session, Method::PUT).await.unwrap_err();
    script.arm.answer(reply(200, &[], &json!({})));

    let mut last_wait = Duration::from_millis(19_900);
    for permit in [Some(held), None, None] {
        let result = session.send(request(Method::PUT), Priority::Change, permit).await;
        let Err(ArmError::Throttled { retry_after }) = result else { panic!("{result:?}") };
        assert!(retry_after > last_wait, "{retry_after:?}");
        last_wait = retry_after;
    }
    let rotated = arm.session(credential(&[("AZURE_CLIENT_SECRET", "new")]));
    assert!(is_throttled(&rotated, Method::PUT, GROUP).await);
    assert!(!is_throttled(&session, Method::GET, GROUP).await);
    assert!(!is_throttled(&session, Method::PUT, "/subscriptions/other/resourceGroups/group").await);
    assert!(!is_throttled(&arm.session(credential(&[("AZURE_CLIENT_ID", "other")])), Method::PUT, GROUP).await);
    advance(Duration::from_secs(20)).await;
    assert!(!is_throttled(&session, Method::PUT, GROUP).await);
}

#[tokio::test(start_paused = true)]
async fn a_providers_429_pauses_only_its_type_and_scope_and_a_busy_neighbour_nothing() {
    let record = |zone, name| format!("{GROUP}/providers/Microsoft.Network/privateDnsZones/{zone}/A/{name}");
    for (code, pauses) in [("TooManyRequests", true), ("RetryableError", false)] {
        let (script, session) = scripted();
        script.arm.answer(too_many(code, &[("x-ms-ratelimit-remaining-subscription-writes", "199")]));
        assert!(!is_throttled(&session, Method::PUT, &record("one", "a")).await);
        script.arm.answer(reply(200, &[], &json!({})));

        assert_eq!(is_throttled(&session, Method::PUT, &record("ONE", "b")).await, pauses, "{code}");
        assert!(!is_throttled(&session, Method::PUT, &record("two", "a")).await);
        assert!(!is_throttled(&session, Method::PUT, GROUP).await);
        advance(Duration::from_secs(20)).await;
        assert!(!is_throttled(&session, Method::PUT, &record("one", "b")).await);
    }
}
