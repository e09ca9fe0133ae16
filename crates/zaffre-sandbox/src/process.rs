//! Child processes and their files, which never outlive us.
//!
//! Every child joins the process group of a small shell that reads from a pipe of ours. However we end, SIGKILL
//! included, the system closes the pipe and the shell kills its group. That closes a second pipe, on which a second
//! shell waits to remove the folder.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rustix::process::{Pid, Signal, kill_process};

use crate::Error;

const KILL_GROUP: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";
/// A child that is being killed can still create a file, hence the second try.
const REMOVE_FOLDER: &str =
    r#"trap '' HUP INT TERM; PATH=/usr/bin:/bin:$PATH; read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#;

const POLL: Duration = Duration::from_millis(100);
/// Long enough for hundreds of CRDs on a busy machine.
const START_TIMEOUT: Duration = Duration::from_mins(10);

/// A private folder and the processes that work in it. All are gone once this is dropped or our process ends.
pub struct Supervisor {
    folder: PathBuf,
    killer: Child,
    sweeper: Child,
    started: AtomicUsize,
}

impl Supervisor {
    /// Creates the folder under the system's temporary one.
    pub fn new() -> Result<Self, Error> {
        Self::under(&std::env::temp_dir())
    }

    pub(crate) fn under(parent: &Path) -> Result<Self, Error> {
        let folder = tempfile::Builder::new()
            .prefix("zaffre-sandbox-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .map_err(Error::io("create a temporary folder"))?;
        let shell = |script: &str, input: Stdio, output: Stdio| {
            Command::new("/bin/sh")
                .args(["-c", script])
                .arg(folder.path())
                .stdin(input)
                .stdout(output)
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()
                .map_err(Error::io("start /bin/sh"))
        };
        let (reader, writer) = std::io::pipe().map_err(Error::io("create a pipe"))?;
        let sweeper = shell(REMOVE_FOLDER, reader.into(), Stdio::null())?;
        let killer = shell(KILL_GROUP, Stdio::piped(), writer.into())?;
        Ok(Self { folder: folder.keep(), killer, sweeper, started: AtomicUsize::new(0) })
    }

    /// The folder, which only our user can enter.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Writes a file in the folder and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        fs::write(&path, contents).map_err(Error::io(format!("write {}", path.display())))?;
        Ok(path)
    }

    /// Starts a program, with its output going to a file in the folder.
    pub fn spawn(&self, name: &str, command: &mut Command) -> Result<Process, Error> {
        let log = self.folder.join(format!("{}-{name}.log", self.started.fetch_add(1, Ordering::Relaxed)));
        let child = File::create(&log)
            .and_then(|file| {
                command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
                command.process_group(self.killer.id().cast_signed()).spawn()
            })
            .map_err(Error::io(format!("start {}", command.get_program().display())))?;
        Ok(Process { name: name.to_owned(), child: Mutex::new(child), log })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // Waiting closes the pipe first. It fails only for a child that is gone already.
        let _ = self.killer.wait();
        let _ = self.sweeper.wait();
    }
}

/// A running program, which is killed when this is dropped.
pub struct Process {
    name: String,
    child: Mutex<Child>,
    log: PathBuf,
}

impl Process {
    /// The process id.
    pub fn id(&self) -> u32 {
        self.child().id()
    }

    /// The file that holds the program's output.
    pub fn log_file(&self) -> &Path {
        &self.log
    }

    /// All that the program has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Asks the program to stop, with SIGTERM.
    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    /// Freezes the program, with SIGSTOP.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
    }

    /// Lets a frozen program go on.
    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    /// Sends SIGQUIT, and gives the program a second to end.
    pub(crate) fn quit(&self) {
        self.signal(Signal::QUIT);
        let deadline = Instant::now() + Duration::from_secs(1);
        while self.status().is_none() && Instant::now() < deadline {
            std::thread::sleep(POLL / 10);
        }
    }

    fn signal(&self, signal: Signal) {
        let mut child = self.child();
        // Once the child has been waited for, its id may be another process's.
        if matches!(child.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }

    /// Ends the program at once, with SIGKILL.
    pub fn kill(&self) {
        let mut child = self.child();
        let _ = child.kill().and_then(|()| child.wait());
    }

    /// How the program ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.child().try_wait().ok().flatten()
    }

    /// Waits for the program to end.
    pub async fn ended(&self) -> ExitStatus {
        loop {
            match self.status() {
                Some(status) => return status,
                None => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Waits for the program to end, which it must do with success.
    pub(crate) async fn succeeded(&self) -> Result<(), Error> {
        let status = self.ended().await;
        if status.success() { Ok(()) } else { Err(self.failure(status)) }
    }

    /// Fails, with the end of its output, if the program has ended.
    pub fn check(&self) -> Result<(), Error> {
        self.status().map_or(Ok(()), |status| Err(self.failure(status)))
    }

    pub(crate) fn failure(&self, status: ExitStatus) -> Error {
        Error::Ended { program: self.name.clone(), status, output: self.last_output() }
    }

    /// Polls `is_ready` for as long as the program runs.
    pub async fn ready<F: Future<Output = bool>>(&self, is_ready: impl Fn() -> F) -> Result<(), Error> {
        let deadline = Instant::now() + START_TIMEOUT;
        while Instant::now() < deadline {
            self.check()?;
            if tokio::time::timeout(Duration::from_secs(10), is_ready()).await == Ok(true) {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
        Err(Error::NotReady {
            program: self.name.clone(),
            seconds: START_TIMEOUT.as_secs(),
            output: self.last_output(),
        })
    }

    fn last_output(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(15)..].join("\n")
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[tokio::test]
    async fn children_and_files_go_with_the_supervisor() {
        let supervisor = Supervisor::new().unwrap();
        let process = supervisor.spawn("sleep", Command::new("sleep").arg("600")).unwrap();
        let folder = supervisor.folder().to_owned();
        assert!(folder.exists() && process.check().is_ok());

        drop(supervisor);
        assert_eq!(process.ended().await.signal(), Some(9));
        assert!(!folder.exists());
    }

    #[tokio::test]
    async fn a_program_that_ends_while_starting_is_reported_with_its_output() {
        let supervisor = Supervisor::new().unwrap();
        let process = supervisor.spawn("broken", Command::new("sh").args(["-c", "echo no disk >&2; exit 3"])).unwrap();
        let error = process.ready(|| async { false }).await.unwrap_err();
        assert_eq!(error.to_string(), "broken ended (exit status: 3); its last output:\nno disk");
    }
}
