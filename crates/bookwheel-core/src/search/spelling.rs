//! Mending a slip of the fingers in a word that no document has.

use tantivy::Term;

use super::query::Query;
use crate::Result;
use crate::index::schema::FIELDS;
use crate::index::words::terms;
use crate::meaning::model::Model;
use crate::upkeep::Catalog;

/// Most short words are one letter from another. So one under `LONG` is mended only into a word of
/// a title, a heading or a path.
const SHORTEST: usize = 5;
const LONG: usize = 8;
const LONGEST: usize = 24;
/// A longer query has words enough without.
const MOST_KEYWORDS: usize = 6;
const MOST_MENDED: usize = 2;

/// Each word as it was typed, and as it is in the documents.
pub(super) fn corrections(
    query: &Query,
    catalogs: &[Catalog<'_>],
    model: Option<&Model>,
) -> Result<Vec<(String, String)>> {
    if query.keywords.len() > MOST_KEYWORDS || !query.phrases.is_empty() {
        return Ok(Vec::new());
    }
    let count =
        |field, term: &str| super::passages_with(catalogs, &Term::from_field_text(field, term));
    let mut corrections = Vec::new();
    for (index, keyword) in query.keywords.iter().enumerate() {
        let typed = keyword.typed.to_ascii_lowercase();
        // Codes and identifiers differ by one character on purpose.
        let is_plain = keyword.typed.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            && typed.starts_with(|first: char| first.is_ascii_lowercase());
        let is_absent = || -> Result<bool> {
            query.forms_of(index).try_fold(true, |is_absent, term| {
                Ok(is_absent && count(FIELDS.body, term)? + count(FIELDS.head, term)? == 0)
            })
        };
        let is_a_word = || model.is_some_and(|model| model.pieces(&typed) == 1);
        if !is_plain || !(SHORTEST..=LONGEST).contains(&typed.len()) || !is_absent()? || is_a_word()
        {
            continue;
        }
        let mut best = None;
        for word in one_slip_from(&typed) {
            let term = &terms(&word)[0];
            let in_body = if typed.len() >= LONG { count(FIELDS.body, term)? } else { 0 };
            let counts = (count(FIELDS.head, term)?, in_body);
            if counts > best.as_ref().map_or((0, 0), |(counts, _)| *counts) {
                best = Some((counts, word));
            }
        }
        corrections.extend(best.map(|(_, word)| (keyword.typed.clone(), word)));
        if corrections.len() == MOST_MENDED {
            break;
        }
    }
    Ok(corrections)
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
