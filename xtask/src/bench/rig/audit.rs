//! What the contender asks of the API server, from its audit log.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

pub struct Audit {
    folder: TempDir,
    log: File,
    /// The start of a line that is still being written.
    unread: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiRequest {
    pub verb: String,
    #[serde(default, rename = "requestURI")]
    pub uri: String,
    pub user: User,
    pub object_ref: Target,
    #[serde(default)]
    pub response_status: Status,
    pub stage_timestamp: Timestamp,
}

#[derive(Deserialize)]
pub struct User {
    pub username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Target {
    pub resource: String,
    pub subresource: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub code: u16,
}

impl Audit {
    /// Records the service accounts of one namespace.
    pub fn new(namespace: &str) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("zaffre-audit-").tempdir()?;
        let policy = json!({
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": [
                {"level": "None", "nonResourceURLs": ["*"]},
                {"level": "None", "verbs": ["watch"]},
                {"level": "Metadata", "userGroups": [format!("system:serviceaccounts:{namespace}")]},
            ],
        });
        fs::write(folder.path().join("policy"), policy.to_string())?;
        let log = File::options().read(true).append(true).create(true).open(folder.path().join("log"))?;
        Ok(Self { folder, log, unread: Vec::new() })
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join("log")
    }

    pub fn flags(&self) -> Vec<String> {
        vec![
            format!("--audit-policy-file={}", self.folder.path().join("policy").display()),
            format!("--audit-log-path={}", self.file().display()),
            // Megabytes. A rotation would take the file away from under its reader.
            "--audit-log-maxsize=1000000".to_owned(),
        ]
    }

    /// The requests that have ended since the last call.
    pub fn new_requests(&mut self) -> Result<Vec<ApiRequest>> {
        self.log.read_to_end(&mut self.unread)?;
        let whole = self.unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let requests: Result<_, _> = serde_json::Deserializer::from_slice(&self.unread[..whole]).into_iter().collect();
        self.unread.drain(..whole);
        requests.context("cannot read the audit log")
    }
}

impl ApiRequest {
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list") && !self.uri.contains("dryRun=")
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_line_is_read_once_and_only_when_it_is_whole() {
        let mut audit = Audit::new("operators").unwrap();
        let line = r#"{"verb":"patch","user":{"username":"u"},"objectRef":{},"stageTimestamp":"2026-01-01T00:00:00Z"}"#;
        let (start, end) = line.split_at(20);
        let mut log = File::options().append(true).open(audit.file()).unwrap();
        for (written, expected) in [(format!("{line}\n{start}"), 1), (String::new(), 0), (format!("{end}\n"), 1)] {
            log.write_all(written.as_bytes()).unwrap();
            assert_eq!(audit.new_requests().unwrap().len(), expected, "after {written:?}");
        }
    }
}
