//! Counts what a contender asks of ARM and of the API server.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::rig::{ApiRequest, ArmRequest};

/// Starts the names of objects that are applied only to time the contender's response. Their requests are not counted.
pub const PROBE: &str = "probe-";

/// Requests, whether or not they succeeded.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    /// With the polls of operations.
    pub arm_reads: u32,
    pub arm_writes: u32,
    pub arm_throttled: u32,
    /// Gets and lists; not watches.
    pub api_reads: u32,
    /// Without events and leases.
    pub api_writes: u32,
    pub events: u32,
    pub by_kind: BTreeMap<String, u32>,
}

#[derive(Default)]
pub struct Meter {
    pub counts: Counts,
    /// When the last ARM request or API-server write was counted.
    pub last_activity: Timestamp,
    /// When each probe's first PUT arrived.
    pub probe_puts: HashMap<String, Timestamp>,
}

impl Meter {
    pub fn count_arm(&mut self, request: &ArmRequest) {
        let name = request.path.rsplit('/').next().unwrap_or_default();
        if name.starts_with(PROBE) {
            if request.method == "PUT" {
                self.probe_puts.entry(name.to_owned()).or_insert(request.time);
            }
            return;
        }
        let counts = &mut self.counts;
        *if request.is_write() { &mut counts.arm_writes } else { &mut counts.arm_reads } += 1;
        counts.arm_throttled += u32::from(request.status == 429);
        *counts
            .by_kind
            .entry(format!("ARM {} {} {}", request.method, subject(&request.path), request.status))
            .or_default() += 1;
        self.last_activity = self.last_activity.max(request.time);
    }

    pub fn count_api(&mut self, request: &ApiRequest) {
        let (target, counts) = (&request.object_ref, &mut self.counts);
        if target.name.starts_with(PROBE) || target.resource == "leases" {
            return;
        }
        *match (request.is_write(), target.resource.as_str()) {
            (false, _) => &mut counts.api_reads,
            (true, "events") => &mut counts.events,
            (true, _) => &mut counts.api_writes,
        } += 1;
        let resource = format!("{}/{}", target.resource, target.subresource);
        let kind = format!("API {} {} {}", request.verb, resource.trim_end_matches('/'), request.response_status.code);
        *counts.by_kind.entry(kind).or_default() += 1;
        if request.is_write() {
            self.last_activity = self.last_activity.max(request.stage_timestamp);
        }
    }
}

/// The last type in an ARM path, marked if the path ends with it, as a list's or an action's does.
fn subject(path: &str) -> String {
    let segments: Vec<_> = path.split('/').skip(1).collect();
    match segments.chunks(2).last() {
        Some([kind, _name]) => kind.to_lowercase(),
        Some([kind]) => format!("{}[]", kind.to_lowercase()),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn events_leases_and_probes_are_kept_apart_from_the_writes() {
        let mut meter = Meter::default();
        let requests = [
            ("patch", "resourcegroups", "a"),
            ("get", "resourcegroups", "a"),
            ("create", "events", "a.1"),
            ("create", "events", "probe-1.1"),
            ("update", "leases", "zaffre"),
            ("patch", "resourcegroups", "probe-1"),
        ];
        for (verb, resource, name) in requests {
            let target = json!({"resource": resource, "name": name});
            let line =
                json!({"verb": verb, "user": {"username": "u"}, "objectRef": target, "stageTimestamp": Timestamp::MAX});
            meter.count_api(&serde_json::from_value(line).unwrap());
        }
        assert_eq!((meter.counts.api_writes, meter.counts.api_reads, meter.counts.events), (1, 1, 1));
    }

    #[test]
    fn a_probe_is_timed_by_its_first_put_and_not_counted() {
        let mut meter = Meter::default();
        let requests = [("GET", "probe-1", 404), ("PUT", "probe-1", 429), ("PUT", "probe-1", 201), ("PUT", "a", 429)];
        for (second, (method, name, status)) in (0..).zip(requests) {
            let (time, path) =
                (Timestamp::from_second(second).unwrap(), format!("/subscriptions/s/resourceGroups/{name}"));
            meter.count_arm(&ArmRequest { sequence: 0, time, method: method.to_owned(), path, status });
        }
        assert_eq!(meter.probe_puts["probe-1"].as_second(), 1);
        assert_eq!((meter.counts.arm_reads, meter.counts.arm_writes, meter.counts.arm_throttled), (0, 1, 1));
        assert_eq!(meter.counts.by_kind, [("ARM PUT resourcegroups 429".to_owned(), 1)].into());
    }
}
