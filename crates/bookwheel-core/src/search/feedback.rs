//! What the best hits say about the others. Passages on one subject share words that the query
//! lacks, and lie near each other in meaning.

use foldhash::HashMap;
use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, Term};

use super::nearest::Neighbour;
use super::query::is_stop_word;
use super::shard::{At, Shard};
use super::statistics::Statistics;
use crate::Result;
use crate::document::prose;
use crate::index::schema::FIELDS;
use crate::index::words::{stem, words};

const BEST_HITS: usize = 5;
/// Of the best hits' commonest words, this many are looked up, and the most telling are kept.
const WORDS_LOOKED_UP: usize = 64;
const WORDS_KEPT: usize = 12;
/// Taken from each word's rarity, so that one which every passage has counts for next to nothing.
const RARITY_OF_FILLER: f32 = 0.5;
const NEIGHBOURS: usize = 8;
/// Among its neighbours, so that a hit that is like none of them is judged by its own score.
const OWN_WEIGHT: f32 = 0.3;

/// How well each of the `ranked` passages matches the telling words of the first few, from 0 to 1.
pub(super) fn by_telling_words(
    ranked: &[At],
    shards: &[Shard<'_>],
    statistics: &Statistics<'_>,
) -> Result<Vec<f32>> {
    let mut in_order: Vec<_> = ranked.iter().copied().zip(0..).collect();
    in_order.sort_unstable();
    let mut scores = vec![0.0; ranked.len()];
    for (term, share) in telling_words(&ranked[..ranked.len().min(BEST_HITS)], shards, statistics)?
    {
        let term = Term::from_field_text(FIELDS.body, &term);
        let weight = statistics.weight(&term)?;
        for places in in_order.chunk_by(|one, other| one.0.shard == other.0.shard) {
            let reader = shards[places[0].0.shard].reader;
            let postings = reader
                .inverted_index(FIELDS.body)?
                .read_postings(&term, IndexRecordOption::WithFreqs);
            let Some(mut postings) = postings.map_err(tantivy::TantivyError::from)? else {
                continue;
            };
            let lengths = reader.get_fieldnorms_reader(FIELDS.body)?;
            for &(At { passage, .. }, rank) in places {
                if postings.doc() <= passage && postings.seek(passage) == passage {
                    scores[rank] +=
                        share * weight.score(lengths.fieldnorm_id(passage), postings.term_freq());
                }
            }
        }
    }
    let best = scores.iter().copied().fold(f32::EPSILON, f32::max);
    Ok(scores.into_iter().map(|score| score / best).collect())
}

/// The terms that are common in these passages and rare elsewhere. Earlier passages count for more.
fn telling_words(
    best: &[At],
    shards: &[Shard<'_>],
    statistics: &Statistics<'_>,
) -> Result<Vec<(String, f32)>> {
    let mut shares = HashMap::<String, f32>::default();
    for (at, rank) in best.iter().zip(1_u8..) {
        let passage = shards[at.shard].passage(at.passage)?;
        let text = prose::of_markdown(passage.text.get(passage.place.body_start..).unwrap_or(""));
        let mut counts = HashMap::<&str, f32>::default();
        words(&text).for_each(|word| *counts.entry(&text[word]).or_default() += 1.0);
        let mut terms = HashMap::<String, f32>::default();
        for (word, count) in counts.into_iter().filter(|(word, _)| !is_stop_word(word)) {
            *terms.entry(stem(word)).or_default() += count;
        }
        let scale = (f32::from(rank) * terms.len() as f32).sqrt();
        for (term, count) in terms {
            *shares.entry(term).or_default() += (1.0 + count.ln()) / scale;
        }
    }
    let order = |one: &(String, f32), other: &(String, f32)| {
        other.1.total_cmp(&one.1).then_with(|| one.0.cmp(&other.0))
    };
    let mut shares: Vec<_> = shares.into_iter().collect();
    crate::keep_least(&mut shares, WORDS_LOOKED_UP, order);
    for (term, share) in &mut shares {
        *share *=
            statistics.rarity(statistics.passages_with(FIELDS.body, term)?) - RARITY_OF_FILLER;
    }
    crate::keep_least(&mut shares, WORDS_KEPT, order);
    Ok(shares)
}

/// For each hit, the mean score of the hits that are most like it. One without a vector has its own.
pub(super) fn by_neighbours(hits: &[(Option<&Neighbour>, f32)]) -> Vec<f32> {
    let mut alike = vec![Vec::new(); hits.len()];
    let with_vectors: Vec<_> = hits
        .iter()
        .enumerate()
        .filter_map(|(at, (it, score))| Some((at, (*it)?, *score)))
        .collect();
    for (count, &(at, one, score)) in with_vectors.iter().enumerate() {
        for &(other_at, other, other_score) in &with_vectors[..count] {
            let weight = one.likeness_to(other).max(0.0).powi(2);
            alike[at].push((weight, other_score));
            alike[other_at].push((weight, score));
        }
    }
    let means = alike.into_iter().zip(hits).map(|(mut alike, (_, own))| {
        crate::keep_least(&mut alike, NEIGHBOURS, |one: &(f32, f32), other| {
            other.0.total_cmp(&one.0)
        });
        alike.push((OWN_WEIGHT, *own));
        alike.iter().map(|(weight, score)| weight * score).sum::<f32>()
            / alike.iter().map(|it| it.0).sum::<f32>()
    });
    means.collect()
}
