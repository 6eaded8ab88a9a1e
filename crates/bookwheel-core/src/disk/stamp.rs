//! Telling, without reading a file, whether it has changed.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use cap_std::time::SystemTime;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Exclusion, Fault};

const SECOND: i64 = 1_000_000_000;
const TICK: Duration = Duration::from_millis(20);
/// Of a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);
const LARGE_FILE_BYTES: u64 = 1 << 20;

/// Times are nanoseconds since 1970.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    pub modified: i64,
    /// Moves even when a program sets `modified` back.
    changed: i64,
    /// Survives a rename. Inode numbers are reused, so it needs the time of birth as well.
    pub identity: Option<u64>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = nanoseconds(metadata.modified()).unwrap_or(0);
        #[cfg(unix)]
        let changed = {
            use cap_std::fs::MetadataExt as Unix;
            Unix::ctime(metadata).saturating_mul(SECOND).saturating_add(Unix::ctime_nsec(metadata))
        };
        #[cfg(not(unix))]
        let changed = modified;
        let born = nanoseconds(metadata.created());
        let identity = born.map(|born| metadata.ino().rotate_left(32) ^ born.cast_unsigned());
        Self { size: metadata.len(), modified, changed, identity }
    }

    /// For a file in a database, where the content's hash tells of any change.
    pub fn of_row(hash: &[u8], size: u64, modified: i64) -> Self {
        // As a time, this lies before 1970, and so is settled.
        let changed = hash.first_chunk().map_or(0, |it| i64::from_le_bytes(*it)) | i64::MIN;
        Self { size, modified, changed, identity: None }
    }

    /// Only a regular file is a document.
    pub(super) fn of_document(metadata: &Metadata) -> Result<Self, Fault> {
        match metadata.file_type() {
            kind if kind.is_file() => Ok(Self::of(metadata)),
            kind if kind.is_dir() => Err(Fault::Io(io::ErrorKind::IsADirectory.into())),
            kind if kind.is_symlink() => Err(Fault::Excluded(Exclusion::Link)),
            _ => Err(Fault::Excluded(Exclusion::Special)),
        }
    }

    /// Whether any later write must give another stamp. File clocks tick coarsely, so a second
    /// write within the same tick may not.
    pub fn is_settled(&self) -> bool {
        let tick = if self.changed % SECOND == 0 { COARSE_TICK } else { TICK };
        Timestamp::now().as_nanosecond().abs_diff(self.changed.into()) > tick.as_nanos()
    }

    /// Reading a large file a second time would cost more than this wait.
    pub fn let_settle_if_large(&self) {
        if self.size > LARGE_FILE_BYTES && !self.is_settled() {
            std::thread::sleep(TICK);
        }
    }

    pub fn modified_at(&self) -> Timestamp {
        Timestamp::from_nanosecond(self.modified.into()).unwrap_or_default()
    }
}

fn nanoseconds(time: io::Result<SystemTime>) -> Option<i64> {
    time.ok()?.into_std().duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}
