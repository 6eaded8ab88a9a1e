//! Learning which paths of a folder have changed.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::event::EventKindMask;
use notify::{Config, Event, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind};

use crate::address::{file_name, parent};
use crate::disk::swap::TEMPORARY_PREFIX;
use crate::disk::{RULE_FILES, is_remote, relative_to};

/// An editor's save is several events; they are taken together once they pause.
const QUIET: Duration = Duration::from_millis(30);
const LONGEST_BURST: Duration = Duration::from_millis(300);
/// Past this many paths, one scan of the whole folder is quicker.
pub(super) const MOST_PATHS: usize = 1000;

/// Starts the name of the file that [`Watch::flush`] changes.
const MARK: &str = ".bookwheel-mark-";
const WAIT_FOR_MARK: Duration = Duration::from_millis(500);

/// What a folder's follower is told.
pub(crate) enum Signal {
    /// A path relative to the folder. `""` asks for a scan of all of it.
    Changed(String),
    /// Asks to be told once all that has changed until now is indexed.
    CatchUp(Sender<()>),
}

/// The signals that came together.
#[derive(Default)]
pub(super) struct Burst {
    pub paths: BTreeSet<String>,
    pub waiting: Vec<Sender<()>>,
}

#[derive(Default)]
pub(crate) struct Watch {
    root: PathBuf,
    /// `None` where the system gives no events, or has no watches left.
    watcher: Option<RecommendedWatcher>,
    has_run_out: bool,
    /// The marks that have come through.
    marks: Option<Receiver<PathBuf>>,
}

impl Watch {
    /// Drops all watches. A scan of the whole folder must follow.
    pub fn restart(&mut self, root: &Path, changes: Sender<Signal>) {
        if self.has_run_out || File::open(root).is_ok_and(|it| is_remote(&it)) {
            self.watcher = None;
            return;
        }
        let (base, (mark, marks)) = (root.to_owned(), mpsc::channel());
        let handle = move |event: notify::Result<Event>| {
            let paths = match event {
                Ok(event) if !event.need_rescan() && !event.paths.is_empty() => event.paths,
                _ => vec![base.clone()],
            };
            for full_path in paths {
                if full_path
                    .file_name()
                    .is_some_and(|it| it.as_encoded_bytes().starts_with(MARK.as_bytes()))
                {
                    let _ = mark.send(full_path);
                    continue;
                }
                // A name that is not Unicode is met by a scan of its directory.
                let Some(path) = full_path.ancestors().find_map(|it| relative_to(&base, it)) else {
                    continue;
                };
                let _ = changes.send(Signal::Changed(match file_name(&path) {
                    name if name.starts_with(TEMPORARY_PREFIX) => continue,
                    name if RULE_FILES.contains(&name) => parent(&path).to_owned(),
                    _ => path,
                }));
            }
        };
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        self.watcher = RecommendedWatcher::new(handle, config).ok();
        (self.root, self.marks) = (root.to_owned(), Some(marks));
    }

    /// Call for each directory that a scan enters.
    pub fn add(&mut self, directory: &str) {
        // Inotify needs a watch for each directory, so ignored trees are best left without.
        let mode = match RecommendedWatcher::kind() {
            WatcherKind::Inotify => RecursiveMode::NonRecursive,
            _ if directory.is_empty() => RecursiveMode::Recursive,
            _ => return,
        };
        let path = if directory.is_empty() { self.root.clone() } else { self.root.join(directory) };
        let Some(Err(error)) = self.watcher.as_mut().map(|it| it.watch(&path, mode)) else {
            return;
        };
        if path.is_dir() {
            tracing::warn!("cannot watch {}, so its folder is polled: {error}", path.display());
            self.watcher = None;
            self.has_run_out = true;
        }
    }

    pub fn gives_events(&self) -> bool {
        self.watcher.is_some()
    }

    /// Whether every change until now has been sent. Inotify keeps all events in one queue, so that
    /// is so once a change to a file of our own, in `scratch`, has come through.
    fn flush(&mut self, scratch: &Path) -> bool {
        let is_ordered = RecommendedWatcher::kind() == WatcherKind::Inotify;
        let (Some(watcher), Some(marks), true) = (&mut self.watcher, &self.marks, is_ordered)
        else {
            return false;
        };
        let Ok(mut mark) = tempfile::NamedTempFile::with_prefix_in(MARK, scratch) else {
            return false;
        };
        let mut arrivals = std::iter::from_fn(|| marks.recv_timeout(WAIT_FOR_MARK).ok());
        watcher.watch(mark.path(), RecursiveMode::NonRecursive).is_ok()
            && mark.write_all(b"\n").is_ok()
            && arrivals.any(|path| path == mark.path())
    }

    /// Waits for the next burst of changes. With `poll`, that much silence counts as a change to all.
    pub(super) fn next_burst(
        &mut self,
        signals: &Receiver<Signal>,
        poll: Option<Duration>,
        scratch: &Path,
    ) -> Burst {
        let mut burst = Burst::default();
        let first = signals.recv_timeout(poll.unwrap_or(Duration::MAX));
        burst.take(first.unwrap_or(Signal::Changed(String::new())));
        let began = Instant::now();
        while burst.waiting.is_empty()
            && began.elapsed() < LONGEST_BURST
            && let Ok(signal) = signals.recv_timeout(QUIET)
        {
            burst.take(signal);
        }
        let (mut flushed_for, mut has_all) = (0, true);
        loop {
            signals.try_iter().for_each(|signal| burst.take(signal));
            if flushed_for == burst.waiting.len() {
                break;
            }
            flushed_for = burst.waiting.len();
            has_all = has_all && poll.is_none() && self.flush(scratch);
        }
        if !has_all || burst.paths.len() > MOST_PATHS {
            burst.paths = [String::new()].into();
        }
        burst
    }
}

impl Burst {
    fn take(&mut self, signal: Signal) {
        match signal {
            Signal::Changed(path) => drop(self.paths.insert(path)),
            Signal::CatchUp(done) => self.waiting.push(done),
        }
    }
}
