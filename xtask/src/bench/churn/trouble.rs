//! What goes wrong, and when.

use std::time::Duration;

use fastrand::Rng;
use serde::Serialize;
use serde_json::{Value, json};

use crate::bench::rig::ArmRequest;

const FAULTY_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Disruption {
    KillLeader,
    FreezeLeader,
    RestartApiServer,
}

/// All fall in the first half, so that one leader lives long enough to show a leak.
pub fn schedule(length: Duration) -> impl Iterator<Item = (Duration, Disruption)> {
    use Disruption::{FreezeLeader, KillLeader, RestartApiServer};
    let round = [KillLeader, FreezeLeader, RestartApiServer];
    let rounds = u32::try_from(length.as_secs() / 600).unwrap_or(u32::MAX).clamp(1, 100);
    let gap = length / 2 / (3 * rounds + 1);
    (1..=3 * rounds).map(move |number| gap * number).zip(round.into_iter().cycle())
}

/// For a share of the requests, a fault that strikes the next one with the same method.
pub fn fault_after(request: &ArmRequest, random: &mut Rng) -> Option<Value> {
    if random.f64() >= FAULTY_SHARE {
        return None;
    }
    let effect = match random.u8(..8) {
        0 => json!({"refuse": {"status": 500, "code": "InternalServerError", "message": "Try again."}}),
        1 => json!({"refuse": {"status": 503, "code": "ServiceUnavailable", "message": "Try again."}}),
        2 => json!({"refuse": {"status": 429, "code": "TooManyRequests", "message": "Slow down.", "retryAfter": 2}}),
        3 => json!({"raw": {"status": 502, "body": "<html>Bad Gateway</html>"}}),
        _ => json!("loseAnswer"),
    };
    Some(json!({"method": request.method, "times": 1, "effect": effect}))
}
