//! Turning a ranking into one page of hits.

use foldhash::{HashMap, HashSet};

use super::leaders::Unit;
use super::marker::{LEAST_KEYWORDS, Marker};
use super::rank::Ranking;
use super::shard::{At, Shard};
use super::snippet::Snippet;
use super::{Hit, Search, SearchResults};
use crate::Result;
use crate::document::Markup;
use crate::index::schema::{Record, State, StoredPassage};

/// In this many of the best documents, this many other passages are read.
const DOCUMENTS_READ: usize = 5;
const RIVALS: usize = 10;
const LEAST_GAIN: f32 = 0.1;
/// A copy sinks to this place at most, since pages further on are cut from a longer ranking.
const AMONG_COPIES: usize = 50;

/// One hit for each unit that the search's offset and limit take in.
pub(super) fn page(search: &Search, ranking: &Ranking<'_>) -> Result<SearchResults> {
    let &Ranking { query, shards, unit, .. } = ranking;
    let marker = Marker::new(query, &ranking.keywords.shares);
    let may_switch = unit == Unit::Document && query.phrases.is_empty();
    let (mut page, mut seen) = (SearchResults::default(), HashSet::default());
    for mut at in copies_last(ranking.run(&marker)?, shards) {
        let shard = &shards[at.shard];
        let (record, file) = (shard.segment.record_of(at.passage), at.file(shards));
        if seen.contains(&(file, None)) {
            continue;
        }
        let mut passage = shard.passage(at.passage)?;
        let texts = [&*passage.text, &record.path, &record.title, &passage.place.trail];
        let part = passage.place.fragment.clone().filter(|_| unit == Unit::Passage);
        if !query.has_its_phrases_in(&texts)
            || !seen.insert((file, part))
            || seen.len() <= search.offset
        {
            continue;
        }
        if page.hits.len() == search.limit {
            page.has_more = true;
            break;
        }
        if may_switch && seen.len() <= DOCUMENTS_READ {
            (at, passage) = closest(at, passage, ranking, &marker)?;
        }
        let body = passage.text[passage.place.body_start..].trim();
        // A heading that has only subsections shows the start of the first.
        if body.starts_with('#')
            && !body.contains('\n')
            && let Some(next) =
                shard.segment.passages_beside(at.passage).find(|it| *it > at.passage)
        {
            let next = shard.passage(next)?;
            if next.place.trail.starts_with(&passage.place.trail) {
                passage.text += &next.text;
            }
        }
        let snippet = snippet_of(record, &passage, &marker);
        page.hits.push(Hit::new(shard.catalog.folder, record, &passage.place, snippet));
    }
    Ok(page)
}

/// Copies of one file would otherwise fill the page.
fn copies_last(mut ranked: Vec<At>, shards: &[Shard<'_>]) -> Vec<At> {
    let (mut originals, rest) =
        (HashMap::default(), ranked.split_off(AMONG_COPIES.min(ranked.len())));
    let copies = ranked.extract_if(.., |at| {
        let (content, file) =
            (shards[at.shard].segment.record_of(at.passage).content, at.file(shards));
        content.is_some_and(|content| *originals.entry(content).or_insert(file) != file)
    });
    let copies: Vec<At> = copies.collect();
    [ranked, copies, rest].concat()
}

/// BM25 favours a short passage that has the words anywhere. Another of the same document may have
/// them in one sentence or as its own heading, and then that is the one to read.
fn closest(
    at: At,
    ranked: StoredPassage,
    ranking: &Ranking<'_>,
    marker: &Marker<'_>,
) -> Result<(At, StoredPassage)> {
    let rivals = ranking.keywords.rivals(at, ranking.shards, RIVALS);
    if rivals.is_empty() {
        return Ok((at, ranked));
    }
    let shard = &ranking.shards[at.shard];
    let title = &shard.segment.record_of(at.passage).title;
    let reads_text = ranking.query.keywords.len() >= LEAST_KEYWORDS;
    let worth = |passage: &StoredPassage| {
        let closeness = if reads_text { marker.closeness(title, passage) } else { 0.0 };
        closeness + marker.naming(title, &passage.place.trail)
    };
    let (mut needed, mut best) = (worth(&ranked) + LEAST_GAIN, (at, ranked));
    for rival in rivals {
        let passage = shard.passage(rival.passage)?;
        let worth = worth(&passage);
        if worth >= needed {
            (needed, best) = (worth + LEAST_GAIN, (rival, passage));
        }
    }
    Ok(best)
}

fn snippet_of(record: &Record, passage: &StoredPassage, marker: &Marker<'_>) -> Snippet {
    let text = match &record.state {
        State::Skipped(cause) => format!("Found by name only: {cause}."),
        State::Unconverted => "Found by name only: its text is not converted yet.".into(),
        _ => return marker.snippet(passage, Markup::of(&record.path)),
    };
    Snippet { text, highlights: Vec::new(), line: 1 }
}
