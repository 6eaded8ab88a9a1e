//! What only the user does to a history: purge it, or tell it where a folder has gone.

use std::path::Path;

use jiff::Timestamp;

use super::file::folder_at;
use super::ledger::Ledger;
use crate::error::refuse;
use crate::{Result, Shelf};

impl Shelf {
    /// Erases the revisions of one document, or of all in the served folders, that are older than
    /// `before`. Their content leaves the file for good. Gives the number erased.
    pub fn purge(&self, reference: Option<&str>, before: Timestamp) -> Result<usize> {
        let id =
            reference.map(|it| self.resolve_with_deleted(it)).transpose()?.map(|target| target.id);
        let erase = |ledger: &Ledger| {
            let (folder, path) = id.as_ref().map(|id| ledger.key(id)).unzip();
            let sql = format!(
                "DELETE FROM revisions WHERE temporary IS NULL
                    AND change IN (SELECT id FROM changes WHERE at < ?1)
                    AND document IN (SELECT id FROM documents
                        WHERE folder IN ({}) AND ((folder = ?2 AND path = ?3) OR ?2 IS NULL))",
                ledger.served()
            );
            let erased = ledger.db.execute(&sql, &[&before.as_microsecond(), &folder, &path])?;
            for sql in [
                "DELETE FROM changes WHERE id NOT IN (SELECT change FROM revisions)
                    AND id NOT IN (SELECT change FROM undos WHERE undone IN (SELECT change FROM revisions))",
                "DELETE FROM documents WHERE id NOT IN (SELECT document FROM revisions)
                    AND id NOT IN (SELECT document FROM forwards)",
            ] {
                ledger.db.execute(sql, &[])?;
            }
            ledger.sweep_blobs().map(|()| erased)
        };
        self.0.history.write(|ledger| {
            ledger.db.on_sqlite("PRAGMA secure_delete = ON")?;
            let erased = ledger.db.atomically(|| erase(ledger))?;
            ledger.db.on_sqlite("VACUUM").map(|()| erased)
        })
    }

    /// Gives the served folder `name` the history that was kept for the folder at `old_path`.
    pub fn relink(&self, name: &str, old_path: &Path) -> Result<()> {
        let folder = self.folder(name)?;
        if self.team().is_some() {
            refuse!("a folder in a database has no path, and so needs no linking.");
        }
        let link = |ledger: &Ledger| {
            let new = ledger.key(&folder.id("")).0;
            let Some(old) = folder_at(&ledger.db, old_path)?.filter(|old| *old != new) else {
                let sql = "SELECT CAST(path AS TEXT) FROM folders
                    WHERE id != ? AND id IN (SELECT folder FROM documents)";
                let known: Vec<String> = ledger.db.rows(sql, &[&new], |row| row.get(0))?;
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                refuse!(
                    "{} has no history to link. Other folders that have one: {known}.",
                    old_path.display()
                );
            };
            for (table, column) in [
                ("documents", "folder"),
                ("forwards", "folder"),
                ("revisions", "folder"),
                ("revisions", "from_folder"),
            ] {
                let sql = format!("UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?");
                ledger.db.execute(&sql, &[&new, &old])?;
            }
            ledger.db.execute("DELETE FROM forwards WHERE folder = ?", &[&old])?;
            ledger.db.execute("DELETE FROM folders WHERE id = ?", &[&old])?;
            Ok(())
        };
        self.0.history.write(|ledger| ledger.db.atomically(|| link(ledger)))
    }
}
