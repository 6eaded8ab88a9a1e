//! Finding histories whose folders have moved without them.

use std::path::PathBuf;

use crate::folder::Folder;
use crate::{Result, Shelf};

/// How many of a lost folder's documents are looked for in the served ones.
const SAMPLE: u32 = 50;

/// A history whose folder is gone, while a served folder has its documents.
#[derive(Debug, Clone)]
pub struct StrayHistory {
    pub old_path: PathBuf,
    pub folder: String,
}

impl Shelf {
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
