//! A query's word may be a slip of the fingers, or the start of a longer word.

use std::cmp::Reverse;

use super::query::Query;
use super::statistics::Statistics;
use crate::Result;
use crate::index::language::Language;
use crate::index::schema::FIELDS;
use crate::index::words::{fold, stem, words};
use crate::meaning::model::Model;

/// Most short words are one letter from another. So one under `LONG` is mended only into a word of
/// a title, a heading or a path.
const SHORTEST: usize = 5;
const LONG: usize = 8;
const LONGEST: usize = 24;
/// A longer query has words enough without.
const MOST_KEYWORDS: usize = 6;
const MOST_MENDED: usize = 2;
const MOST_COMPOUNDS: usize = 8;
const COMPOUND_WEIGHT: f32 = 0.6;

/// The query that the user seems to mean. A note tells of each word that is changed.
pub(super) fn understood(
    text: &str,
    languages: &[Language],
    statistics: &Statistics<'_>,
    model: Option<&Model>,
    notes: &mut Vec<String>,
) -> Result<Query> {
    let mut query = Query::parse(text, languages);
    if query.keywords.len() > MOST_KEYWORDS || !query.phrases.is_empty() {
        return Ok(query);
    }
    let mut mended = Vec::new();
    for (index, keyword) in query.keywords.iter().enumerate() {
        if mended.len() < MOST_MENDED
            && !is_open(&query, &keyword.typed)
            && may_be_a_slip(&keyword.typed, model)
            && is_absent(&query, index, statistics)?
        {
            mended.extend(meant(&keyword.typed, statistics)?.map(|it| (keyword.typed.clone(), it)));
        }
    }
    for (typed, meant) in mended {
        notes.push(format!(
            "No document has `{typed}`, so this is for `{meant}`; quotes prevent that."
        ));
        let mut text = query.text;
        let places: Vec<_> = words(&text).filter(|it| text[it.clone()] == typed).collect();
        places.into_iter().rev().for_each(|place| text.replace_range(place, &meant));
        query = Query::parse(&text, languages);
    }
    for index in 0..query.keywords.len() {
        for compound in compounds(&query, index, statistics)? {
            query.respell(index, vec![compound], COMPOUND_WEIGHT);
        }
    }
    Ok(query)
}

/// Whether it ends in a `*` that is not Markdown's.
fn is_open(query: &Query, typed: &str) -> bool {
    query.text.split_whitespace().any(|it| it.strip_suffix('*') == Some(typed))
}

/// In every spelling.
fn is_absent(query: &Query, keyword: usize, statistics: &Statistics<'_>) -> Result<bool> {
    for row in query.spellings_of(keyword) {
        let mut has_all = true;
        for term in row {
            let count = |field| statistics.passages_with(field, term);
            has_all &= count(FIELDS.body)? + count(FIELDS.head)? > 0;
        }
        if has_all {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Codes and identifiers differ by one character on purpose.
fn may_be_a_slip(typed: &str, model: Option<&Model>) -> bool {
    (SHORTEST..=LONGEST).contains(&typed.len())
        && typed.starts_with(|first: char| first.is_ascii_alphabetic())
        && typed.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && model.is_none_or(|model| model.pieces(&typed.to_ascii_lowercase()) > 1)
}

fn meant(typed: &str, statistics: &Statistics<'_>) -> Result<Option<String>> {
    let (mut best, mut best_counts) = (None, (0, 0));
    for word in one_slip_from(&typed.to_ascii_lowercase()) {
        let count = |field| statistics.passages_with(field, &stem(&word));
        let counts =
            (count(FIELDS.head)?, if typed.len() >= LONG { count(FIELDS.body)? } else { 0 });
        if counts > best_counts {
            (best, best_counts) = (Some(word), counts);
        }
    }
    Ok(best)
}

/// The commonest terms that start with a keyword: any after a `*`, and otherwise those of German
/// text, where `Kündigung` starts `Kündigungsfrist`.
fn compounds(query: &Query, keyword: usize, statistics: &Statistics<'_>) -> Result<Vec<String>> {
    let typed = &query.keywords[keyword].typed;
    let (word, is_open) = (fold(typed), is_open(query, typed));
    let may_be_german = query.languages.contains(&Language::German) && word.len() >= SHORTEST;
    if !is_open && !may_be_german {
        return Ok(Vec::new());
    }
    let is_wanted = |term: &str| {
        (is_open || term.ends_with(Language::German.mark()))
            && query.forms_of(keyword).all(|form| form != term)
    };
    let mut found: Vec<_> =
        statistics.starting_with(&word)?.into_iter().filter(|it| is_wanted(&it.0)).collect();
    found.sort_by_key(|(_, count)| Reverse(*count));
    Ok(found.into_iter().take(MOST_COMPOUNDS).map(|(term, _)| term).collect())
}

/// With two letters swapped, or one dropped, added or changed. The first letter is seldom wrong.
fn one_slip_from(word: &str) -> impl Iterator<Item = String> {
    let cuts = || (1..word.len()).map(|at| (&word[..at], &word[at..=at], &word[at + 1..]));
    let swapped = cuts().filter_map(|(before, it, after)| {
        after.split_at_checked(1).map(|(next, rest)| [before, next, it, rest].concat())
    });
    let dropped = cuts().map(|(before, _, after)| [before, after].concat());
    let with_letter = ('a'..='z').flat_map(move |letter| {
        let inside = cuts().flat_map(move |(before, it, after)| {
            [format!("{before}{letter}{it}{after}"), format!("{before}{letter}{after}")]
        });
        inside.chain([format!("{word}{letter}")])
    });
    swapped.chain(dropped).chain(with_letter)
}
