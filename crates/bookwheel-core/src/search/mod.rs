//! Search by keywords and meaning, which gives addresses and short snippets.

mod exact;
mod feedback;
mod keywords;
mod languages;
mod leaders;
mod marker;
mod nearest;
mod page;
pub(crate) mod query;
mod rank;
mod ranked;
mod respelling;
mod shard;
mod snippet;
mod spelling;
mod statistics;
mod tally;
mod turns;
mod weights;

use std::ops::Range;
use std::path::PathBuf;

use self::snippet::Snippet;
use crate::document::passages::Place;
use crate::error::refuse;
use crate::folder::Folder;
use crate::index::guarded;
use crate::index::schema::Record;
use crate::index::words::words;
use crate::upkeep::Catalog;
use crate::{Cancel, Error, Filter, Result, Shelf};

pub const MAX_HITS: usize = 1000;
const MAX_QUERY_BYTES: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct Search {
    pub query: String,
    pub limit: usize,
    pub offset: usize,
    pub filter: Filter,
    /// Gives every line that holds the query's text, in place of the best documents.
    pub exact: bool,
    pub cancel: Cancel,
}

#[derive(Debug, Default)]
pub struct SearchResults {
    pub hits: Vec<Hit>,
    /// Documents whose text no search can find yet.
    pub pending: usize,
    /// For an exact search, the number of lines on all pages.
    pub total: Option<usize>,
    pub has_more: bool,
    /// Whether there is no document at all to search.
    pub is_shelf_empty: bool,
    /// What the caller should know about this answer, such as that it is by keywords alone.
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct Hit {
    pub uri: String,
    pub title: String,
    /// The headings above it, as `Leave > Parental leave`.
    pub section: String,
    pub line: usize,
    pub snippet: String,
    /// The matched words, as ranges of the snippet.
    pub highlights: Vec<Range<usize>>,
    /// `None` for a document in a database.
    pub file: Option<PathBuf>,
}

impl Hit {
    fn new(folder: &Folder, record: &Record, place: &Place, snippet: Snippet) -> Self {
        Self {
            uri: folder.id(&record.path).uri_at(place.fragment.as_deref()),
            title: record.title.clone(),
            section: place.trail.clone(),
            line: snippet.line,
            snippet: snippet.text,
            highlights: snippet.highlights,
            file: folder.store.disk().map(|disk| disk.root.join(&record.path)),
        }
    }
}

impl Shelf {
    pub fn search(&self, search: &Search) -> Result<SearchResults> {
        if search.query.trim().is_empty() || search.query.len() > MAX_QUERY_BYTES {
            refuse!("`query` must hold what to look for, in up to {MAX_QUERY_BYTES} bytes.");
        }
        if !(1..=MAX_HITS).contains(&search.limit) {
            refuse!("`limit` must be from 1 to {MAX_HITS}. Use `offset` to get more.");
        }
        match guarded(|| self.search_once(search)) {
            Err(Error::Index(_)) if !self.indexes_are_sound()? => {
                guarded(|| self.search_once(search))
            }
            outcome => outcome,
        }
    }

    fn indexes_are_sound(&self) -> Result<bool> {
        self.0.folders.iter().try_fold(true, |sound, folder| Ok(folder.index.verify()? && sound))
    }

    fn search_once(&self, search: &Search) -> Result<SearchResults> {
        // The index holds no punctuation, so `=>` or an emoji can be found only in the files.
        let is_exact = search.exact || words(&search.query).next().is_none();
        if !is_exact {
            self.preload_meaning();
        }
        let catalogs = self.catalogs(&search.cancel)?;
        let selection = self.select(&search.filter, &catalogs)?;
        let mut results = match is_exact {
            true => exact::search(search, &catalogs, &selection)?,
            false => self.ranked(search, &catalogs, &selection)?,
        };
        results.pending = catalogs.iter().map(|catalog| catalog.pending).sum();
        results.is_shelf_empty =
            results.pending == 0 && catalogs.iter().all(|it| it.snapshot.searcher.num_docs() == 0);
        for Catalog { folder, .. } in &catalogs {
            results.notes.extend(
                folder
                    .trouble()
                    .map(|it| format!("Hits in `{}` may be out of date: {it}", folder.name)),
            );
        }
        Ok(results)
    }
}
