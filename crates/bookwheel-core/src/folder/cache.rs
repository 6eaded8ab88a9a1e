//! Where a folder's caches lie, and when those of other folders and versions are deleted.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::state;

/// Rises whenever the index, the passages or the vectors are laid out or computed differently.
pub(crate) const VERSION: u32 = 3;
const KEPT_UNUSED: Duration = Duration::from_hours(90 * 24);
/// Its time is that of the last use. A directory without it is never deleted.
const LAST_USE: &str = "used";

pub(crate) fn directory(top: &Path, key: &str) -> PathBuf {
    top.join(format!("v{VERSION}")).join(key)
}

/// A failure costs no more than indexing again.
pub(crate) fn note_use(directory: &Path) {
    let _ =
        state::open_private(&directory.join(LAST_USE)).map(|it| it.set_modified(SystemTime::now()));
}

/// Those that nothing has used for long hold copies of documents that may be gone.
pub(crate) fn delete_unused(top: &Path) {
    for cache in directories_in(top).flat_map(|version| directories_in(&version)) {
        let last_use = cache.join(LAST_USE).metadata().and_then(|it| it.modified());
        if last_use.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
            let _ = state::remove_tree(&cache);
        }
    }
}

fn directories_in(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_directory = |entry: &DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    fs::read_dir(path).into_iter().flatten().flatten().filter(is_directory).map(|it| it.path())
}
