//! The segments of all folders' indexes, searched as one collection.

use tantivy::{DocAddress, SegmentReader};

use crate::Result;
use crate::filter::Selection;
use crate::index::schema::StoredPassage;
use crate::index::snapshot::Segment;
use crate::upkeep::Catalog;

pub(super) struct Shard<'a> {
    /// The index of its folder's catalog.
    pub folder: usize,
    pub catalog: &'a Catalog<'a>,
    pub segment: &'a Segment,
    pub reader: &'a SegmentReader,
    ordinal: u32,
    /// By file; `None` if all are selected.
    selected: Option<Vec<bool>>,
}

/// A passage among the shards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct At {
    pub shard: usize,
    pub passage: u32,
}

pub(super) fn shards<'a>(catalogs: &'a [Catalog<'a>], selection: &Selection) -> Vec<Shard<'a>> {
    let mut shards = Vec::new();
    for (folder, catalog) in catalogs.iter().enumerate() {
        for ((segment, reader), ordinal) in catalog.snapshot.parts().zip(0..) {
            let files =
                segment.files.iter().map(|(record, _)| selection.has(&catalog.folder.name, record));
            let selected = (!selection.is_everything()).then(|| files.collect());
            shards.push(Shard { folder, catalog, segment, reader, ordinal, selected });
        }
    }
    shards
}

impl Shard<'_> {
    #[inline]
    pub fn file_of(&self, passage: u32) -> u32 {
        self.segment.file_of[passage as usize]
    }

    #[inline]
    pub fn admits(&self, passage: u32) -> bool {
        self.selected.as_ref().is_none_or(|files| files[self.file_of(passage) as usize])
            && !self.reader.is_deleted(passage)
    }

    pub fn passage(&self, passage: u32) -> Result<StoredPassage> {
        self.catalog.snapshot.passage(DocAddress::new(self.ordinal, passage))
    }
}
