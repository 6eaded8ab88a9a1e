//! Fusing the two rankings, and dropping what is only the nearest noise.

use foldhash::HashSet;

use super::feedback;
use super::keywords::Keywords;
use super::leaders::{Leaders, Unit, order};
use super::marker::{LEAST_KEYWORDS, Marker};
use super::nearest::{Nearest, Neighbour};
use super::query::Query;
use super::shard::{At, Shard};
use super::statistics::Statistics;
use crate::Result;
use crate::index::schema::{FIELDS, title_key};
use crate::index::snapshot::passages_with_key;

/// Signs rank roughly, so this many passages are looked at closely for each that is wanted.
const CANDIDATES_A_PLACE: usize = 4;
/// The scaled score of a passage that is far down one ranking, which the other can still lift.
const LOWEST_SCALED: f32 = -0.5;
/// For a document whose title or alias is the whole query.
const TITLE_BONUS: f32 = 1.0;
/// How many passages are read for words that stand close, what that adds, and where it starts to.
const CLOSE_WORDS: (usize, f32) = (20, 0.8);
const NEARLY: f32 = 0.85;
/// For each kind of feedback, how many hits it reorders, and its weight.
const TELLING_WORDS: (usize, f32) = (150, 0.5);
const NEIGHBOURS: (usize, f32) = (60, 1.2);
/// Feedback leaves this many hits on top: where one document alone answers, it is like no other.
const UNMOVED: usize = 3;

pub(super) struct Ranking<'a> {
    pub query: &'a Query,
    pub statistics: &'a Statistics<'a>,
    pub shards: &'a [Shard<'a>],
    pub keywords: &'a Keywords,
    pub nearest: Option<&'a Nearest<'a>>,
    pub unit: Unit,
    /// How many units each of the two rankings puts forward.
    pub depth: usize,
}

struct Candidate {
    at: At,
    score: f32,
    neighbour: Option<Neighbour>,
}

impl Ranking<'_> {
    /// The passages that answer the query, best first. A document may have several.
    pub fn run(&self, marker: &Marker<'_>) -> Result<Vec<At>> {
        let familiarity = self.familiarity();
        let mut ranked = self.fused(self.query.weights().meaning * (0.4 + 0.6 * familiarity))?;
        self.lift_close_words(&mut ranked, marker)?;
        let floor = self.floor(familiarity);
        let answers = |it: &Candidate| {
            let likeness = it.neighbour.as_ref().map(|neighbour| neighbour.likeness);
            self.answers(self.keywords.coverage(it.at), likeness, floor)
        };
        // What ranks above an answer is no noise either.
        ranked.truncate(ranked.iter().rposition(answers).map_or(0, |last| last + 1));

        // A code or a quotation has no subject to learn more of.
        let feedback = self.query.weights().feedback * familiarity;
        if feedback > 0.0 && self.query.phrases.is_empty() && self.unit == Unit::Document {
            let mut files = HashSet::default();
            ranked.retain(|it| files.insert(it.at.file(self.shards)));
            self.reorder(&mut ranked, feedback)?;
        }
        Ok(ranked.into_iter().map(|it| it.at).collect())
    }

    /// The best passages by words and by meaning, in the order of their scaled and weighted scores.
    fn fused(&self, meaning_weight: f32) -> Result<Vec<Candidate>> {
        let [mut by_words, mut by_meaning] =
            [(); 2].map(|()| Leaders::new(self.shards, self.unit, self.depth));
        self.keywords.offer_to(&mut by_words, self.shards);
        let by_words = by_words.finish();
        let titled = self.titled()?;
        let mut places: Vec<At> =
            by_words.iter().map(|(at, _)| *at).chain(titled.iter().copied()).collect();
        if let Some(nearest) = self.nearest {
            places.extend(nearest.candidates(CANDIDATES_A_PLACE * self.depth, self.keywords));
        }
        places.sort_unstable();
        places.dedup();
        let neighbours: Vec<_> = places.iter().map(|at| self.nearest?.neighbour(*at)).collect();
        let with_vectors = places
            .iter()
            .zip(&neighbours)
            .filter_map(|(at, it)| Some((*at, it.as_ref()?.likeness)));
        with_vectors.for_each(|(at, likeness)| by_meaning.offer(at, likeness));
        let meaning_scale = self.scale(&by_meaning.finish(), 0.15);
        let word_scale = self.scale(&by_words, f32::EPSILON);
        let titled: HashSet<_> = titled.into_iter().map(|at| at.file(self.shards)).collect();

        let candidates = places.into_iter().zip(neighbours).map(|(at, neighbour)| {
            let by_words = word_scale(self.keywords.score_of(at, self.shards));
            // A missing vector is no evidence against a passage.
            let by_meaning = neighbour.as_ref().map_or(by_words, |it| meaning_scale(it.likeness));
            let bonus = if titled.contains(&at.file(self.shards)) { TITLE_BONUS } else { 0.0 };
            Candidate {
                at,
                score: by_words + meaning_weight * (by_meaning - by_words) + bonus,
                neighbour,
            }
        });
        let mut candidates: Vec<_> = candidates.collect();
        self.sort(&mut candidates);
        Ok(candidates)
    }

    /// Lifts the passages that have all of the query's words in their headings and one sentence.
    fn lift_close_words(&self, ranked: &mut [Candidate], marker: &Marker<'_>) -> Result<()> {
        if self.query.keywords.len() < LEAST_KEYWORDS {
            return Ok(());
        }
        let whole = ranked.iter_mut().filter(|it| self.keywords.coverage(it.at) > 0.99);
        for candidate in whole.take(CLOSE_WORDS.0) {
            let (shard, passage) = (&self.shards[candidate.at.shard], candidate.at.passage);
            let closeness =
                marker.closeness(&shard.segment.record_of(passage).title, &shard.passage(passage)?);
            candidate.score +=
                CLOSE_WORDS.1 * ((closeness - NEARLY) / (1.0 - NEARLY)).clamp(0.0, 1.0);
        }
        self.sort(ranked);
        Ok(())
    }

    /// The first passage of each document whose title or alias is the whole query.
    fn titled(&self) -> Result<Vec<At>> {
        let Some(key) = title_key(&self.query.text) else { return Ok(Vec::new()) };
        let mut titled = Vec::new();
        for (index, shard) in self.shards.iter().enumerate() {
            let passages = passages_with_key(shard.reader, FIELDS.name, key)?.into_iter();
            titled.extend(
                passages.filter(|it| shard.admits(*it)).map(|passage| At { shard: index, passage }),
            );
        }
        crate::keep_least(&mut titled, self.depth, |one, other| {
            order(self.shards, &(*one, 0.0), &(*other, 0.0))
        });
        Ok(titled)
    }

    /// Lifts the hits that are like the best ones.
    fn reorder(&self, ranked: &mut [Candidate], weight: f32) -> Result<()> {
        if ranked.len() <= UNMOVED + 1 {
            return Ok(());
        }
        let [by_words, by_neighbours] =
            [TELLING_WORDS.0, NEIGHBOURS.0].map(|count| count.min(ranked.len()));
        let places: Vec<_> = ranked[..by_words].iter().map(|it| it.at).collect();
        let scores = feedback::by_telling_words(&places, self.shards, self.statistics)?;
        self.add(&mut ranked[..by_words], &scores, weight * TELLING_WORDS.1);

        let hits: Vec<_> =
            ranked[..by_neighbours].iter().map(|it| (it.neighbour.as_ref(), it.score)).collect();
        let scores = feedback::by_neighbours(&hits);
        self.add(&mut ranked[..by_neighbours], &scores, weight * NEIGHBOURS.1);
        Ok(())
    }

    fn add(&self, candidates: &mut [Candidate], scores: &[f32], weight: f32) {
        candidates.iter_mut().zip(scores).for_each(|(it, score)| it.score += weight * score);
        self.sort(&mut candidates[UNMOVED..]);
    }

    fn sort(&self, candidates: &mut [Candidate]) {
        candidates.sort_unstable_by(|one, other| {
            order(self.shards, &(one.at, one.score), &(other.at, other.score))
        });
    }

    /// Maps the best score of a ranking to 1 and its last to 0. A short ranking has no telling
    /// last score, so 0 stands in.
    fn scale(&self, ranking: &[(At, f32)], least_span: f32) -> impl Fn(f32) -> f32 + use<> {
        let scores = || ranking.iter().map(|(_, score)| *score);
        let low = if ranking.len() < self.depth { 0.0 } else { scores().fold(f32::MAX, f32::min) };
        let span = (scores().fold(low, f32::max) - low).max(least_span);
        move |score| ((score - low) / span).max(LOWEST_SCALED)
    }

    /// The share of the keywords that the model knows as words, rather than as codes or gibberish.
    fn familiarity(&self) -> f32 {
        let Some(nearest) = self.nearest else { return 0.0 };
        let keywords = &self.query.keywords;
        keywords.iter().filter(|keyword| nearest.model.knows(&keyword.typed)).count() as f32
            / keywords.len().max(1) as f32
    }

    /// The likeness that chance alone gives the best of this many passages.
    fn floor(&self, familiarity: f32) -> f32 {
        if familiarity == 0.0 {
            return f32::MAX;
        }
        0.19 + 0.018 * (self.statistics.passages.max(1) as f32).ln() + 0.2 * (1.0 - familiarity)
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
