//! The SQLite file that keeps the history of folders on disk. `docs/history.md` describes it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode};

use super::ledger::Ledger;
use super::sql::Sql;
use crate::folder::Folder;
use crate::state::{self, FileLock, Held};
use crate::{Error, Result};

const NAME: &str = "history.db";
const SET_ASIDE: &str = "history.damaged-";
const VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE folders (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, identity INTEGER) STRICT;
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        folder INTEGER NOT NULL, path TEXT NOT NULL, arrival INTEGER NOT NULL) STRICT;
    CREATE INDEX documents_by_place ON documents (folder, path);
    CREATE TABLE forwards (
        folder INTEGER NOT NULL, path TEXT NOT NULL, document INTEGER NOT NULL,
        PRIMARY KEY (folder, path)) STRICT;
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL, client TEXT NOT NULL, action TEXT NOT NULL) STRICT;
    CREATE TABLE undos (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        undone INTEGER NOT NULL, document INTEGER NOT NULL) STRICT;
    CREATE INDEX undos_by_change ON undos (change);
    CREATE TABLE revisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        change INTEGER NOT NULL, document INTEGER NOT NULL,
        folder INTEGER NOT NULL, path TEXT NOT NULL, from_folder INTEGER, from_path TEXT,
        before BLOB, after BLOB, mode INTEGER, summary TEXT NOT NULL, temporary TEXT) STRICT;
    CREATE INDEX revisions_by_document ON revisions (document);
    CREATE INDEX revisions_by_change ON revisions (change);
    CREATE INDEX open_revisions ON revisions (id) WHERE temporary IS NOT NULL;
    CREATE TABLE blobs (
        hash BLOB PRIMARY KEY, base BLOB, checksum INTEGER NOT NULL, data BLOB NOT NULL) STRICT;
";

#[derive(Clone)]
pub(crate) struct HistoryFile {
    directory: PathBuf,
    /// Writers in all processes take turns on it, and so do readers of the file.
    pub lock: FileLock,
}

impl HistoryFile {
    pub fn new(data_dir: &Path) -> Self {
        Self { directory: data_dir.to_owned(), lock: FileLock(data_dir.join("locks/write")) }
    }

    pub fn exists(&self) -> bool {
        self.directory.join(NAME).exists()
    }

    /// Runs `work` once what a crash left open is settled.
    pub fn with<T>(
        &self,
        _: &Held,
        folders: &[Arc<Folder>],
        mut work: impl FnMut(&Ledger) -> Result<T>,
    ) -> Result<T> {
        let path = self.directory.join(NAME);
        let mut attempt = || {
            let db = open(&path)?;
            let folders = folders.iter().map(|it| Ok((register(&db, it)?, it.clone())));
            let folders = folders.collect::<Result<_>>()?;
            let ledger = Ledger::new(db, folders);
            ledger.settle()?;
            work(&ledger)
        };
        match attempt() {
            Err(Error::History(_)) if is_damaged(&path) => {
                self.set_aside().and_then(|()| attempt())
            }
            outcome => outcome,
        }
    }

    fn set_aside(&self) -> Result<()> {
        let name = format!("{SET_ASIDE}{}.db", Timestamp::now().strftime("%Y%m%dT%H%M%S%6fZ"));
        let (from, to) = (self.directory.join(NAME), self.directory.join(name));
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
}

fn open(path: &Path) -> Result<Sql> {
    state::open_private(path)?;
    let db = Connection::open(path)?;
    let found: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found > VERSION {
        return Err(Error::NewerFormat { place: path.display().to_string(), found });
    }
    // The write lock lets in one user at a time, so a write-ahead log would gain nothing.
    db.execute_batch(
        "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;",
    )?;
    if found == 0 {
        db.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"))?;
    }
    Ok(Sql::Sqlite(db))
}

/// A folder that was moved on its disk is known by its identity, and keeps its id.
fn register(db: &Sql, folder: &Folder) -> Result<i64> {
    if let Some(id) = folder_at(db, folder.root())? {
        return Ok(id);
    }
    let path = folder.root().as_os_str().as_encoded_bytes();
    let identity = folder.store.disk().and_then(|disk| disk.identity()).map(u64::cast_signed);
    let moved: Option<i64> = db.value("SELECT id FROM folders WHERE identity = ?", &[&identity])?;
    db.insert("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", &[&moved, &path, &identity])
}

pub(super) fn folder_at(db: &Sql, root: &Path) -> Result<Option<i64>> {
    db.value("SELECT id FROM folders WHERE path = ?", &[&root.as_os_str().as_encoded_bytes()])
}

/// Tells damage from the other causes of an error, such as a full disk. It reads the whole file.
fn is_damaged(path: &Path) -> bool {
    let schema = |db: &Connection| -> rusqlite::Result<Option<String>> {
        db.query_row("SELECT group_concat(sql ORDER BY name) FROM sqlite_schema", [], |it| {
            it.get(0)
        })
    };
    let differs = || {
        let (db, fresh) = (Connection::open(path)?, Connection::open_in_memory()?);
        fresh.execute_batch(SCHEMA)?;
        let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        let found = schema(&db)?;
        Ok(verdict != "ok" || (found.is_some() && found != schema(&fresh)?))
    };
    differs().unwrap_or_else(|error: rusqlite::Error| match error.sqlite_error_code() {
        Some(code) => matches!(code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase),
        // Its text is not UTF-8.
        None => true,
    })
}
