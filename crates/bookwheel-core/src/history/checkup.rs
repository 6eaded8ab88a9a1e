//! What a diagnosis needs beyond the status: whether folders can be watched, and lost histories.

use std::path::PathBuf;
use std::sync::mpsc;

use crate::disk::{Disk, Scan};
use crate::folder::Folder;
use crate::folder::watch::Watch;
use crate::{Result, Shelf};

/// How many of a lost folder's documents are looked for in the served ones.
const SAMPLE: u32 = 50;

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

/// A history whose folder is gone, while a served folder has its documents.
#[derive(Debug, Clone)]
pub struct StrayHistory {
    pub old_path: PathBuf,
    pub folder: String,
}

impl Shelf {
    /// Watches the folders on disk for a moment, as a server would. Gives each with its name.
    pub fn try_watching(&self) -> Vec<(&str, Watching)> {
        let mut held = Vec::new();
        let mut try_one = |disk: &Disk| {
            let (mut watch, mut directories) = (Watch::default(), 0);
            watch.restart(&disk.root, mpsc::channel().0);
            if !watch.gives_events() && notify::recommended_watcher(|_| {}).is_ok() {
                return Watching::Remote;
            }
            // The status reports a folder that cannot be scanned.
            let _ = disk.scan("", &mut Scan::default(), &mut |directory| {
                watch.add(directory);
                directories += 1;
            });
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

    /// What [`Shelf::relink`] could mend.
    pub fn stray_histories(&self) -> Result<Vec<StrayHistory>> {
        if self.team().is_some() || !self.0.history.exists() {
            return Ok(Vec::new());
        }
        self.0.history.read(|ledger| {
            let sql = format!("SELECT id, path FROM folders WHERE id NOT IN ({})", ledger.served());
            let others: Vec<(i64, PathBuf)> = ledger.db.rows(&sql, &[], |row| {
                Ok((row.get(0)?, String::from_utf8_lossy(&row.get::<Vec<u8>>(1)?).as_ref().into()))
            })?;
            let mut strays = Vec::new();
            for (id, old_path) in others.into_iter().filter(|(_, path)| !path.exists()) {
                let sql = "SELECT DISTINCT path FROM documents WHERE folder = ?
                    AND (SELECT after FROM revisions WHERE document = documents.id
                        ORDER BY id DESC LIMIT 1) IS NOT NULL LIMIT ?";
                let paths: Vec<String> = ledger.db.rows(sql, &[&id, &SAMPLE], |row| row.get(0))?;
                let found = self.0.folders.iter().map(|it| (how_many_in(it, &paths), &it.name));
                if let Some((_, name)) = found.max().filter(|(count, _)| 2 * count > paths.len()) {
                    strays.push(StrayHistory { old_path, folder: name.clone() });
                }
            }
            Ok(strays)
        })
    }
}

fn how_many_in(folder: &Folder, paths: &[String]) -> usize {
    paths.iter().filter(|path| matches!(folder.store.find(path), Ok(Some(_)))).count()
}
