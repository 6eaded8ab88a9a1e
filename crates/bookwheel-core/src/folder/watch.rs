//! Learning which paths of a folder have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use notify::event::EventKindMask;
use notify::{Config, Event, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind};

use crate::address::{file_name, is_under, parent};
use crate::disk::swap::TEMPORARY_PREFIX;
use crate::disk::{RULE_FILES, relative_to};

/// An editor's save is several events; they are taken together once they pause.
const QUIET: Duration = Duration::from_millis(30);
const LONGEST_BURST: Duration = Duration::from_millis(300);
/// Past this many paths, one scan of the whole folder is quicker.
pub(super) const MOST_PATHS: usize = 1000;

/// Sends each changed path, relative to the folder. `""` asks for a scan of all of it.
#[derive(Default)]
pub(crate) struct Watch {
    root: PathBuf,
    /// `None` where the system gives no events, or has no watches left.
    watcher: Option<RecommendedWatcher>,
    has_run_out: bool,
}

impl Watch {
    /// Drops all watches. A scan of the whole folder must follow.
    pub fn restart(&mut self, root: &Path, changes: Sender<String>) {
        if self.has_run_out || is_remote(root) {
            self.watcher = None;
            return;
        }
        let base = root.to_owned();
        let handle = move |event: notify::Result<Event>| {
            let paths = match event {
                Ok(event) if !event.need_rescan() && !event.paths.is_empty() => event.paths,
                _ => vec![base.clone()],
            };
            for path in paths.iter().filter_map(|path| relative_to(&base, path)) {
                let _ = match file_name(&path) {
                    name if name.starts_with(TEMPORARY_PREFIX) => continue,
                    name if RULE_FILES.contains(&name) => changes.send(parent(&path).to_owned()),
                    _ => changes.send(path),
                };
            }
        };
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        self.watcher = RecommendedWatcher::new(handle, config).ok();
        self.root = root.to_owned();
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
}

/// Waits for the next burst of changes. With `poll`, that much silence counts as a change to all.
pub(crate) fn next_burst(changes: &Receiver<String>, poll: Option<Duration>) -> Vec<String> {
    let first = changes.recv_timeout(poll.unwrap_or(Duration::MAX));
    let mut paths = BTreeSet::from([first.unwrap_or_default()]);
    let began = Instant::now();
    while began.elapsed() < LONGEST_BURST
        && let Ok(path) = changes.recv_timeout(QUIET)
    {
        paths.insert(path);
    }
    paths.extend(changes.try_iter());
    if paths.len() > MOST_PATHS {
        return vec![String::new()];
    }
    let mut outermost: Vec<String> = paths.into_iter().collect();
    outermost.dedup_by(|inner, outer| is_under(inner, outer));
    outermost
}

/// Whether other machines can change the files, which raises no event here.
fn is_remote(_root: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        // From statfs(2): NFS, SMB, CIFS, SMB2, 9P, Ceph and FUSE.
        const REMOTE: [u32; 7] =
            [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400, 0x6573_5546];
        rustix::fs::statfs(_root).is_ok_and(|found| REMOTE.contains(&(found.f_type as u32)))
    }
    #[cfg(not(target_os = "linux"))]
    false
}
