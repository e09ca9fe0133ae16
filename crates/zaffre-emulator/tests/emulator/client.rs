//! A client of an in-process cloud, on a clock that moves only when told to.

use std::time::Duration;

use http::{HeaderMap, Request};
use jiff::Timestamp;
use serde_json::{Value, json};
use zaffre_emulator::{Cloud, Settings};

pub const SUBSCRIPTION: &str = "/subscriptions/00000000-0000-0000-0000-000000000000";
pub const GROUP: &str = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/rg";

/// The id of `NAMESPACE/TYPE/NAME…` in [`GROUP`], less the `Microsoft.` of its namespace.
pub fn id(path: &str) -> String {
    format!("{GROUP}/providers/Microsoft.{path}")
}

#[derive(Clone)]
pub struct Azure {
    pub cloud: Cloud,
    pub now: Timestamp,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The status with the error code, if there is one.
    pub fn verdict(&self) -> String {
        verdict(self.status.into(), &self.body)
    }
}

pub fn verdict(status: u64, body: &Value) -> String {
    match body["error"]["code"].as_str().or(body["code"].as_str()) {
        Some(code) => format!("{status} {code}"),
        None => status.to_string(),
    }
}

impl Azure {
    pub fn empty() -> Self {
        let settings = Settings { accept_any_token: true, throttle: false, ..Settings::default() };
        Self { cloud: Cloud::new(settings), now: Timestamp::UNIX_EPOCH + Duration::from_hours(500_000) }
    }

    pub fn with_group() -> Self {
        let mut azure = Self::empty();
        azure.cloud.put(GROUP, json!({ "location": "westus2" })).expect("a group can be made");
        azure
    }

    pub fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.cloud.advance(self.now);
    }

    pub fn exchange(&mut self, method: &str, url: &str, headers: &[(&str, &str)], body: String) -> Answer {
        let request = Request::builder().method(method).uri(url.replace(' ', "%20"));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let reply = self.cloud.handle(request.body(body.into()).expect("a valid request"), self.now);
        let (parts, body) = reply.response.into_parts();
        let body = serde_json::from_slice(&body).unwrap_or_default();
        Answer { status: parts.status.as_u16(), headers: parts.headers, body }
    }

    /// Sends a request to ARM. Without a query, it gets the newest api-version of the type that the path names.
    pub fn send_with(&mut self, method: &str, url: &str, headers: &[(&str, &str)], body: &Value) -> Answer {
        let url = if url.contains('?') { url.to_owned() } else { format!("{url}?api-version={}", version_for(url)) };
        let headers = [headers, &[("authorization", "Bearer tester")]].concat();
        self.exchange(method, &url, &headers, body.to_string())
    }

    pub fn send(&mut self, method: &str, url: &str, body: &Value) -> Answer {
        self.send_with(method, url, &[], body)
    }

    pub fn get(&mut self, url: &str) -> Answer {
        self.send("GET", url, &Value::Null)
    }

    /// Waits for what an answer began, and gives `done`, or the verdict of the refusal or of the failed operation.
    pub fn finish(&mut self, answer: &Answer) -> String {
        self.wait(1);
        let poll_url =
            answer.header("azure-asyncoperation").or(answer.header("location").filter(|_| answer.status == 202));
        let verdict = poll_url.map_or_else(|| answer.verdict(), |url| self.get(url).verdict());
        if matches!(verdict.as_str(), "200" | "201" | "204") { "done".to_owned() } else { verdict }
    }

    pub fn put(&mut self, url: &str, body: &Value) -> String {
        let answer = self.send("PUT", url, body);
        self.finish(&answer)
    }

    pub fn delete(&mut self, url: &str) -> String {
        let answer = self.send("DELETE", url, &Value::Null);
        self.finish(&answer)
    }

    /// A PUT that must succeed. Gives what a GET then shows.
    #[track_caller]
    pub fn make(&mut self, url: &str, body: &Value) -> Value {
        let answer = self.send("PUT", url, body);
        assert_eq!(self.finish(&answer), "done", "{url}: {}", answer.body);
        self.get(url).body
    }

    /// Sends what a GET shows back as a PUT, and says so if that is refused or changes anything.
    pub fn echo(&mut self, url: &str) -> Result<(), String> {
        let before = self.get(url);
        if before.status != 200 {
            return Ok(());
        }
        let verdict = self.put(url, &before.body);
        let [before, after] = [before.body, self.get(url).body].map(without_stamps);
        if verdict == "done" && before == after { Ok(()) } else { Err(format!("{url}: {verdict}\n{before}\n{after}")) }
    }
}

/// A body without the fields that every write moves.
fn without_stamps(value: Value) -> Value {
    match value {
        Value::Object(fields) => (fields.into_iter())
            .filter(|(key, _)| !key.eq_ignore_ascii_case("etag") && key != "systemData")
            .map(|(key, value)| (key, without_stamps(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_stamps).collect(),
        other => other,
    }
}

fn version_for(path: &str) -> &'static str {
    let newest = |name: &str| zaffre_catalog::arm::api_versions(name).last().copied();
    let of_provider = path.rsplit_once("/providers/").and_then(|(_, rest)| {
        let (namespace, rest) = rest.split_once('/')?;
        let name = format!("{namespace}/{}", rest.split('/').step_by(2).collect::<Vec<_>>().join("/"));
        // The last segment may be an action.
        newest(&name).or_else(|| newest(name.rsplit_once('/')?.0))
    });
    of_provider.unwrap_or("2020-06-01")
}
