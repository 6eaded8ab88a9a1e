//! The history database. `docs/history.md` describes its tables.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, params};

use super::blobs::Hash;
use crate::folder::Folder;
use crate::{DocId, Error, Result, state};

const VERSION: u32 = 1;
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
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, undone INTEGER NOT NULL) STRICT;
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

/// An open history. Its user holds the write lock.
pub(crate) struct Ledger {
    pub db: Connection,
    /// The served folders, by their ids in the database.
    folders: Vec<(i64, Arc<Folder>)>,
}

/// What one change did to one document. A place in a folder that is not served is `None`.
#[derive(Debug, Clone)]
pub(crate) struct Revision {
    pub id: i64,
    pub change: i64,
    pub document: i64,
    pub at: Timestamp,
    pub client: String,
    pub action: String,
    pub place: Option<DocId>,
    /// Set for a move.
    pub from: Option<Option<DocId>>,
    pub before: Option<Hash>,
    pub after: Option<Hash>,
    pub mode: Option<u32>,
    pub summary: String,
    /// Set until the file is known to have been written.
    pub temporary: Option<String>,
}

impl Ledger {
    pub fn open(path: &Path, folders: &[Arc<Folder>]) -> Result<Self> {
        state::open_private(path)?;
        let db = Connection::open(path)?;
        let found: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if found > VERSION {
            return Err(Error::NewerHistory { path: path.to_owned(), found });
        }
        // The write lock lets in one user at a time, so a write-ahead log would gain nothing.
        db.execute_batch(
            "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;",
        )?;
        if found == 0 {
            db.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"))?;
        }
        let mut ledger = Self { db, folders: Vec::new() };
        for folder in folders {
            ledger.folders.push((ledger.register(folder)?, folder.clone()));
        }
        Ok(ledger)
    }

    /// A folder that was moved on its disk is known by its identity, and keeps its id.
    fn register(&self, folder: &Folder) -> Result<i64> {
        let path = folder.root().as_os_str().as_encoded_bytes();
        if let Some(id) = self.folder_at(folder.root())? {
            return Ok(id);
        }
        let identity = folder.disk.identity().map(u64::cast_signed);
        let moved: Option<i64> =
            self.value("SELECT id FROM folders WHERE identity = ?", [identity])?;
        let sql = "INSERT OR REPLACE INTO folders (id, path, identity) VALUES (?, ?, ?)";
        self.db.execute(sql, params![moved, path, identity])?;
        Ok(self.db.last_insert_rowid())
    }

    pub fn folder_at(&self, root: &Path) -> Result<Option<i64>> {
        self.value("SELECT id FROM folders WHERE path = ?", [root.as_os_str().as_encoded_bytes()])
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map(values, read)?
            .collect::<rusqlite::Result<_>>()?)
    }

    pub fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        values: impl Params,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()?)
    }

    /// Ids come from served folders only, so each has its folder here.
    pub fn folder(&self, id: &DocId) -> &(i64, Arc<Folder>) {
        self.folders
            .iter()
            .find(|(_, folder)| folder.name == id.folder)
            .expect("the folder is served")
    }

    /// The served folders' ids, as a list for SQL.
    pub fn served(&self) -> String {
        self.folders.iter().map(|(id, _)| id.to_string()).collect::<Vec<_>>().join(",")
    }

    pub fn key<'a>(&self, id: &'a DocId) -> (i64, &'a str) {
        (self.folder(id).0, &id.path)
    }

    pub fn place(&self, folder: i64, path: &str) -> Option<DocId> {
        self.folders.iter().find(|(id, _)| *id == folder).map(|(_, folder)| folder.id(path))
    }

    /// Whether this process may write there: a folder inside a read-only one is not a way in.
    pub fn check_writable(&self, id: &DocId) -> Result<()> {
        let file = self.folder(id).1.root().join(&id.path);
        if let Some(fenced) =
            self.folder(id).1.read_only_inside.iter().find(|it| file.starts_with(it))
        {
            return Err(Error::ReadOnly(fenced.display().to_string()));
        }
        let around = self.folders.iter().map(|it| &it.1).filter(|it| file.starts_with(it.root()));
        let nearest = around.max_by_key(|it| (it.root().as_os_str().len(), it.read_only));
        match [&self.folder(id).1].into_iter().chain(nearest).find(|folder| folder.read_only) {
            Some(folder) => Err(Error::ReadOnly(folder.name.clone())),
            None => Ok(()),
        }
    }

    /// The document that came to this place last. It may since have been deleted.
    pub fn document_at(&self, id: &DocId) -> Result<Option<i64>> {
        let sql = "SELECT id FROM documents WHERE folder = ? AND path = ? ORDER BY arrival DESC";
        self.value(sql, self.key(id))
    }

    pub fn new_document(&self, id: &DocId) -> Result<i64> {
        self.db.execute(
            "INSERT INTO documents (folder, path, arrival) VALUES (?, ?, 0)",
            self.key(id),
        )?;
        Ok(self.db.last_insert_rowid())
    }

    pub fn place_of(&self, document: i64) -> Result<Option<DocId>> {
        Ok(self.places("WHERE id = ?", [document])?.pop())
    }

    pub fn places(&self, condition: &str, values: impl Params) -> Result<Vec<DocId>> {
        let sql = format!("SELECT DISTINCT folder, path FROM documents {condition}");
        let places =
            self.rows(&sql, values, |row| Ok(self.place(row.get(0)?, &row.get::<_, String>(1)?)))?;
        Ok(places.into_iter().flatten().collect())
    }

    /// Notes that `document` is now at `place`, and that its old address leads there.
    pub fn arrive(&self, document: i64, place: &DocId, from: Option<&DocId>) -> Result<()> {
        let (folder, path) = self.key(place);
        self.db.execute(
            "UPDATE documents SET folder = ?1, path = ?2, arrival = 1 + coalesce(
                (SELECT max(arrival) FROM documents WHERE folder = ?1 AND path = ?2), 0) WHERE id = ?3",
            params![folder, path, document],
        )?;
        self.drop_forward(place)?;
        if let Some((folder, path)) = from.map(|from| self.key(from)) {
            self.db.execute(
                "INSERT OR REPLACE INTO forwards VALUES (?, ?, ?)",
                params![folder, path, document],
            )?;
        }
        Ok(())
    }

    pub fn drop_forward(&self, from: &DocId) -> Result<()> {
        self.db
            .prepare_cached("DELETE FROM forwards WHERE folder = ? AND path = ?")?
            .execute(self.key(from))?;
        Ok(())
    }

    pub fn forward(&self, from: &DocId) -> Result<Option<DocId>> {
        let condition = "WHERE id = (SELECT document FROM forwards WHERE folder = ? AND path = ?)";
        Ok(self.places(condition, self.key(from))?.pop())
    }

    /// `rest` is the query from its `WHERE` on, over `revisions r` and `changes c`.
    pub fn revisions(&self, rest: &str, values: impl Params) -> Result<Vec<Revision>> {
        let sql = format!(
            "SELECT r.id, change, document, at, client, action, folder, path, from_folder, from_path,
                before, after, mode, summary, temporary
             FROM revisions r JOIN changes c ON c.id = change {rest}"
        );
        self.rows(&sql, values, |row| {
            let from = row.get::<_, Option<i64>>(8)?.zip(row.get::<_, Option<String>>(9)?);
            Ok(Revision {
                id: row.get(0)?,
                change: row.get(1)?,
                document: row.get(2)?,
                at: Timestamp::from_microsecond(row.get(3)?).unwrap_or_default(),
                client: row.get(4)?,
                action: row.get(5)?,
                place: self.place(row.get(6)?, &row.get::<_, String>(7)?),
                from: from.map(|(folder, path)| self.place(folder, &path)),
                before: row.get(10)?,
                after: row.get(11)?,
                mode: row.get(12)?,
                summary: row.get(13)?,
                temporary: row.get(14)?,
            })
        })
    }

    pub fn last_revision(&self, document: i64) -> Result<Option<Revision>> {
        Ok(self.revisions("WHERE document = ? ORDER BY r.id DESC LIMIT 1", [document])?.pop())
    }
}

/// Tells damage from the other causes of an error, such as a full disk. It reads the whole file.
pub(super) fn is_damaged(path: &Path) -> bool {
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
