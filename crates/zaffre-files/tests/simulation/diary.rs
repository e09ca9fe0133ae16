//! What has happened in a story, line by line. Only a story that is played again to be told keeps one.

use std::fmt::Display;

use parking_lot::Mutex;
use tokio::time::Instant;

pub struct Diary {
    started: Instant,
    lines: Option<Mutex<Vec<String>>>,
}

impl Diary {
    pub fn new(is_kept: bool) -> Self {
        Self { started: Instant::now(), lines: is_kept.then(Mutex::default) }
    }

    pub fn note<T: Display>(&self, line: impl FnOnce() -> T) {
        self.note_at(Instant::now(), line);
    }

    pub fn note_at<T: Display>(&self, time: Instant, line: impl FnOnce() -> T) {
        if let Some(lines) = &self.lines {
            lines.lock().push(format!("{:>9.3} {}", (time - self.started).as_secs_f64(), line()));
        }
    }

    pub fn text(&self) -> String {
        self.lines.as_ref().map(|lines| lines.lock().join("\n")).unwrap_or_default()
    }
}
