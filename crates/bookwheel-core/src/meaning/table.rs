//! What a process holds of a file of vectors: only each vector's signs, 48 bytes for the default
//! model. They pick the candidates, whose int8 values are then read from the file.
//!
//! The file is a random 8-byte generation, then blocks. A block is a count (u32), a checksum
//! (u64) of the heads, each vector's head (passage key, signs), then each one's int8 values.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::ops::Range;

use bookwheel_encoder::vectorised;
use foldhash::HashMap;
use positioned_io::ReadAt;
use tantivy::index::SegmentId;

use crate::index::snapshot::{Segment, Snapshot};
use crate::state::key_of;

const BLOCK_HEADER_BYTES: usize = 12;
/// The first row of a passage that has no vector.
const NO_ROW: u32 = u32::MAX;

/// A passage's key with one of its vectors.
pub(crate) type Row = (u64, Vec<i8>);

#[derive(Default)]
pub(crate) struct Table {
    file: Option<File>,
    pub(super) generation: [u8; 8],
    /// Where the last whole block ends.
    pub(super) end: u64,
    dimensions: usize,
    /// By row. A passage's rows are next to each other.
    pub(super) keys: Vec<u64>,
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
    /// With their keys first, by which new vectors find them.
    missing: BTreeSet<(u64, u32)>,
}

impl Table {
    pub(super) fn new(file: Option<File>, generation: [u8; 8]) -> Self {
        let end = if file.is_some() { generation.len() as u64 } else { 0 };
        Self { file, generation, end, ..Self::default() }
    }

    /// Takes in the blocks up to the file's new length, and the snapshot's new segments.
    pub(super) fn catch_up(&mut self, length: u64, dimensions: usize, snapshot: &Snapshot) {
        self.dimensions = dimensions;
        self.make_room(length);
        let known_rows = self.keys.len();
        // A block that is cut short or damaged ends the file; the next append drops it.
        while self.end < length && self.load_block(length).is_ok() {}
        self.line_up(snapshot, known_rows);
    }

    pub(super) fn is_lined_up(&self, snapshot: &Snapshot) -> bool {
        snapshot.segments.iter().all(|segment| self.segments.contains_key(&segment.id))
    }

    fn sign_words(&self) -> usize {
        self.dimensions.div_ceil(64)
    }

    fn read(&self, length: usize, offset: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.file.as_ref().ok_or(io::ErrorKind::NotFound)?.read_exact_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// For about as many rows as a file of that length holds, which spares much copying at a start.
    fn make_room(&mut self, file_length: u64) {
        if self.keys.is_empty() {
            let rows = file_length as usize / (8 * (1 + self.sign_words()) + self.dimensions);
            self.keys.reserve(rows);
            self.offsets.reserve(rows);
            self.signs.reserve(rows * self.sign_words());
            self.first_row.reserve(rows);
        }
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

    /// The rows from `known_rows` on have come since the last time.
    fn line_up(&mut self, snapshot: &Snapshot, known_rows: usize) {
        self.segments.retain(|id, _| snapshot.segments.iter().any(|segment| segment.id == *id));
        for rows in self.segments.values_mut() {
            for key in &self.keys[known_rows..] {
                for (_, passage) in rows.missing.extract_if((*key, 0)..=(*key, u32::MAX), |_| true)
                {
                    rows.first_row[passage as usize] = self.first_row[key];
                }
            }
        }
        for segment in &snapshot.segments {
            self.segments
                .entry(segment.id)
                .or_insert_with(|| SegmentRows::of(segment, &self.first_row));
        }
    }

    pub fn has(&self, key: u64) -> bool {
        self.first_row.contains_key(&key)
    }

    /// The passages of a segment that wait for a vector, deleted ones included.
    pub fn missing(&self, segment: &Segment) -> impl ExactSizeIterator<Item = u32> {
        let missing = self.segments.get(&segment.id).map(|rows| rows.missing.iter());
        missing.unwrap_or_default().map(|(_, passage)| *passage)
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
        #[inline(always)]
        fn fill(distances: &mut [u16], signs: &[u64], wanted: &[u64]) {
            for (distance, signs) in distances.iter_mut().zip(signs.chunks_exact(wanted.len())) {
                *distance =
                    signs.iter().zip(wanted).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>() as u16;
            }
        }
        let mut distances = vec![0; self.keys.len()];
        vectorised(
            #[inline(always)]
            || match <&[u64; 6]>::try_from(wanted) {
                // A length that is known lets the compiler unroll the usual size.
                Ok(wanted) => fill(&mut distances, &self.signs, wanted),
                Err(_) => fill(&mut distances, &self.signs, wanted),
            },
        );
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

impl SegmentRows {
    fn of(segment: &Segment, first_row: &HashMap<u64, u32>) -> Self {
        let mut missing = Vec::new();
        let rows = (0..segment.file_of.len() as u32).map(|passage| {
            match segment.passage_keys.first(passage) {
                None | Some(0) => NO_ROW,
                Some(key) => first_row.get(&key).copied().unwrap_or_else(|| {
                    missing.push((key, passage));
                    NO_ROW
                }),
            }
        });
        Self { first_row: rows.collect(), missing: missing.into_iter().collect() }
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

pub(super) fn block(rows: &[Row]) -> Vec<u8> {
    let words = rows.iter().flat_map(|(key, values)| [*key].into_iter().chain(signs(values)));
    let heads: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
    let mut block = (rows.len() as u32).to_le_bytes().to_vec();
    block.extend(key_of(&[&heads]).to_le_bytes());
    block.extend(heads);
    block.extend(rows.iter().flat_map(|(_, values)| values).map(|value| value.cast_unsigned()));
    block
}
