//! A folder's vectors, keyed by passage, in one append-only file for each model.
//!
//! Only each vector's signs stay in memory: 48 bytes for the default model. They pick the
//! candidates, whose int8 values are then read from the file.
//!
//! The file is a random 8-byte generation, then blocks. A block is a count (u32), a checksum
//! (u64) of the heads, each vector's head (passage key, signs), then each one's int8 values.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use tantivy::index::SegmentId;

use super::model::Model;
use crate::index::snapshot::{Segment, Snapshot};
use crate::state::{self, FileLock, Held, key_of, read_at};
use crate::{Error, Result};

const GENERATION_BYTES: u64 = 8;
const BLOCK_HEADER_BYTES: usize = 12;
/// The first row of a passage that has no vector yet, and of one that needs none.
const MISSING: u32 = u32::MAX;
const NEEDLESS: u32 = u32::MAX - 1;

/// A passage's key with one of its vectors.
pub(crate) type Row = (u64, Vec<i8>);

pub(crate) struct Vectors {
    directory: PathBuf,
    /// Held while embedding and appending.
    pub lock: FileLock,
    table: RwLock<Table>,
}

#[derive(Default)]
pub(crate) struct Table {
    file: Option<File>,
    generation: [u8; 8],
    /// Where the last whole block ends.
    end: u64,
    dimensions: usize,
    /// By row. A passage's rows are next to each other.
    keys: Vec<u64>,
    signs: Vec<u64>,
    offsets: Vec<u64>,
    first_row: HashMap<u64, u32>,
    /// The rows that belong to the same passage as the row before.
    further_rows: Vec<u32>,
    segments: HashMap<SegmentId, SegmentRows>,
}

struct SegmentRows {
    /// By passage.
    first_row: Vec<u32>,
    missing: Vec<u32>,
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
            read_at(&file, &mut generation, 0)?;
            Ok((file.metadata()?.len(), generation, file))
        });
        let (length, generation) = on_disk.as_ref().map_or((0, [0; 8]), |it| (it.0, it.1));
        let table = self.table.read();
        let is_lined_up = snapshot.segments.iter().all(|it| table.segments.contains_key(&it.id));
        if (table.end, table.generation) == (length, generation) && is_lined_up {
            return table;
        }
        drop(table);

        let mut table = self.table.write();
        if table.generation != generation {
            let end = GENERATION_BYTES.min(length);
            *table =
                Table { generation, end, file: on_disk.ok().map(|it| it.2), ..Table::default() };
        }
        table.dimensions = model.dimensions;
        // A block that is cut short or damaged ends the file; the next append drops it.
        while table.end < length && table.load_block(length).is_ok() {}
        table.line_up(snapshot);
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
        if table.first_row.len() < ALWAYS_KEPT + 2 * snapshot.searcher.num_docs() as usize {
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

impl Table {
    fn sign_words(&self) -> usize {
        self.dimensions.div_ceil(64)
    }

    fn read(&self, length: usize, offset: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        read_at(self.file.as_ref().ok_or(io::ErrorKind::NotFound)?, &mut bytes, offset)?;
        Ok(bytes)
    }

    fn load_block(&mut self, file_length: u64) -> io::Result<()> {
        let header = self.read(BLOCK_HEADER_BYTES, self.end)?;
        let count = u64::from(u32::from_le_bytes([header[0], header[1], header[2], header[3]]));
        let head_bytes = 8 * (1 + self.sign_words());
        let values_start = self.end + BLOCK_HEADER_BYTES as u64 + count * head_bytes as u64;
        let end = values_start + count * self.dimensions as u64;
        if end > file_length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let heads = self.read(count as usize * head_bytes, self.end + BLOCK_HEADER_BYTES as u64)?;
        if key_of(&[&heads]).to_le_bytes() != header[4..] {
            return Err(io::ErrorKind::InvalidData.into());
        }
        for (head, offset) in
            heads.chunks(head_bytes).zip((values_start..).step_by(self.dimensions))
        {
            let mut words = head.as_chunks().0.iter().copied().map(u64::from_le_bytes);
            let key = words.next().unwrap_or(0);
            self.first_row.entry(key).or_insert(self.keys.len() as u32);
            if self.keys.last() == Some(&key) {
                self.further_rows.push(self.keys.len() as u32);
            }
            self.keys.push(key);
            self.signs.extend(words);
            self.offsets.push(offset);
        }
        self.end = end;
        Ok(())
    }

    fn line_up(&mut self, snapshot: &Snapshot) {
        self.segments.retain(|id, _| snapshot.segments.iter().any(|segment| segment.id == *id));
        for segment in &snapshot.segments {
            let rows = self.segments.entry(segment.id).or_insert_with(|| SegmentRows {
                first_row: vec![MISSING; segment.file_of.len()],
                missing: (0..segment.file_of.len() as u32).collect(),
            });
            rows.missing.retain(|&passage| {
                let row = match segment.passage_keys.first(passage) {
                    None | Some(0) => NEEDLESS,
                    Some(key) => self.first_row.get(&key).copied().unwrap_or(MISSING),
                };
                rows.first_row[passage as usize] = row;
                row == MISSING
            });
            rows.missing.shrink_to_fit();
        }
    }

    pub fn has(&self, key: u64) -> bool {
        self.first_row.contains_key(&key)
    }

    /// The passages of a segment that wait for a vector, deleted ones included.
    pub fn missing(&self, segment: &Segment) -> &[u32] {
        self.segments.get(&segment.id).map_or(&[], |rows| &rows.missing)
    }

    /// Each passage's first row, for [`Self::rows`].
    pub fn first_rows(&self, segment: &Segment) -> &[u32] {
        self.segments.get(&segment.id).map_or(&[], |rows| &rows.first_row)
    }

    /// Empty for a passage that has no vector.
    #[inline]
    pub fn rows(&self, first_row: u32) -> Range<usize> {
        let first = first_row as usize;
        let Some(key) = self.keys.get(first) else { return 0..0 };
        first..first + self.keys[first..].iter().take_while(|other| *other == key).count()
    }

    /// At each passage's first row: in how many signs its nearest vector differs from `wanted`.
    pub fn distances(&self, wanted: &[u64]) -> Vec<u16> {
        #[inline]
        fn differing(one: &[u64], other: &[u64]) -> u16 {
            one.iter().zip(other).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>() as u16
        }
        let mut distances: Vec<u16> = match <&[u64; 6]>::try_from(wanted) {
            // A length that is known lets the compiler unroll the usual size.
            Ok(wanted) => {
                self.signs.as_chunks::<6>().0.iter().map(|it| differing(it, wanted)).collect()
            }
            Err(_) => self.signs.chunks(wanted.len()).map(|it| differing(it, wanted)).collect(),
        };
        for &row in self.further_rows.iter().rev() {
            let row = row as usize;
            distances[row - 1] = distances[row - 1].min(distances[row]);
        }
        distances
    }

    fn signs(&self, row: usize) -> &[u64] {
        &self.signs[row * self.sign_words()..][..self.sign_words()]
    }

    pub fn values(&self, row: usize) -> io::Result<Vec<i8>> {
        let bytes = self.read(self.dimensions, self.offsets[row])?;
        let values: Vec<i8> = bytes.into_iter().map(u8::cast_signed).collect();
        match signs(&values).eq(self.signs(row).iter().copied()) {
            true => Ok(values),
            false => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

/// Uses the whole range of a byte. Only the direction matters, so the scale is not kept.
pub(crate) fn quantise(vector: &[f32]) -> Vec<i8> {
    let largest = vector.iter().fold(f32::EPSILON, |largest, value| largest.max(value.abs()));
    vector.iter().map(|value| (value * 127.0 / largest).round() as i8).collect()
}

pub(crate) fn signs(values: &[i8]) -> impl Iterator<Item = u64> {
    values.chunks(64).map(|chunk| {
        chunk.iter().enumerate().fold(0, |word, (bit, value)| word | (u64::from(*value < 0) << bit))
    })
}

fn block(rows: &[Row]) -> Vec<u8> {
    let words = rows.iter().flat_map(|(key, values)| [*key].into_iter().chain(signs(values)));
    let heads: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
    let mut block = (rows.len() as u32).to_le_bytes().to_vec();
    block.extend(key_of(&[&heads]).to_le_bytes());
    block.extend(heads);
    block.extend(rows.iter().flat_map(|(_, values)| values).map(|value| value.cast_unsigned()));
    block
}
