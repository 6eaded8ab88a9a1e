//! Comparing the index's files with their checksums.

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::schema::damaged;
use crate::state::{self, key_of};

/// Holds a key for the name, size and time of each file that passed the last check.
const PASSED: &str = "passed";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    All,
    /// For a command, which would otherwise spend more time on this than on its job.
    Changed,
}

pub(super) fn check(index: &tantivy::Index, directory: &Path, check: Check) -> tantivy::Result<()> {
    let before = fs::read(directory.join(PASSED)).unwrap_or_default();
    let managed = index.directory().list_managed_files();
    let mut passed = Vec::new();
    for name in index.load_metas()?.list_segment_files().intersection(&managed) {
        let file = directory.join(name).metadata()?;
        let time = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let parts =
            [name.as_os_str().as_encoded_bytes(), &file.len().to_le_bytes(), &time.to_le_bytes()];
        let key = key_of(&parts).to_le_bytes();
        let is_trusted = check == Check::Changed && before.as_chunks().0.contains(&key);
        if !is_trusted && !index.directory().validate_checksum(name)? {
            return Err(damaged("a wrong checksum"));
        }
        passed.push(key);
    }
    passed.sort_unstable();
    if passed.as_flattened() != before {
        // Without the list, the next check only takes longer.
        let _ =
            state::write_whole(&directory.join(PASSED), |to| to.write_all(passed.as_flattened()));
    }
    Ok(())
}
