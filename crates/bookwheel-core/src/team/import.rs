//! Copying a folder into the database, again and again. Each file is compared three ways: as it is
//! on disk, as it is in the database, and as it was at the last import.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use super::connection::each_of;
use super::{Connection, NewFile, Table};
use crate::address::is_under;
use crate::disk::{Disk, Scan, Stamp};
use crate::error::refuse;
use crate::folder::Folder;
use crate::history::draft::Draft;
use crate::history::{Action, Hash, hash};
use crate::store::Store;
use crate::{DocId, FolderSettings, Result, Shelf, Skipped};

/// Each batch is one transaction, during which nobody else writes.
const BATCH_FILES: usize = 500;
const BATCH_BYTES: u64 = 16 << 20;
const CLIENT: &str = "import";

#[derive(Debug, Default)]
pub struct Imported {
    pub folder: String,
    pub added: usize,
    pub changed: usize,
    pub deleted: usize,
    pub unchanged: usize,
    /// Changed on both sides, or a file on one and a directory on the other. The database's stays.
    pub conflicts: Vec<DocId>,
    pub skipped: Vec<Skipped>,
}

/// A path's hashes; `None` is no file.
#[derive(Default, Clone, Copy)]
struct Sides {
    on_disk: Option<(Hash, Stamp)>,
    stored: Option<Hash>,
    imported: Option<Hash>,
}

struct Import<'a> {
    source: &'a Store,
    folder: &'a Folder,
    table: &'a Table,
    overwrites: bool,
    is_first: bool,
}

impl Shelf {
    /// Makes the folder if need be. What it replaces or deletes stays in history. With
    /// `overwrites`, the file on disk wins a conflict.
    pub fn import(&self, folder: &FolderSettings, overwrites: bool) -> Result<Imported> {
        let (team, name) = (self.team_or_refusal()?, folder.address_name()?);
        let own_dirs: [&Path; 2] = [&team.settings.data_dir, &team.settings.cache_dir];
        let source = Store::Disk(Disk::open(&folder.path, &own_dirs)?);
        let scan = source.scan("", &|_| {})?;

        let sql = "INSERT INTO folders (name) SELECT $1 WHERE $1 NOT IN (SELECT name FROM folders)";
        team.database.write(|db| db.execute(sql, &[&name]))?;
        let shelf = self.current()?;
        let folder = shelf.folder(&name)?;
        let table = folder.store.table().expect("a team's folders are tables");
        let mut import = Import { source: &source, folder, table, overwrites, is_first: false };
        let mut report = Imported { folder: name, ..Imported::default() };
        let work = import.compare(scan, &mut report)?;
        // A file that has gone may be making way for a directory.
        let (gone, present): (Vec<_>, Vec<_>) =
            work.into_iter().partition(|it| it.1.on_disk.is_none());
        for batch in batches(&gone).chain(batches(&present)) {
            shelf.record_change(CLIENT, Action::Import, |draft| {
                import.send(draft, batch, &mut report)
            })?;
        }
        report.conflicts.sort();
        Ok(report)
    }
}

impl Import<'_> {
    /// The paths that have changed on disk since the last import.
    fn compare(&mut self, scan: Scan, report: &mut Imported) -> Result<Vec<(String, Sides)>> {
        let mut all = self.stored(&*self.table.database.reader()?, None)?;
        let was_imported = |path: &String| all.get(path).is_some_and(|it| it.imported.is_some());
        self.is_first = !all.keys().any(was_imported);
        if !self.is_first && !self.overwrites && !scan.files.iter().any(|it| was_imported(&it.0)) {
            refuse!(
                "{} has none of the files last imported as `{}`, so importing it would delete all \
                 of those. Give it a name of its own with NAME=PATH, or pass --overwrite.",
                self.source.root().display(),
                self.folder.name
            );
        }
        let mut faults = scan.omissions.faults;
        let hashed = scan.files.into_par_iter().map(|(path, stamp)| {
            (self.source.read_listed(&path).map(|bytes| hash(&bytes)), path, stamp)
        });
        for (hashed, path, stamp) in hashed.collect::<Vec<_>>() {
            match hashed {
                Ok(hash) => all.entry(path).or_default().on_disk = Some((hash, stamp)),
                Err(fault) => faults.push((path, fault.to_string())),
            }
        }
        // What could not be read has not been deleted.
        all.retain(|path, _| !faults.iter().any(|(unread, _)| is_under(path, unread)));
        let skipped =
            |(path, reason): (String, _)| Skipped { id: self.folder.id(&path).to_string(), reason };
        report.skipped = faults.into_iter().map(skipped).collect();

        let is_same = |sides: &Sides| sides.on_disk.map(|it| it.0) == sides.imported;
        report.unchanged = all.values().filter(|it| is_same(it) && it.imported.is_some()).count();
        Ok(all.into_iter().filter(|(_, sides)| !is_same(sides)).collect())
    }

    /// Those of the paths that lie under a file in the database, or have one under them.
    fn blocked(&self, db: &Connection, paths: &[&str]) -> Result<Vec<String>> {
        let sql = "SELECT new FROM unnest($2::text[]) new
            WHERE EXISTS (SELECT FROM files
                WHERE folder = $1 AND path >= new || '/' AND path < new || '0' OFFSET 0)
            OR EXISTS (SELECT FROM generate_series(1, cardinality(string_to_array(new, '/')) - 1) depth,
                LATERAL (SELECT FROM files WHERE folder = $1
                    AND path = array_to_string((string_to_array(new, '/'))[1:depth], '/') OFFSET 0) above)";
        Ok(db.query(sql, &[&self.table.id, &paths])?.iter().map(|row| row.get(0)).collect())
    }

    fn stored(&self, db: &Connection, only: Option<Vec<&str>>) -> Result<BTreeMap<String, Sides>> {
        let mut all = BTreeMap::<String, Sides>::new();
        for table in ["files", "imports"] {
            let sql = format!("SELECT path, hash FROM {table} WHERE folder = $1");
            let some =
                format!("SELECT path, hash FROM {}", each_of(table, ["folder", "path"], "text"));
            let rows = match &only {
                Some(paths) => db.query(&some, &[&self.table.id, paths])?,
                None => db.query(&sql, &[&self.table.id])?,
            };
            for row in rows {
                let sides = all.entry(row.get(0)).or_default();
                *(if table == "files" { &mut sides.stored } else { &mut sides.imported }) =
                    row.get::<_, &[u8]>(1).try_into().ok();
            }
        }
        Ok(all)
    }

    /// Runs under the write lock, and so looks at the database again.
    fn send(
        &self,
        draft: &mut Draft<'_>,
        batch: &[(String, Sides)],
        report: &mut Imported,
    ) -> Result<()> {
        let db = draft.ledger.db.postgres().expect("a team's history is in its database");
        let stored =
            self.stored(db, Some(batch.iter().map(|(path, _)| path.as_str()).collect()))?;
        let present = batch.iter().filter(|it| it.1.on_disk.is_some()).map(|it| it.0.as_str());
        let blocked = self.blocked(db, &present.collect::<Vec<_>>())?;
        let (mut new, mut paths, mut hashes) = (Vec::new(), Vec::new(), Vec::new());
        for (path, Sides { on_disk, .. }) in batch {
            let id = self.folder.id(path);
            let Sides { stored, imported, .. } = stored.get(path).copied().unwrap_or_default();
            let content = on_disk.map(|_| self.source.read_listed(path)).transpose();
            let content = content.map_err(|fault| fault.reading(&id))?;
            let now = content.as_deref().map(hash);
            match (content, on_disk) {
                _ if now == stored => report.unchanged += usize::from(now.is_some()),
                _ if blocked.contains(path) || (stored != imported && !self.overwrites) => {
                    report.conflicts.push(id);
                    continue;
                }
                // As in a folder that is served for the first time, history starts from here.
                (Some(content), Some((_, stamp))) if stored.is_none() && self.is_first => {
                    new.push((path, content, stamp.modified));
                }
                (content, _) => {
                    *match (stored, &content) {
                        (None, _) => &mut report.added,
                        (_, Some(_)) => &mut report.changed,
                        (_, None) => &mut report.deleted,
                    } += 1;
                    draft.set(&id, content.map(Into::into), None)?;
                }
            }
            match now {
                Some(hash) => {
                    paths.push(path);
                    hashes.push(hash.to_vec());
                }
                None => {
                    let sql = "DELETE FROM imports WHERE folder = $1 AND path = $2";
                    db.execute(sql, &[&self.table.id, path])?;
                }
            }
        }
        report.added += new.len();
        let new = new.iter().map(|(path, content, modified)| NewFile {
            path,
            content,
            modified: *modified,
        });
        self.table.put(db, &new.collect::<Vec<_>>())?;

        let sql = "INSERT INTO imports SELECT $1, * FROM unnest($2::text[], $3::bytea[])
            ON CONFLICT (folder, path) DO UPDATE SET hash = excluded.hash";
        db.execute(sql, &[&self.table.id, &paths, &hashes]).map(drop)
    }
}

fn batches(mut rest: &[(String, Sides)]) -> impl Iterator<Item = &[(String, Sides)]> {
    std::iter::from_fn(move || {
        let sizes = rest.iter().map(|(_, sides)| sides.on_disk.map_or(0, |it| it.1.size));
        let before_each = sizes.scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
        let count = before_each.take(BATCH_FILES).take_while(|sum| *sum < BATCH_BYTES).count();
        rest.split_off(..count).filter(|batch| !batch.is_empty())
    })
}
