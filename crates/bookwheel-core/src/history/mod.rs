//! Every change made through Bookwheel, with the content before and after. This is the only
//! state that cannot be rebuilt, and the only way in which Bookwheel writes a document.

mod blobs;
mod change;
mod commit;
pub(crate) mod diff;
pub(crate) mod draft;
mod file;
mod ledger;
pub(crate) mod log;
mod maintain;
pub(crate) mod restore;
mod settle;
mod sql;
mod standing;
pub(crate) mod strays;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::blobs::{Hash, hash};
pub(crate) use self::commit::Committed;
use self::file::HistoryFile;
use self::ledger::Ledger;
use self::sql::Sql;
use crate::folder::{Arrivals, Folder};
use crate::team::{Connection, Database};
use crate::{DocId, Result};

/// The client of what any other program did.
pub const OUTSIDE: &str = "(outside)";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Add,
    Edit,
    Tag,
    Move,
    Delete,
    Restore,
    Undo,
    Import,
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
            Self::Import => "import",
        }
    }
}

pub(crate) struct History {
    keeper: Keeper,
    folders: Vec<Arc<Folder>>,
}

enum Keeper {
    File(HistoryFile),
    Database(Arc<Database>),
}

impl History {
    pub fn in_file(data_dir: &Path, folders: Vec<Arc<Folder>>) -> Self {
        Self { keeper: Keeper::File(HistoryFile::new(data_dir)), folders }
    }

    pub fn in_database(database: Arc<Database>, folders: Vec<Arc<Folder>>) -> Self {
        Self { keeper: Keeper::Database(database), folders }
    }

    fn file(&self) -> Option<&HistoryFile> {
        if let Keeper::File(file) = &self.keeper { Some(file) } else { None }
    }

    fn exists(&self) -> bool {
        self.file().is_none_or(HistoryFile::exists)
    }

    /// Runs `work` while nobody else writes.
    fn write<T>(&self, mut work: impl FnMut(&Ledger) -> Result<T>) -> Result<T> {
        match &self.keeper {
            Keeper::File(file) => file.with(&file.lock.acquire()?, &self.folders, work),
            Keeper::Database(database) => database.write(|db| work(&self.ledger_on(db.clone()))),
        }
    }

    fn read<T>(&self, mut work: impl FnMut(&Ledger) -> Result<T>) -> Result<T> {
        match &self.keeper {
            Keeper::File(_) => self.write(work),
            Keeper::Database(database) => work(&self.ledger_on(database.reader()?)),
        }
    }

    fn ledger_on(&self, db: Arc<Connection>) -> Ledger {
        let folders = self.folders.iter().filter_map(|it| Some((it.store.table()?.id, it.clone())));
        Ledger::new(Sql::Postgres(db), folders.collect())
    }

    pub fn set_aside_files(&self) -> Vec<PathBuf> {
        self.file().map(HistoryFile::set_aside_files).unwrap_or_default()
    }

    /// Does not wait: whoever holds the lock has settled all there was.
    pub fn recover(&self) -> Result<()> {
        let Some(file) = self.file().filter(|file| file.exists()) else { return Ok(()) };
        file.lock.try_acquire()?.map_or(Ok(()), |held| file.with(&held, &self.folders, |_| Ok(())))
    }

    /// Where the document that was at `from` is now. Reads go on without a usable history.
    pub fn forward(&self, from: &DocId) -> Option<DocId> {
        self.exists().then(|| self.read(|ledger| ledger.forward(from)).ok()?)?
    }

    /// Whether a document was last at `place`, or has moved from there to one that is in view.
    pub fn knows(&self, place: &DocId) -> bool {
        let knows = |ledger: &Ledger| {
            Ok(ledger.document_at(place)?.is_some() || ledger.forward(place)?.is_some())
        };
        self.exists() && self.read(knows).unwrap_or(false)
    }

    /// The last known place of each document that has a history.
    pub fn documents(&self) -> Result<Vec<DocId>> {
        let condition = "WHERE EXISTS (SELECT 1 FROM revisions WHERE document = documents.id)";
        if self.exists() {
            self.read(|ledger| ledger.places(condition, &[]))
        } else {
            Ok(Vec::new())
        }
    }

    /// Follows the renames that a scan saw, and ends the forwards whose place a new file has taken.
    pub fn note_arrivals(&self, folder: &Folder, arrivals: &Arrivals) -> Result<()> {
        // In a database, only Bookwheel moves files.
        if arrivals.is_empty()
            || self.file().is_none()
            || (!self.exists() && arrivals.iter().all(|(_, from)| from.is_none()))
        {
            return Ok(());
        }
        let exists =
            |path: &str| matches!(folder.store.find(path), Ok(Some(found)) if found == path);
        let note = |ledger: &Ledger| {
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
                ledger.arrive(ledger.document_for(&from)?, &place, Some(&from))?;
            }
            Ok(())
        };
        self.write(|ledger| ledger.db.atomically(|| note(ledger)))
    }
}
