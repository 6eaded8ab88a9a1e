//! The segments of all folders' indexes, searched as one collection.

use std::sync::OnceLock;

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
    selection: &'a Selection,
    /// By file, as far as a search has asked. It is empty if all are selected.
    selected: Vec<OnceLock<bool>>,
}

/// A passage among the shards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct At {
    pub shard: usize,
    pub passage: u32,
}

impl At {
    /// The same for all passages of one file.
    pub fn file(self, shards: &[Shard<'_>]) -> (usize, u32) {
        (self.shard, shards[self.shard].file_of(self.passage))
    }
}

pub(super) fn shards<'a>(catalogs: &'a [Catalog<'a>], selection: &'a Selection) -> Vec<Shard<'a>> {
    let mut shards = Vec::new();
    for (folder, catalog) in catalogs.iter().enumerate() {
        for ((segment, reader), ordinal) in catalog.snapshot.parts().zip(0..) {
            let selected = vec![
                OnceLock::new();
                if selection.is_everything() { 0 } else { segment.files.len() }
            ];
            shards.push(Shard { folder, catalog, segment, reader, ordinal, selection, selected });
        }
    }
    shards
}

impl Shard<'_> {
    #[inline]
    fn file_of(&self, passage: u32) -> u32 {
        self.segment.file_of[passage as usize]
    }

    #[inline]
    pub fn admits(&self, passage: u32) -> bool {
        let has = || self.selection.has(&self.catalog.folder.name, self.segment.record_of(passage));
        (self.selected.is_empty()
            || *self.selected[self.file_of(passage) as usize].get_or_init(has))
            && !self.reader.is_deleted(passage)
    }

    pub fn passage(&self, passage: u32) -> Result<StoredPassage> {
        self.catalog.snapshot.passage(DocAddress::new(self.ordinal, passage))
    }
}
