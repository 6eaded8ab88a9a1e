//! A folder's vectors, keyed by passage, in one append-only file for each model.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use foldhash::HashSet;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use positioned_io::ReadAt;

use super::model::Model;
use super::table::{Row, Table, block};
use crate::index::snapshot::Snapshot;
use crate::state::{self, FileLock, Held};
use crate::{Error, Result};

pub(crate) struct Vectors {
    directory: PathBuf,
    /// Held while embedding and appending.
    pub lock: FileLock,
    table: RwLock<Table>,
}

impl Vectors {
    pub fn new(directory: PathBuf, lock: FileLock) -> Self {
        Self { directory, lock, table: RwLock::default() }
    }

    fn path(&self, model: &Model) -> PathBuf {
        self.directory.join(format!("{:016x}", model.key))
    }

    /// The vectors on disk, by whichever process, lined up with the passages of `snapshot`.
    pub fn table(&self, model: &Model, snapshot: &Snapshot) -> RwLockReadGuard<'_, Table> {
        let on_disk = File::open(self.path(model)).and_then(|file| {
            let mut generation = [0; 8];
            file.read_exact_at(0, &mut generation)?;
            Ok((file.metadata()?.len(), generation, file))
        });
        let (length, generation) = on_disk.as_ref().map_or((0, [0; 8]), |it| (it.0, it.1));
        let table = self.table.read();
        if (table.end, table.generation) == (length, generation) && table.is_lined_up(snapshot) {
            return table;
        }
        drop(table);

        let mut table = self.table.write();
        if table.generation != generation {
            *table = Table::new(on_disk.ok().map(|it| it.2), generation);
        }
        table.catch_up(length, model.dimensions, snapshot);
        RwLockWriteGuard::downgrade(table)
    }

    pub fn append(&self, _: &Held, model: &Model, snapshot: &Snapshot, rows: &[Row]) -> Result<()> {
        let path = self.path(model);
        let end = self.table(model, snapshot).end;
        if end == 0 {
            return self.rewrite(model, [Ok(block(rows))].into_iter());
        }
        let mut file = state::open_private(&path)?;
        file.set_len(end).and_then(|()| file.write_all(&block(rows))).map_err(Error::state(&path))
    }

    /// Drops the vectors of passages that have gone, once they are most of the file.
    pub fn compact(&self, _: &Held, model: &Model, snapshot: &Snapshot) -> Result<()> {
        const ALWAYS_KEPT: usize = 20_000;
        let table = self.table(model, snapshot);
        if table.keys.len() < ALWAYS_KEPT + 3 * snapshot.searcher.num_docs() as usize {
            return Ok(());
        }
        let keys = snapshot.parts().flat_map(|(segment, reader)| {
            reader.doc_ids_alive().filter_map(|passage| segment.passage_keys.first(passage))
        });
        let keys: HashSet<u64> = keys.collect();
        let kept: Vec<_> =
            (0..table.keys.len()).filter(|row| keys.contains(&table.keys[*row])).collect();
        let blocks = kept.chunks(1024).map(|rows| {
            let rows = rows.iter().map(|&row| Ok((table.keys[row], table.values(row)?)));
            Ok(block(&rows.collect::<io::Result<Vec<_>>>()?))
        });
        self.rewrite(model, blocks)
    }

    fn rewrite(
        &self,
        model: &Model,
        mut blocks: impl Iterator<Item = io::Result<Vec<u8>>>,
    ) -> Result<()> {
        state::write_whole(&self.path(model), |file| {
            file.write_all(&fastrand::u64(1..).to_le_bytes())?;
            blocks.try_for_each(|block| file.write_all(&block?))
        })
    }

    /// For when a vector turns out to be damaged.
    pub fn discard(&self, model: &Model) {
        let _ = fs::remove_file(self.path(model));
    }
}
