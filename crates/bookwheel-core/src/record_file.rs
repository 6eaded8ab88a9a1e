//! A small text that the processes on one machine share, as a team's replicas share a record.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::Error;
use crate::state::FileLock;

/// It is replaced whole, so readers need no lock. `None` is a text that has never been written.
pub struct RecordFile {
    pub path: PathBuf,
}

impl RecordFile {
    /// A file that is not text reads as empty.
    pub fn read(&self) -> io::Result<Option<String>> {
        let bytes = match fs::read(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let decoded = bookwheel_convert::text::decode(&bytes);
        Ok(Some(decoded.map(|it| it.text.into()).unwrap_or_default()))
    }

    /// Durably replaces the text by what `change` makes of it, while no other process does so.
    pub fn update(&self, change: impl FnOnce(Option<String>) -> Option<String>) -> io::Result<()> {
        let held = FileLock(self.path.with_extension("lock")).acquire();
        let _held = held.map_err(|error| match error {
            Error::State { cause, .. } => cause,
            other => io::Error::other(other),
        })?;
        let Some(text) = change(self.read()?) else { return Ok(()) };
        let directory = self.path.parent().unwrap_or(&self.path);
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        #[cfg(unix)]
        fs::File::open(directory)?.sync_all()?;
        Ok(())
    }
}
