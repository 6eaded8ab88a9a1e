//! Search by keywords and meaning, which gives addresses and short snippets.

mod exact;
mod keywords;
mod languages;
mod nearest;
pub(crate) mod query;
mod rank;
mod shard;
mod snippet;
mod spelling;
mod tally;
mod turns;
mod weights;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use self::keywords::Keywords;
use self::languages::Languages;
use self::nearest::Nearest;
use self::query::Query;
use self::rank::{Ranking, Unit};
use self::snippet::{Marker, Snippet};
use crate::content::reads_as_markdown;
use crate::document::passages::Place;
use crate::error::refuse;
use crate::filter::Selection;
use crate::folder::Folder;
use crate::index::guarded;
use crate::index::schema::{Record, State, StoredPassage};
use crate::meaning::fill;
use crate::meaning::model::Model;
use crate::upkeep::Catalog;
use crate::{Cancel, Error, Filter, Result, Shelf};

pub const MAX_HITS: usize = 1000;
const MAX_QUERY_BYTES: usize = 10_000;
/// How many documents each ranking puts forward, unless more hits are asked for.
const DEPTH: usize = 100;
/// A search makes this many missing vectors itself, rather than go without. It takes about 1 s.
const EMBEDDED_ON_DEMAND: usize = 128;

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
        if !search.exact && self.0.shared.meaning.is_worth_preloading() {
            let shelf = self.clone();
            std::thread::spawn(move || shelf.0.shared.meaning.model().is_ok());
        }
        let catalogs = self.catalogs(&search.cancel)?;
        let selection = self.select(&search.filter, &catalogs)?;
        let languages = Languages::of(&catalogs)?;
        let query = Query::parse(&search.query, &languages.present);
        // The index holds no punctuation, so `=>` or an emoji can be found only in the files.
        let mut results = match search.exact || query.clauses.is_empty() {
            true => exact::search(search, &catalogs, &selection)?,
            false => self.ranked(
                search,
                query,
                languages.is_english(&search.query),
                &catalogs,
                &selection,
            )?,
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

    fn ranked(
        &self,
        search: &Search,
        mut query: Query,
        is_english: bool,
        catalogs: &[Catalog<'_>],
        selection: &Selection,
    ) -> Result<SearchResults> {
        let mut notes = Vec::new();
        let model = self.model_for(is_english, catalogs, &mut notes);
        let _turn = turns::take();
        let mut text = search.query.clone();
        for (typed, meant) in spelling::corrections(&query, catalogs, model.as_deref())? {
            notes.push(format!(
                "No document has `{typed}`, so this is for `{meant}`; quotes prevent that."
            ));
            text = text.replace(&typed, &meant);
            query = Query::parse(&text, &query.languages);
        }
        let query = &query;
        let shards = shard::shards(catalogs, selection);
        let (keywords, vector) = std::thread::scope(|scope| {
            let vector = model.as_ref().map(|model| scope.spawn(|| model.embed_query(&text).ok()));
            let keywords = Keywords::score(query, catalogs, &shards, &search.cancel);
            (keywords, vector.and_then(|thread| thread.join().ok()?))
        });
        let keywords = keywords?;
        let nearest = model
            .as_ref()
            .zip(vector)
            .map(|(model, it)| Nearest::new(model, &it, catalogs, &shards));
        let wanted = search.offset.saturating_add(search.limit).saturating_add(1);
        let unit = if selection.is_one_document() { Unit::Passage } else { Unit::Document };
        // Some passages that have a phrase's stems will turn out not to have its words.
        let depth = wanted.clamp(DEPTH, 1 << 20).next_multiple_of(DEPTH)
            * if query.phrases.is_empty() { 1 } else { 5 };
        let ranking = Ranking {
            query,
            shards: &shards,
            keywords: &keywords,
            nearest: nearest.as_ref(),
            unit,
            depth,
        };

        let marker = Marker::new(query, &keywords.shares);
        let (mut hits, mut seen) = (Vec::new(), HashSet::default());
        for at in ranking.run() {
            let shard = &shards[at.shard];
            let (record, file) =
                (shard.segment.record_of(at.passage), (at.shard, shard.file_of(at.passage)));
            if seen.contains(&(file, None)) {
                continue;
            }
            let passage = shard.passage(at.passage)?;
            if !query.has_its_phrases_in(&[
                &passage.text,
                &record.path,
                &record.title,
                &passage.place.trail,
            ]) || !seen
                .insert((file, passage.place.fragment.clone().filter(|_| unit == Unit::Passage)))
            {
                continue;
            }
            if seen.len() == wanted {
                return Ok(SearchResults {
                    hits,
                    has_more: true,
                    notes,
                    ..SearchResults::default()
                });
            }
            if seen.len() > search.offset {
                let snippet = snippet_of(record, &passage, &marker);
                hits.push(Hit::new(shard.catalog.folder, record, &passage.place, snippet));
            }
        }
        Ok(SearchResults { hits, notes, ..SearchResults::default() })
    }

    /// The model, if it can help with this query now. Otherwise a note says why not.
    fn model_for(
        &self,
        is_english: bool,
        catalogs: &[Catalog<'_>],
        notes: &mut Vec<String>,
    ) -> Option<Arc<Model>> {
        let meaning = &self.0.shared.meaning;
        // A server answers at once, and downloads in the background.
        let model = match meaning.is_at_hand() || !self.wake_embedder() {
            true => meaning.model().map_err(|error| error.to_string()),
            false => Err(meaning
                .failure()
                .map_or("the model is still downloading".into(), |it| it.to_string())),
        };
        let model =
            model.and_then(|model| model.ok_or("no model is set".into())).and_then(|model| {
                let is_useful = is_english || model.is_multilingual();
                is_useful.then_some(model).ok_or("the model knows only English".into())
            });
        let model =
            model.inspect_err(|cause| notes.push(format!("Keyword search only: {cause}."))).ok()?;

        let mut waiting = 0;
        for Catalog { folder, snapshot, .. } in catalogs {
            let missing = fill::waiting(folder, &model, snapshot);
            let embed =
                || fill::embed_batch(folder, &model, meaning.embedders(false), snapshot, &missing);
            if missing.len() > EMBEDDED_ON_DEMAND || (!missing.is_empty() && embed().is_err()) {
                waiting += missing.len();
            }
        }
        if waiting > 0 {
            let remedy = if self.wake_embedder() {
                "their vectors are made"
            } else {
                "`bookwheel index` has run"
            };
            notes.push(format!("{waiting} passages are found by keywords only, until {remedy}."));
        }
        Some(model)
    }
}

fn passages_with(catalogs: &[Catalog<'_>], term: &tantivy::Term) -> tantivy::Result<u64> {
    catalogs.iter().map(|catalog| catalog.snapshot.searcher.doc_freq(term)).sum()
}

fn snippet_of(record: &Record, passage: &StoredPassage, marker: &Marker<'_>) -> Snippet {
    let text = match &record.state {
        State::Skipped(cause) => format!("Found by name only: {cause}."),
        State::Unconverted => "Found by name only: its text is not converted yet.".into(),
        _ => return marker.snippet(passage, reads_as_markdown(&record.path)),
    };
    Snippet { text, highlights: Vec::new(), line: 1 }
}
