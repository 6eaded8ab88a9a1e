//! Every change made through Bookwheel, with the content before and after. This is the only
//! state that cannot be rebuilt, and the only way in which Bookwheel writes a document.

mod blobs;
mod commit;
pub(crate) mod diff;
pub(crate) mod draft;
mod ledger;
pub(crate) mod log;
mod maintain;
pub(crate) mod restore;
mod settle;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

pub(crate) use self::commit::Committed;
use self::draft::Draft;
use self::ledger::Ledger;
use crate::folder::{Arrivals, Folder};
use crate::state::{FileLock, Held};
use crate::{DocId, Error, Result, Shelf};

/// The client of what any other program did.
pub const OUTSIDE: &str = "(outside)";
const FILE: &str = "history.db";
const SET_ASIDE: &str = "history.damaged-";
/// How often a change is planned anew because an editor saved under it.
const TRIES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Add,
    Edit,
    Tag,
    Move,
    Delete,
    Restore,
    Undo,
}

impl Action {
    fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Edit => "edit",
            Self::Tag => "tag",
            Self::Move => "move",
            Self::Delete => "delete",
            Self::Restore => "restore",
            Self::Undo => "undo",
        }
    }
}

pub(crate) struct History {
    directory: PathBuf,
    /// Writers in all processes take turns on it, and so do readers of the database.
    lock: FileLock,
    folders: Vec<Arc<Folder>>,
}

impl History {
    pub fn new(data_dir: &Path, folders: Vec<Arc<Folder>>) -> Self {
        Self {
            directory: data_dir.to_owned(),
            lock: FileLock(data_dir.join("locks/write")),
            folders,
        }
    }

    fn exists(&self) -> bool {
        self.directory.join(FILE).exists()
    }

    /// Runs `work` under the lock, once what a crash left open is settled.
    fn with<T>(&self, work: impl FnMut(&Ledger) -> Result<T>) -> Result<T> {
        self.holding(&self.lock.acquire()?, work)
    }

    fn holding<T>(&self, _: &Held, mut work: impl FnMut(&Ledger) -> Result<T>) -> Result<T> {
        let mut attempt = || {
            let ledger = Ledger::open(&self.directory.join(FILE), &self.folders)?;
            ledger.settle()?;
            work(&ledger)
        };
        match attempt() {
            Err(Error::History(_)) if ledger::is_damaged(&self.directory.join(FILE)) => {
                self.set_aside().and_then(|()| attempt())
            }
            outcome => outcome,
        }
    }

    fn set_aside(&self) -> Result<()> {
        let name = format!("{SET_ASIDE}{}.db", Timestamp::now().strftime("%Y%m%dT%H%M%S%6fZ"));
        let (from, to) = (self.directory.join(FILE), self.directory.join(name));
        fs::rename(&from, &to).map_err(Error::state(&from))?;
        let _ = fs::rename(from.with_extension("db-journal"), to.with_extension("db-journal"));
        tracing::warn!(
            "the history was damaged; it is kept as {}, and a new one begins",
            to.display()
        );
        Ok(())
    }

    pub fn set_aside_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        let is_set_aside = |name: &str| name.starts_with(SET_ASIDE) && name.ends_with(".db");
        files
            .filter(|it| is_set_aside(&it.file_name().to_string_lossy()))
            .map(|it| it.path())
            .collect()
    }

    /// Does not wait: whoever holds the lock has settled all there was.
    pub fn recover(&self) -> Result<()> {
        match self.exists().then(|| self.lock.try_acquire()).transpose()?.flatten() {
            Some(held) => self.holding(&held, |_| Ok(())),
            None => Ok(()),
        }
    }

    /// Where the document that was at `from` is now. Reads go on without a usable history.
    pub fn forward(&self, from: &DocId) -> Option<DocId> {
        self.exists().then(|| self.with(|ledger| ledger.forward(from)).ok()?)?
    }

    /// The last known place of each document that has a history.
    pub fn documents(&self) -> Result<Vec<DocId>> {
        let condition = "WHERE EXISTS (SELECT 1 FROM revisions WHERE document = documents.id)";
        if self.exists() {
            self.with(|ledger| ledger.places(condition, []))
        } else {
            Ok(Vec::new())
        }
    }

    /// Follows the renames that a scan saw, and ends the forwards whose place a new file has taken.
    pub fn note_arrivals(&self, folder: &Folder, arrivals: &Arrivals) -> Result<()> {
        if arrivals.is_empty()
            || (!self.exists() && arrivals.iter().all(|(_, from)| from.is_none()))
        {
            return Ok(());
        }
        let exists =
            |path: &str| matches!(folder.disk.find(path), Ok(Some(found)) if found == path);
        self.with(|ledger| {
            let transaction = ledger.db.unchecked_transaction()?;
            for (path, from) in arrivals {
                // A tool may have moved things on since the scan, and has then recorded that itself.
                let place = folder.id(path);
                if ledger.forward(&place)?.is_some() && exists(path) {
                    ledger.drop_forward(&place)?;
                }
                let from = from.as_deref().filter(|from| exists(path) && !exists(from));
                let Some(from) = from.map(|from| folder.id(from)) else { continue };
                if ledger.forward(&from)?.as_ref() == Some(&place) {
                    continue;
                }
                let document =
                    ledger.document_at(&from)?.map_or_else(|| ledger.new_document(&from), Ok)?;
                ledger.arrive(document, &place, Some(&from))?;
            }
            Ok(transaction.commit()?)
        })
    }
}

impl Shelf {
    /// Makes one change, durably and to all its documents or none, and indexes it. `plan` runs
    /// under the write lock, and again if an editor saves under it. No change gives `None`.
    pub(crate) fn change<T>(
        &self,
        client: &str,
        action: Action,
        mut plan: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<(T, Option<Committed>)> {
        let client =
            if client == OUTSIDE { "outside" } else { &client[..client.floor_char_boundary(200)] };
        let (outcome, committed) = self.0.history.with(|ledger| {
            let mut attempt = || {
                let mut draft = Draft::new(ledger);
                let outcome = plan(&mut draft)?;
                let undoes = std::mem::take(&mut draft.undoes);
                let steps =
                    Some(draft.into_steps()).filter(|it| !it.is_empty() || !undoes.is_empty());
                Ok((
                    outcome,
                    steps.map(|steps| ledger.commit(client, action, steps, &undoes)).transpose()?,
                ))
            };
            for _ in 1..TRIES {
                match attempt() {
                    Err(Error::Contended(_)) => {
                        std::thread::sleep(std::time::Duration::from_millis(5))
                    }
                    outcome => return outcome,
                }
            }
            attempt()
        })?;
        let steps = committed.iter().flat_map(|committed| &committed.steps).map(|it| &it.step);
        let touched: Vec<&DocId> =
            steps.flat_map(|step| step.from.iter().chain([&step.place])).collect();
        for folder in &self.0.folders {
            let paths =
                touched.iter().filter(|id| id.folder == folder.name).map(|id| id.path.clone());
            let paths: Vec<String> = paths.collect();
            // The change is safe; a watcher or the next start indexes it if this cannot.
            if !paths.is_empty()
                && let Err(error) = folder.reconcile(&paths, &mut |_| {}, &|_| {})
            {
                tracing::warn!("{error}");
            }
        }
        Ok((outcome, committed))
    }
}
