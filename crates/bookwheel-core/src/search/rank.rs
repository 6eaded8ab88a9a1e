//! Fusing the two rankings, and dropping what is only the nearest noise.

use super::keywords::Keywords;
use super::nearest::{Nearest, Neighbour, Subject};
use super::query::Query;
use super::shard::{At, Shard};

/// Signs rank roughly, so this many passages are looked at closely for each that is wanted.
const CANDIDATES_A_PLACE: usize = 4;
/// How many of the best hits show the query's subject.
const FEEDBACK_HITS: usize = 5;
/// The scaled score of a passage that is far down one ranking, which the other can still lift.
const LOWEST_SCALED: f32 = -0.5;

/// What one hit stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Document,
    Passage,
}

pub(super) struct Ranking<'a> {
    pub query: &'a Query,
    pub shards: &'a [Shard<'a>],
    pub keywords: &'a Keywords,
    pub nearest: Option<&'a Nearest<'a>>,
    pub unit: Unit,
    /// How many units each of the two rankings puts forward.
    pub depth: usize,
}

struct Candidate {
    at: At,
    /// Scaled.
    by_words: f32,
    neighbour: Option<Neighbour>,
}

impl Ranking<'_> {
    /// The passages that answer the query, best first. A document may have several.
    pub fn run(&self) -> Vec<At> {
        let by_words = self.best(self.keywords.matches(self.shards));
        let mut places: Vec<At> = by_words.iter().map(|(at, _)| *at).collect();
        if let Some(nearest) = self.nearest {
            places.extend(nearest.candidates(CANDIDATES_A_PLACE * self.depth, self.keywords));
        }
        places.sort_unstable();
        places.dedup();
        let word_scale = self.scale(&by_words, 0.0, f32::EPSILON);
        let candidate = |at| Candidate {
            at,
            by_words: word_scale(self.keywords.of(at).score),
            neighbour: self.nearest.and_then(|nearest| nearest.neighbour(at)),
        };
        let candidates: Vec<_> = places.into_iter().map(candidate).collect();

        let (weights, familiarity) = (self.query.weights(), self.familiarity());
        let meaning_weight = weights.meaning * (0.4 + 0.6 * familiarity);
        let mut ranked = self.fused(&candidates, meaning_weight, |it| it.likeness);
        if weights.feedback > 0.0 {
            let best = ranked.iter().filter_map(|it| it.neighbour.as_ref());
            let subject = Subject::of(best.take(FEEDBACK_HITS));
            let likeness = |it: &Neighbour| it.likeness + weights.feedback * subject.likeness(it);
            ranked = self.fused(&candidates, meaning_weight, likeness);
        }

        let floor = self.floor(familiarity);
        let answers = |it: &&Candidate| {
            let likeness = it.neighbour.as_ref().map(|neighbour| neighbour.likeness);
            self.answers(self.keywords.of(it.at).coverage, likeness, floor)
        };
        // What ranks above an answer is no noise either.
        ranked.truncate(ranked.iter().rposition(answers).map_or(0, |last| last + 1));
        ranked.into_iter().map(|it| it.at).collect()
    }

    /// Best first, by the weighted sum of both scaled scores.
    fn fused<'c>(
        &self,
        candidates: &'c [Candidate],
        meaning_weight: f32,
        likeness: impl Fn(&Neighbour) -> f32,
    ) -> Vec<&'c Candidate> {
        let likenesses: Vec<_> =
            candidates.iter().map(|it| it.neighbour.as_ref().map(&likeness)).collect();
        let with_vectors = candidates.iter().zip(&likenesses);
        let by_meaning = self.best(with_vectors.filter_map(|(it, score)| Some((it.at, (*score)?))));
        let meaning_scale = self.scale(&by_meaning, 0.0, 0.15);
        let scored = candidates.iter().zip(likenesses).map(|(it, likeness)| {
            // A missing vector is no evidence against a passage.
            let by_meaning = likeness.map_or(it.by_words, &meaning_scale);
            (it, it.by_words + meaning_weight * (by_meaning - it.by_words))
        });
        let mut scored: Vec<_> = scored.collect();
        scored
            .sort_unstable_by(|one, other| self.order(&(one.0.at, one.1), &(other.0.at, other.1)));
        scored.into_iter().map(|(it, _)| it).collect()
    }

    /// Best first. Ties go by id, so that the order does not depend on how the index was built.
    fn order(&self, one: &(At, f32), other: &(At, f32)) -> std::cmp::Ordering {
        let key = |at: At| {
            let shard = &self.shards[at.shard];
            (shard.folder, &shard.segment.record_of(at.passage).path, at.passage)
        };
        other.1.total_cmp(&one.1).then_with(|| key(one.0).cmp(&key(other.0)))
    }

    /// The best passage of each of the best units, in no order. `scored` is in the index's order.
    fn best(&self, scored: impl Iterator<Item = (At, f32)>) -> Vec<(At, f32)> {
        let file = |at: At| (at.shard, self.shards[at.shard].file_of(at.passage));
        let mut best: Vec<(At, f32)> = Vec::new();
        scored.for_each(|(at, score)| match best.last_mut() {
            Some(last) if self.unit == Unit::Document && file(last.0) == file(at) => {
                if score > last.1 {
                    *last = (at, score);
                }
            }
            _ => best.push((at, score)),
        });
        if best.len() > self.depth {
            best.select_nth_unstable_by(self.depth, |one, other| self.order(one, other));
            best.truncate(self.depth);
        }
        best
    }

    /// Maps the best score of a ranking to 1 and its last to 0. A short ranking has no telling
    /// last score, so `bottom` stands in.
    fn scale(
        &self,
        ranking: &[(At, f32)],
        bottom: f32,
        least_span: f32,
    ) -> impl Fn(f32) -> f32 + use<> {
        let scores = || ranking.iter().map(|(_, score)| *score);
        let low =
            if ranking.len() < self.depth { bottom } else { scores().fold(f32::MAX, f32::min) };
        let span = (scores().fold(low, f32::max) - low).max(least_span);
        move |score| ((score - low) / span).max(LOWEST_SCALED)
    }

    /// The share of the keywords that the model knows as words, rather than as codes or gibberish.
    fn familiarity(&self) -> f32 {
        let Some(nearest) = self.nearest else { return 0.0 };
        let is_known = |word: &str| {
            !word.contains(|it: char| it == '_' || it.is_ascii_digit())
                && nearest.model.pieces(word) <= (word.chars().count() / 3).max(2)
        };
        let keywords = &self.query.keywords;
        keywords.iter().filter(|keyword| is_known(&keyword.typed)).count() as f32
            / keywords.len().max(1) as f32
    }

    /// The likeness that chance alone gives the best of this many passages.
    fn floor(&self, familiarity: f32) -> f32 {
        if familiarity == 0.0 {
            return f32::MAX;
        }
        let passages: u32 = self.shards.iter().map(|shard| shard.reader.num_docs()).sum();
        0.19 + 0.018 * (passages.max(1) as f32).ln() + 0.2 * (1.0 - familiarity)
    }

    /// Enough of the words, enough likeness, or some of each.
    fn answers(&self, coverage: f32, likeness: Option<f32>, floor: f32) -> bool {
        // No passage has most of the words of a long question.
        let enough = (2.0 / self.query.keywords.len().max(1) as f32).min(0.55);
        let some = 0.4 * enough;
        !self.query.phrases.is_empty()
            || coverage >= enough
            || match likeness {
                Some(likeness) => {
                    likeness >= floor || (coverage >= some && likeness >= floor.min(0.4) - 0.08)
                }
                None => coverage >= some,
            }
    }
}
