//! Making the index agree with the disk. This is the only way in which the index changes,
//! whether a tool wrote the file, an editor did, or it changed while no process ran.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use foldhash::HashMap;

use super::readers::Readers;
use super::{Arrivals, Folder, cache};
use crate::Result;
use crate::address::outermost;
use crate::content::is_converted;
use crate::disk::{OnDirectory, Scan, Stamp};
use crate::index::Update;
use crate::index::entry::Entry;
use crate::index::schema::{Record, State};
use crate::index::snapshot::Snapshot;

/// The first commit comes soon. Later ones take in more, as each leaves segments to merge, but
/// stay bounded, as each holds the index's lock.
const FIRST_BATCH_TIME: Duration = Duration::from_millis(500);
const LONGEST_BATCH_TIME: Duration = Duration::from_secs(2);
const BATCH_BYTES: usize = 56 << 20;
const READ_PATIENCE: Duration = Duration::from_secs(30);
const CONVERT_PATIENCE: Duration = Duration::from_secs(600);

impl Folder {
    /// Indexes what differs at or under `paths`; `""` is the whole folder. Files that need a
    /// converter are only named here, so that they hold up no text. `on_arrivals` is told before the
    /// commit, so that no crash and no reader comes between a rename and its record.
    pub fn reconcile(
        self: &Arc<Self>,
        paths: &[String],
        on_directory: OnDirectory<'_>,
        on_arrivals: &dyn Fn(&Arrivals),
    ) -> Result<()> {
        let paths = &outermost(paths);
        let is_whole = paths.iter().any(String::is_empty);
        let (before, epoch) = self.index.current_at_rest()?;
        let mut scan = Scan::default();
        for path in paths {
            scan = scan.and(self.store.scan(path, on_directory)?);
        }
        self.progress.omissions.lock().replace(paths, scan.omissions);
        let known = paths.iter().flat_map(|path| before.under(path));
        let Differences { new, changed, gone } = Differences::between(known, scan.files);
        on_arrivals(&self.trace_renames(&new, &gone));
        let stale: Vec<_> = new.into_iter().chain(changed).collect();

        // Removals count as one file, so that a search waits for them too.
        let mut left = stale.len() + usize::from(!gone.is_empty());
        if self.progress.unindexed.fetch_add(left, Ordering::SeqCst) == 0 && left > 0 {
            self.mark_busy();
        }
        if is_whole {
            *self.progress.scanned_epoch.lock() = Some(epoch);
        }
        if left > 0 {
            cache::note_use(&self.cache);
        }
        let removed = gone.iter().map(|record| record.path.clone()).collect();
        let indexed = self.index_files(stale, removed, Pass::Text { is_whole }, &mut |done| {
            left -= done;
            self.progress.unindexed.fetch_sub(done, Ordering::SeqCst);
            self.progress.notify();
        });
        self.progress.unindexed.fetch_sub(left, Ordering::SeqCst);
        indexed.inspect_err(|_| *self.progress.scanned_epoch.lock() = None)
    }

    /// Converts the files that wait for it. One process does so at a time.
    pub fn convert_waiting(self: &Arc<Self>, on_commit: &mut dyn FnMut()) -> Result<()> {
        if super::unconverted(&*self.snapshot()?) == 0 {
            return Ok(());
        }
        let _held = self.convert_lock.acquire()?;
        let snapshot = self.snapshot()?;
        let waiting = snapshot.records().filter(|record| record.state == State::Unconverted);
        let files = waiting.map(|record| (record.path.clone(), record.stamp)).collect();
        self.index_files(files, Vec::new(), Pass::Conversion, &mut |_| on_commit())?;

        let snapshot = self.snapshot()?;
        if super::unconverted(&snapshot) == 0 {
            let converted = snapshot.records().filter(|record| is_converted(&record.path));
            self.converter.keep_only(converted.filter_map(|it| Some((&*it.path, it.content?))));
        }
        Ok(())
    }

    fn index_files(
        self: &Arc<Self>,
        mut files: Vec<(String, Stamp)>,
        mut removed: Vec<String>,
        pass: Pass,
        on_commit: &mut dyn FnMut(usize),
    ) -> Result<()> {
        files.sort_unstable_by_key(|(_, stamp)| Reverse(stamp.modified));
        let folder = self.clone();
        let read = move |path: &str, stamp| {
            let converter = (pass == Pass::Conversion).then_some(&folder.converter);
            Entry::read(&folder.store, path, stamp, converter)
        };
        let patience = if pass == Pass::Conversion { CONVERT_PATIENCE } else { READ_PATIENCE };
        let mut readers = Readers::start(files, patience, Box::new(read));
        let mut batch_time = FIRST_BATCH_TIME;
        while readers.remaining > 0 || !removed.is_empty() {
            let remaining = readers.remaining;
            let mut update = Update {
                put: readers.batch(batch_time, BATCH_BYTES),
                remove: std::mem::take(&mut removed),
            };
            // Another process may have got there first, and the disk may have moved on.
            self.index.update(|current| {
                update.put.retain(|entry| self.is_news(&entry.record, current, pass));
                update
                    .remove
                    .retain(|path| current.get(path).is_some() && self.store.is_gone(path));
                update
            })?;
            on_commit(remaining - readers.remaining);
            batch_time = LONGEST_BATCH_TIME.min(batch_time * 2);
        }
        Ok(())
    }

    fn is_news(&self, ours: &Record, current: &Snapshot, pass: Pass) -> bool {
        let on_disk = match self.store.stamp_listed(&ours.path) {
            Ok(stamp) => stamp,
            Err(_) => return false,
        };
        let Some(theirs) = current.get(&ours.path) else { return pass != Pass::Conversion };
        if theirs.stamp != on_disk {
            return true;
        }
        if ours.stamp != on_disk {
            return false;
        }
        // That a file has merely settled is worth a commit only at a start, which it speeds up.
        let has_settled = ours.is_settled && !theirs.is_settled;
        match pass {
            Pass::Conversion => theirs.state == State::Unconverted,
            Pass::Text { is_whole } if ours.state == State::Unconverted => {
                has_settled && (is_whole || theirs.state != State::Unconverted)
            }
            Pass::Text { is_whole } => {
                (&ours.content, &ours.state) != (&theirs.content, &theirs.state)
                    || (has_settled && is_whole)
            }
        }
    }
}

struct Differences<'a> {
    new: Vec<(String, Stamp)>,
    changed: Vec<(String, Stamp)>,
    gone: Vec<&'a Record>,
}

impl<'a> Differences<'a> {
    fn between(known: impl Iterator<Item = &'a Record>, found: Vec<(String, Stamp)>) -> Self {
        let mut unmatched: HashMap<&str, _> = known.map(|it| (&*it.path, it)).collect();
        let (mut new, mut changed) = (Vec::new(), Vec::new());
        for (path, stamp) in found {
            match unmatched.remove(&*path) {
                Some(record) if record.is_settled && record.stamp == stamp => {}
                Some(_) => changed.push((path, stamp)),
                None => new.push((path, stamp)),
            }
        }
        Self { new, changed, gone: unmatched.into_values().collect() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Text { is_whole: bool },
    Conversion,
}
