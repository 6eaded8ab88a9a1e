//! Finding out, for a diagnosis, how a server would learn of changes.

use std::sync::mpsc;

use parking_lot::Mutex;

use crate::Shelf;
use crate::disk::Disk;
use crate::folder::watch::Watch;

/// How a server would learn of changes to a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Watching {
    Events,
    /// It polls, as the folder is on a network mount.
    Remote,
    /// It polls, as the system has no watches left.
    OverLimit {
        directories: usize,
    },
}

impl Shelf {
    /// Watches the folders on disk for a moment, as a server would. Gives each with its name.
    pub fn try_watching(&self) -> Vec<(&str, Watching)> {
        let mut held = Vec::new();
        let mut try_one = |disk: &Disk| {
            let mut watch = Watch::default();
            watch.restart(&disk.root, mpsc::channel().0);
            if !watch.gives_events() && notify::recommended_watcher(|_| {}).is_ok() {
                return Watching::Remote;
            }
            let shared = Mutex::new((watch, 0));
            // The status reports a folder that cannot be scanned.
            let _ = disk.scan("", &|directory| {
                let (watch, directories) = &mut *shared.lock();
                watch.add(directory);
                *directories += 1;
            });
            let (watch, directories) = shared.into_inner();
            if !watch.gives_events() {
                return Watching::OverLimit { directories };
            }
            held.push(watch);
            Watching::Events
        };
        self.0
            .folders
            .iter()
            .filter_map(|it| Some((&*it.name, try_one(it.store.disk()?))))
            .collect()
    }
}
