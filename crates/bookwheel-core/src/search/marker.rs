//! Where a text has the query's words, and how close together.

use std::ops::Range;

use foldhash::HashMap;

use super::query::{Query, Role, is_stop_word};
use super::snippet::{LEAD, LENGTH, without_markup};
use crate::index::language::Language;
use crate::index::schema::StoredPassage;
use crate::index::words::{stem, terms, words};

/// What words in several sentences are worth, beside the same words in one.
const ACROSS_SENTENCES: f32 = 0.8;
/// Fewer words than this stand close by chance.
pub(super) const LEAST_KEYWORDS: usize = 3;
/// The worth of a heading that the query names whole, and what the share of its words adds to that.
const ANY_HEADING: f32 = 0.2;
const BY_RARITY: f32 = 0.6;

/// Finds the query's terms in text.
pub(super) struct Marker<'a> {
    /// Each term's index and weight.
    wanted: HashMap<&'a str, (usize, f32)>,
    /// Stemming changes no word's first letter, so most words need not be stemmed.
    initials: [bool; 128],
    languages: &'a [Language],
}

pub(super) struct Match {
    pub range: Range<usize>,
    pub term: usize,
    weight: f32,
    /// Where its sentence starts.
    sentence: usize,
}

impl<'a> Marker<'a> {
    pub fn new(query: &'a Query, shares: &[f32]) -> Self {
        let mut marker = Self {
            wanted: HashMap::default(),
            initials: [false; 128],
            languages: &query.languages,
        };
        for (index, clause) in query.clauses.iter().enumerate() {
            let (([term], _) | ([.., term], Role::Respells(_))) = (&clause.terms[..], clause.role)
            else {
                continue;
            };
            let weight = match clause.role {
                Role::Covers(keyword, portion) => shares[keyword] * portion,
                Role::Respells(keyword) => shares[keyword],
                _ => 0.01,
            };
            marker.wanted.entry(term).or_insert((index, weight));
            marker.initials[usize::from(term.bytes().next().unwrap_or(0) & 127)] = true;
        }
        marker
    }

    pub fn matches(&self, text: &str) -> Vec<Match> {
        let mut seen = HashMap::<&str, Option<(usize, f32)>>::default();
        let (mut looked, mut sentence) = (0, 0);
        let found = words(text).filter_map(|range| {
            let word = &text[range.clone()];
            let is_simple =
                word.is_ascii() && word.bytes().skip(1).all(|it| it.is_ascii_lowercase());
            if is_simple && !self.initials[usize::from(word.as_bytes()[0].to_ascii_lowercase())] {
                return None;
            }
            let weigh = || {
                let foreign = self.languages.iter().map(|language| language.term(word));
                let wanted = terms(word)
                    .into_iter()
                    .chain(foreign)
                    .filter_map(|term| self.wanted.get(&*term).copied());
                wanted.max_by(|one, other| one.1.total_cmp(&other.1))
            };
            let (term, weight) = (*seen.entry(word).or_insert_with(weigh))?;
            sentence = last_sentence(&text[looked..range.start]).map_or(sentence, |at| looked + at);
            looked = range.start;
            Some(Match { range, term, weight, sentence })
        });
        found.collect()
    }

    /// How much of the query the passage's headings and one stretch of its text hold between them.
    pub fn closeness(&self, title: &str, passage: &StoredPassage) -> f32 {
        let above = self.matches(&[title, &passage.place.trail].join(" "));
        let mut matches = self.matches(&without_markup(&passage.text));
        matches.retain(|it| above.iter().all(|other| other.term != it.term));
        let in_text = best_window(&matches, 0).map_or(0.0, |(_, worth)| worth);
        distinct(&above).map(|it| it.weight).sum::<f32>() + in_text
    }

    /// What it is worth, beside [`Self::closeness`], that the query names the passage's own heading.
    pub fn naming(&self, title: &str, trail: &str) -> f32 {
        let (outer, own) = trail.rsplit_once(" > ").unwrap_or(("", trail));
        let (outer, mut matches) = (self.matches(&[title, outer].join(" ")), self.matches(own));
        matches.retain(|it| outer.iter().all(|other| other.term != it.term));
        if matches.is_empty() {
            return 0.0;
        }
        let own_words = words(own).map(|word| &own[word]).filter(|word| !is_stop_word(word));
        let asked: Vec<bool> =
            own_words.map(|word| self.wanted.contains_key(&*stem(word))).collect();
        let share = asked.iter().filter(|it| **it).count() as f32 / asked.len().max(1) as f32;
        let added: f32 = distinct(&matches).map(|it| it.weight).sum();
        share.powi(2) * (ANY_HEADING + BY_RARITY * added)
    }
}

/// From the first match to the last of the stretch that shows most of the query, with its worth.
pub(super) fn best_window(matches: &[Match], prose_start: usize) -> Option<(Range<usize>, f32)> {
    let mut best: Option<(Range<usize>, f32)> = None;
    for (index, first) in matches.iter().enumerate() {
        let count = matches[index..]
            .partition_point(|it| it.range.end <= first.range.start + LENGTH - LEAD);
        let near = &matches[index..index + count.max(1)];
        let span = first.range.start..distinct(near).last().unwrap_or(first).range.end;
        let pairs = near
            .windows(2)
            .filter(|it| it[1].range.start <= it[0].range.end + 1 && it[0].term < it[1].term);
        let sentences = near.iter().filter(|it| it.range.end <= span.end).map(|it| it.sentence);
        let is_one_sentence = sentences.max() == Some(first.sentence);
        let worth = distinct(near).map(|it| it.weight).sum::<f32>()
            * if is_one_sentence { 1.0 } else { ACROSS_SENTENCES }
            + 0.05 * pairs.count().min(4) as f32;
        let worth = if first.range.start < prose_start { worth * 0.45 } else { worth };
        if worth > best.as_ref().map_or(0.0, |it| it.1) {
            best = Some((span, worth));
        }
    }
    best
}

/// The first match of each term.
fn distinct(matches: &[Match]) -> impl Iterator<Item = &Match> {
    let is_first =
        |(at, it): &(usize, &Match)| matches[..*at].iter().all(|other| other.term != it.term);
    matches.iter().enumerate().filter(is_first).map(|(_, it)| it)
}

/// Where the last sentence or line of `text` starts, unless that is at its start.
pub(super) fn last_sentence(text: &str) -> Option<usize> {
    let after = |mark: &str| Some(text.rfind(mark)? + mark.len());
    [". ", "? ", "! ", "。", "\n"].into_iter().filter_map(after).max()
}
