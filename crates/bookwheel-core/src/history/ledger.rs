//! The rows of a history: where each document is, and what each revision did.

use std::sync::Arc;

use jiff::Timestamp;

use super::blobs::Hash;
use super::sql::{Sql, Values};
use crate::folder::Folder;
use crate::{DocId, Error, Result};

/// An open history.
pub(crate) struct Ledger {
    pub db: Sql,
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
    pub fn new(db: Sql, folders: Vec<(i64, Arc<Folder>)>) -> Self {
        Self { db, folders }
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
        self.folders.iter().fold("-1".to_owned(), |list, (id, _)| format!("{list},{id}"))
    }

    /// A condition on revisions. In a team, a folder that is not served is one that the caller
    /// may not read, so neither a document that is there nor what one held while there may show.
    pub fn visible(&self) -> String {
        self.db.postgres().map_or("TRUE".into(), |_| {
            let served = self.served();
            format!(
                "folder IN ({served}) AND EXISTS
                    (SELECT 1 FROM documents d WHERE d.id = document AND d.folder IN ({served}))"
            )
        })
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
        let sql = "SELECT id FROM documents WHERE folder = ? AND path = ? ORDER BY arrival, id";
        let (folder, path) = self.key(id);
        self.db.value(sql, &[&folder, &path])
    }

    /// As [`Self::document_at`], with a new document if there is none.
    pub fn document_for(&self, id: &DocId) -> Result<i64> {
        self.document_at(id)?.map_or_else(|| self.new_document(id), Ok)
    }

    pub fn new_document(&self, id: &DocId) -> Result<i64> {
        let (folder, path) = self.key(id);
        let sql = "INSERT INTO documents (folder, path, arrival) VALUES (?, ?, 0)";
        self.db.insert(sql, &[&folder, &path])
    }

    pub fn place_of(&self, document: i64) -> Result<Option<DocId>> {
        Ok(self.places("WHERE id = ?", &[&document])?.pop())
    }

    pub fn places(&self, condition: &str, values: Values<'_>) -> Result<Vec<DocId>> {
        let sql = format!("SELECT DISTINCT folder, path FROM documents {condition}");
        let places = self
            .db
            .rows(&sql, values, |row| Ok(self.place(row.get(0)?, &row.get::<String>(1)?)))?;
        Ok(places.into_iter().flatten().collect())
    }

    /// Notes that `document` is now at `place`, and that its old address leads there.
    pub fn arrive(&self, document: i64, place: &DocId, from: Option<&DocId>) -> Result<()> {
        let (folder, path) = self.key(place);
        self.db.execute(
            "UPDATE documents SET folder = ?1, path = ?2, arrival = 1 + coalesce(
                (SELECT max(arrival) FROM documents WHERE folder = ?1 AND path = ?2), 0) WHERE id = ?3",
            &[&folder, &path, &document],
        )?;
        self.drop_forward(place)?;
        if let Some((folder, path)) = from.map(|from| self.key(from)) {
            self.db.execute(
                "INSERT INTO forwards VALUES (?1, ?2, ?3)
                    ON CONFLICT (folder, path) DO UPDATE SET document = ?3",
                &[&folder, &path, &document],
            )?;
        }
        Ok(())
    }

    pub fn drop_forward(&self, from: &DocId) -> Result<()> {
        let (folder, path) = self.key(from);
        let sql = "DELETE FROM forwards WHERE folder = ? AND path = ?";
        self.db.execute(sql, &[&folder, &path]).map(drop)
    }

    pub fn forward(&self, from: &DocId) -> Result<Option<DocId>> {
        let condition = "WHERE id = (SELECT document FROM forwards WHERE folder = ? AND path = ?)";
        let (folder, path) = self.key(from);
        Ok(self.places(condition, &[&folder, &path])?.pop())
    }

    /// `rest` is the query from its `WHERE` on, over `revisions r` and `changes c`.
    pub fn revisions(&self, rest: &str, values: Values<'_>) -> Result<Vec<Revision>> {
        let sql = format!(
            "SELECT r.id, change, document, at, client, action, folder, path, from_folder, from_path,
                before, after, mode, summary, temporary
             FROM revisions r JOIN changes c ON c.id = change AND {} {rest}",
            self.visible()
        );
        self.db.rows(&sql, values, |row| {
            let from = row.get::<Option<i64>>(8)?.zip(row.get::<Option<String>>(9)?);
            Ok(Revision {
                id: row.get(0)?,
                change: row.get(1)?,
                document: row.get(2)?,
                at: Timestamp::from_microsecond(row.get(3)?).unwrap_or_default(),
                client: row.get(4)?,
                action: row.get(5)?,
                place: self.place(row.get(6)?, &row.get::<String>(7)?),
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
        Ok(self.revisions("WHERE document = ? ORDER BY r.id DESC LIMIT 1", &[&document])?.pop())
    }
}
