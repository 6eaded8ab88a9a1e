//! One commit of a folder's index, with its files' records in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use tantivy::columnar::Column;
use tantivy::index::SegmentId;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, DocSet, Searcher, SegmentReader, TERMINATED, Term};

use super::schema::{self, FIELDS, Record, State, StoredPassage, damaged};
use crate::Result;
use crate::address::is_under;

pub(crate) struct Snapshot {
    pub searcher: Searcher,
    /// In the order of the searcher's segments.
    pub segments: Vec<Arc<Segment>>,
}

/// What never changes about a segment, and so is loaded once.
pub(crate) struct Segment {
    pub id: SegmentId,
    /// Sorted by path, each with the passage that carries it. Deleted files are still here.
    pub files: Vec<(Record, u32)>,
    /// For each passage, its file's index in `files`.
    pub file_of: Vec<u32>,
    pub passage_keys: Column<u64>,
    pub has_unconverted: bool,
}

impl Snapshot {
    pub fn new(searcher: Searcher, earlier: Option<&Self>) -> tantivy::Result<Self> {
        let known = earlier.map_or(&[][..], |earlier| &earlier.segments);
        let segments = searcher.segment_readers().iter().map(|reader| {
            match known.iter().find(|segment| segment.id == reader.segment_id()) {
                Some(segment) => Ok(segment.clone()),
                None => Segment::load(reader).map(Arc::new),
            }
        });
        Ok(Self { segments: segments.collect::<Result<_, _>>()?, searcher })
    }

    pub fn parts(&self) -> impl Iterator<Item = (&Segment, &SegmentReader)> {
        self.segments.iter().map(Arc::as_ref).zip(self.searcher.segment_readers())
    }

    /// The records whose paths start with `prefix`, in no order.
    fn starting_with<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a Record> {
        self.parts().flat_map(move |(segment, reader)| {
            let first = segment.files.partition_point(|(record, _)| record.path.as_str() < prefix);
            (segment.files[first..].iter())
                .take_while(move |(record, _)| record.path.starts_with(prefix))
                .filter(|(_, passage)| !reader.is_deleted(*passage))
                .map(|(record, _)| record)
        })
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.starting_with("")
    }

    pub fn documents(&self) -> impl Iterator<Item = &Record> {
        self.records().filter(|record| record.state != State::Binary)
    }

    /// The documents that `other` does not hold at the same place, which takes in all that differ.
    pub fn documents_apart_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Record> {
        self.parts().flat_map(|(segment, reader)| {
            let twin = other.parts().find(|(it, _)| it.id == segment.id).map(|(_, twin)| twin);
            let is_same = twin.is_some_and(|twin| twin.num_docs() == reader.num_docs());
            let files = if is_same { &[][..] } else { &segment.files };
            let apart = files.iter().filter(move |(record, passage)| {
                !reader.is_deleted(*passage)
                    && twin.is_none_or(|twin| twin.is_deleted(*passage))
                    && record.state != State::Binary
            });
            apart.map(|(record, _)| record)
        })
    }

    /// The records at or under `path`.
    pub fn under<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Record> {
        self.starting_with(path).filter(move |record| is_under(&record.path, path))
    }

    pub fn get(&self, path: &str) -> Option<&Record> {
        self.starting_with(path).find(|record| record.path == path)
    }

    pub fn passage(&self, address: DocAddress) -> Result<StoredPassage> {
        Ok(StoredPassage::from_document(&self.searcher.doc(address)?)?)
    }

    /// The paths of the files that link to a name with this key.
    pub fn linking_to(&self, key: u64) -> tantivy::Result<BTreeSet<&str>> {
        Ok(self.with_key(FIELDS.link, key)?.into_iter().map(|record| &*record.path).collect())
    }

    /// The files whose name, title or alias has this key.
    pub fn named(&self, key: u64) -> tantivy::Result<Vec<&Record>> {
        self.with_key(FIELDS.name, key)
    }

    fn with_key(&self, field: Field, key: u64) -> tantivy::Result<Vec<&Record>> {
        let mut records = Vec::new();
        for (segment, reader) in self.parts() {
            records.extend(
                passages_with_key(reader, field, key)?.into_iter().map(|it| segment.record_of(it)),
            );
        }
        Ok(records)
    }
}

/// Each is the first of its file.
pub(crate) fn passages_with_key(
    reader: &SegmentReader,
    field: Field,
    key: u64,
) -> tantivy::Result<Vec<u32>> {
    let term = Term::from_field_u64(field, key);
    let mut passages = Vec::new();
    if let Some(mut found) =
        reader.inverted_index(field)?.read_postings(&term, IndexRecordOption::Basic)?
    {
        while found.doc() != TERMINATED {
            passages.extend(Some(found.doc()).filter(|it| !reader.is_deleted(*it)));
            found.advance();
        }
    }
    Ok(passages)
}

impl Segment {
    fn load(reader: &SegmentReader) -> tantivy::Result<Self> {
        let columns = reader.fast_fields();
        let records = columns.bytes(schema::RECORD)?.ok_or_else(|| damaged("no records"))?;
        let mut carrier = vec![0; records.num_terms()];
        let mut carriers = Vec::new();
        records.ords().get_docids_for_value_range(0..=u64::MAX, 0..reader.max_doc(), &mut carriers);
        for &passage in &carriers {
            let slot = records.ords().first(passage).and_then(|it| carrier.get_mut(it as usize));
            *slot.ok_or_else(|| damaged("no record"))? = passage;
        }
        let mut files = Vec::<(Record, u32)>::with_capacity(carrier.len());
        let mut stream = records.dictionary().stream()?;
        for passage in carrier {
            let (bytes, ()) = stream.next().ok_or_else(|| damaged("too few records"))?;
            files.push((schema::decode(bytes)?, passage));
        }
        files.sort_unstable_by(|(one, _), (other, _)| one.path.cmp(&other.path));

        // A file's passages follow the one that carries its record.
        let mut file_of = vec![u32::MAX; reader.max_doc() as usize];
        for ((_, passage), file) in files.iter().zip(0..) {
            file_of[*passage as usize] = file;
        }
        for passage in 0..file_of.len() {
            if file_of[passage] == u32::MAX {
                let before =
                    passage.checked_sub(1).ok_or_else(|| damaged("a passage has no file"))?;
                file_of[passage] = file_of[before];
            }
        }
        Ok(Self {
            id: reader.segment_id(),
            file_of,
            has_unconverted: files.iter().any(|(record, _)| record.state == State::Unconverted),
            files,
            passage_keys: columns.u64(schema::PASSAGE)?,
        })
    }

    /// All passages of the file that this one is in.
    pub fn passages_beside(&self, passage: u32) -> impl Iterator<Item = u32> {
        let file = self.file_of[passage as usize];
        (self.files[file as usize].1..)
            .take_while(move |it| self.file_of.get(*it as usize) == Some(&file))
    }

    /// Whether it has so few words of its own that it shares the vector of its file's opening.
    pub fn is_thin(&self, passage: u32) -> bool {
        let opening = self.files[self.file_of[passage as usize] as usize].1;
        let key = |passage| self.passage_keys.first(passage);
        passage != opening && key(passage) == key(opening)
    }

    pub fn record_of(&self, passage: u32) -> &Record {
        &self.files[self.file_of[passage as usize] as usize].0
    }
}
