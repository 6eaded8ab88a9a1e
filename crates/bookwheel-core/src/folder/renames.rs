//! Telling which new files are old ones under another name.

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::Folder;
use crate::disk::Stamp;
use crate::index::schema::Record;
use crate::state::key_of;

/// One look may see a renamed file go, and only the next see it come.
const BETWEEN_HALVES: Duration = Duration::from_secs(10);

/// The files that have just gone, by their identities.
pub(super) type Vanished = HashMap<u64, (String, Instant)>;

/// The paths that hold a file now and did not before, each with the path that it was renamed from.
pub(crate) type Arrivals = Vec<(String, Option<String>)>;

impl Folder {
    /// A new file was renamed from one that has gone if it is the same file to the system, or if
    /// it alone has that one's content.
    pub(super) fn trace_renames(&self, new: &[(String, Stamp)], gone: &[&Record]) -> Arrivals {
        let mut vanished = self.progress.vanished.lock();
        vanished.retain(|_, (_, since)| since.elapsed() < BETWEEN_HALVES);
        let with_identity =
            |it: &&Record| Some((it.stamp.identity?, (it.path.clone(), Instant::now())));
        vanished.extend(gone.iter().filter_map(with_identity));
        let (mut by_content, mut sizes) = (HashMap::default(), HashSet::default());
        for record in gone.iter().filter(|record| record.stamp.size > 0) {
            if let Some(content) = record.content {
                by_content.entry(content).and_modify(|only| *only = None).or_insert(Some(*record));
                sizes.insert(record.stamp.size);
            }
        }
        let same_content = |path: &str, stamp: &Stamp| {
            sizes.get(&stamp.size)?;
            let bytes = self.store.read_listed(path).ok()?;
            *by_content.get(&key_of(&[&bytes]))?
        };
        let mut claimed = HashSet::default();
        let traced = new.iter().map(|(path, stamp)| {
            let same_file = stamp.identity.and_then(|it| vanished.remove(&it)).map(|it| it.0);
            let source = same_file.or_else(|| Some(same_content(path, stamp)?.path.clone()));
            (path.clone(), source.filter(|source| source != path && claimed.insert(source.clone())))
        });
        traced.collect()
    }
}
