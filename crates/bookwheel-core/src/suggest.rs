//! The ids that a caller may have meant: while typing one, or after naming one that is not there.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use rayon::prelude::*;

use crate::address::{loose, readings, stem};
use crate::document::slug;
use crate::index::schema::Record;
use crate::upkeep::Catalog;
use crate::{Cancel, DocId, Result, Shelf};

/// As many as MCP lets one answer hold.
const COMPLETIONS: usize = 100;
const CLOSEST: usize = 5;
const LEAST_LIKENESS: f64 = 0.45;
const DOCUMENTS_A_TASK: usize = 2000;

/// The best of the completions.
pub struct Completed {
    pub values: Vec<String>,
    pub total: usize,
}

impl Shelf {
    /// The documents whose id or title fuzzily matches what has been typed, the best and then the
    /// newest first; after a `#`, the sections.
    pub fn complete(&self, typed: &str) -> Result<Completed> {
        if let Some((document, part)) = typed.rsplit_once('#')
            && let Ok(outline) = self.read(document).map(|document| document.headings())
        {
            let slugs = fuzzy(&slug(part), outline.into_iter().map(|heading| heading.slug));
            let values = slugs.iter().take(COMPLETIONS).map(|slug| format!("{document}#{slug}"));
            return Ok(Completed { values: values.collect(), total: slugs.len() });
        }
        let catalogs = self.catalogs(&Cancel::default())?;
        let pattern = pattern(&readings(typed).pop().map(|it| it.name).unwrap_or_default());
        let (documents, typed) = (documents(&catalogs), &loose(typed));
        let matches = documents.par_chunks(DOCUMENTS_A_TASK).flat_map_iter(|documents| {
            let (pattern, mut matcher, mut id, mut letters) =
                (&pattern, matcher(), String::new(), Vec::new());
            documents.iter().filter_map(move |&(folder, record)| {
                id.clear();
                id.extend([folder, "/", &record.path]);
                let mut score =
                    |text| pattern.score(Utf32Str::new(text, &mut letters), &mut matcher);
                // A title is long enough to hold scattered letters of anything.
                let is_in_title = || !typed.is_empty() && loose(&record.title).contains(typed);
                let score = score(&id).or_else(|| is_in_title().then_some(0))?;
                let length = if typed.is_empty() { 0 } else { id.len() };
                Some((Reverse(score), length, Reverse(record.stamp.modified), folder, &record.path))
            })
        });
        let mut matches: Vec<_> = matches.collect();
        let total = matches.len();
        crate::keep_least(&mut matches, COMPLETIONS, Ord::cmp);
        let values = matches.into_iter().map(|(.., folder, path)| [folder, "/", path].concat());
        Ok(Completed { values: values.collect(), total })
    }

    /// First those that are `titled` so.
    pub(crate) fn closest_ids(&self, asked: &str, titled: &[DocId]) -> Result<Vec<String>> {
        let catalogs = self.catalogs(&Cancel::default())?;
        let wanted = loose(&asked[asked.ceil_char_boundary(asked.len().saturating_sub(200))..]);
        let wanted_name = stem(&wanted);
        let close = documents(&catalogs).into_par_iter().with_min_len(DOCUMENTS_A_TASK).filter_map(
            |(folder, record)| {
                let name = loose(stem(&record.path));
                let is_part = wanted_name.len() > 2 && name.contains(wanted_name);
                let longer = name.chars().count().max(wanted_name.chars().count()).max(1);
                let likeness =
                    1.0 - strsim::osa_distance(&name, wanted_name) as f64 / longer as f64;
                (is_part || likeness >= LEAST_LIKENESS).then_some((likeness, folder, &record.path))
            },
        );
        let mut close: Vec<_> = close.collect();
        crate::keep_least(&mut close, COMPLETIONS, |one, other| {
            other.0.total_cmp(&one.0).then(one.2.cmp(other.2))
        });
        let by_whole_id = close.into_iter().map(|(likeness, folder, path)| {
            let id = [folder, "/", path].concat();
            (3.0 * likeness + strsim::normalized_levenshtein(&loose(&id), &wanted), id)
        });
        let mut close: Vec<_> = by_whole_id.collect();
        close.sort_by(|one, other| other.0.total_cmp(&one.0));
        let titled: Vec<_> = titled.iter().map(DocId::to_string).collect();
        let others = close.into_iter().map(|(_, id)| id).filter(|id| !titled.contains(id));
        Ok(titled.iter().cloned().chain(others).take(CLOSEST).collect())
    }
}

fn documents<'a>(catalogs: &'a [Catalog<'_>]) -> Vec<(&'a str, &'a Record)> {
    let by_folder =
        catalogs.iter().map(|it| it.snapshot.documents().map(|record| (&*it.folder.name, record)));
    by_folder.flatten().collect()
}

/// The candidates that match `typed`, best first, and otherwise in their own order.
pub fn fuzzy(typed: &str, candidates: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut matches = pattern(typed).match_list(candidates, &mut matcher());
    if !typed.is_empty() {
        matches.sort_by_key(|(candidate, score)| (Reverse(*score), candidate.len()));
    }
    matches.into_iter().map(|(candidate, _)| candidate).collect()
}

fn pattern(typed: &str) -> Pattern {
    let typed = loose(&typed[..typed.floor_char_boundary(256)]);
    Pattern::new(&typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy)
}

fn matcher() -> Matcher {
    Matcher::new(Config::DEFAULT.match_paths())
}
