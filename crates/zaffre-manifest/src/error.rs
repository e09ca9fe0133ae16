use std::io;
use std::sync::Arc;

use zaffre_model::Mistake;

use crate::outline::Spot;
use crate::{MAX_MEBIBYTES, Place};

/// Why manifests could not be read. No message quotes a value, since the file may hold a Secret.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("cannot read {file}")]
    Unreadable { file: String, source: io::Error },
    #[error("{folder} holds no .yaml, .yml or .json file of manifests")]
    EmptyFolder { folder: String },
    #[error("standard input is empty; did the command before the pipe fail?")]
    EmptyInput,
    #[error("{file} is larger than the limit of {MAX_MEBIBYTES} MiB; split it into several files")]
    TooLarge { file: String },
    /// A mistake on one line of a file. A syntax error has a column too.
    #[error("{place}{}: {mistake}", column.map(|column| format!(":{column}")).unwrap_or_default())]
    Placed { place: Place, column: Option<u64>, mistake: Mistake },
}

impl Error {
    pub(crate) fn at(place: Place, mistake: impl Into<Mistake>) -> Self {
        Self::Placed { place, column: None, mistake: mistake.into() }
    }

    pub(crate) fn syntax(file: &Arc<str>, spot: Spot, mistake: impl Into<Mistake>) -> Self {
        let place = Place { file: file.clone(), line: spot.line.into() };
        Self::Placed { place, column: Some(spot.column.into()), mistake: mistake.into() }
    }
}
