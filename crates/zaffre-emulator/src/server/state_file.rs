//! The file that keeps an emulator's contents: its format, its lock, and how it is replaced.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufReader, ErrorKind, Seek, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tls::Certificates;
use crate::snapshot::Snapshot;

const FORMAT: &str = "zaffre-emulator-state";
const VERSION: u64 = 2;
const PRIVATE: u32 = 0o600;
const PUBLIC: u32 = 0o644;

/// Why a state file cannot be used. None quotes the file, which holds keys.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is a folder, a device or the like.
    #[error("it is not a regular file")]
    NotAFile,
    /// Saving would take it from its owner.
    #[error("it belongs to another user")]
    OtherOwner,
    /// It is locked.
    #[error("another emulator is using it; stop that one, or name another file")]
    InUse,
    /// It does not say that it is a state file.
    #[error("it was not written by zaffre emulator; name another file")]
    Foreign,
    /// A later release wrote it.
    #[error("it has format version {0}, and this zaffre reads up to version {VERSION}; use a newer zaffre")]
    Version(u64),
    /// No release wrote what it gives as its version.
    #[error("its format version is damaged; restore it, or name another file")]
    NoVersion,
    /// It is not JSON, or not of the format.
    #[error("it is damaged at line {line}, column {column}, or is not a state file; restore it, or name another file")]
    Damaged {
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
    /// TLS rejects what it holds.
    #[error("its certificate or key is damaged; restore it, or name another file")]
    Certificates,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    format: serde_json::Value,
    #[serde(default)]
    version: serde_json::Value,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct State<'a> {
    format: String,
    version: u64,
    pub port: u16,
    pub tls: Certificates,
    pub cloud: Snapshot<'a>,
}

impl<'a> State<'a> {
    pub(super) fn new(port: u16, tls: Certificates, cloud: Snapshot<'a>) -> Self {
        Self { format: FORMAT.to_owned(), version: VERSION, port, tls, cloud }
    }
}

/// A state file that no other emulator opens while this lives.
#[derive(Debug)]
pub(super) struct StateFile {
    /// With links followed, so that a save replaces the file and not a link to it.
    path: PathBuf,
    locked: File,
}

impl StateFile {
    /// Locks the file, which is made empty if it is missing.
    pub(super) fn open(path: &Path) -> Result<Self, StateError> {
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Err(StateError::NotAFile);
        }
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(PRIVATE).open(path)?;
        let opened = file.metadata()?;
        if opened.uid() != rustix::process::geteuid().as_raw() {
            return Err(StateError::OtherOwner);
        }
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StateError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        // A running emulator lets go of a file once it has put a newer one in its place.
        if fs::metadata(path)?.ino() != opened.ino() {
            return Err(StateError::InUse);
        }
        Ok(Self { path: fs::canonicalize(path)?, locked: file })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The contents; none if the file is empty.
    pub(super) fn read(&self) -> Result<Option<State<'static>>, StateError> {
        if self.locked.metadata()?.len() == 0 {
            return Ok(None);
        }
        let header: Header = self.parse()?;
        match header.version.as_u64() {
            _ if header.format != FORMAT => Err(StateError::Foreign),
            Some(version) if version > VERSION => Err(StateError::Version(version)),
            Some(1..) => self.parse().map(Some),
            _ => Err(StateError::NoVersion),
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, StateError> {
        (&self.locked).rewind()?;
        serde_json::from_reader(BufReader::new(&self.locked)).map_err(|error| {
            if error.is_io() {
                return StateError::Io(error.into());
            }
            StateError::Damaged { line: error.line(), column: error.column().max(1) }
        })
    }

    pub(super) fn write(&mut self, contents: &[u8]) -> io::Result<()> {
        self.locked = replace(&self.path, contents, PRIVATE)?;
        Ok(())
    }

    /// Writes the CA certificate beside the file, where clients find it after every restart.
    pub(super) fn publish_ca(&self, pem: &str) -> io::Result<PathBuf> {
        let path = self.path.with_added_extension("ca.pem");
        replace(&path, pem.as_bytes(), PUBLIC)?;
        Ok(path)
    }
}

/// Puts a whole new file at `path`, which is locked before anybody can open it there.
fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<File> {
    // The name is fixed, so that the next save clears up after a kill.
    let draft = path.with_added_extension("saving");
    match fs::remove_file(&draft) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&draft)?;
    file.try_lock()?;
    file.write_all(contents)?;
    file.sync_all()?;
    fs::rename(&draft, path)?;
    Ok(file)
}
