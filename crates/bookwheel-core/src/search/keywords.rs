//! Scoring every passage by BM25.

use std::ops::Range;

use tantivy::Term;
use tantivy::query::{EnableScoring, PhraseQuery, Query as _};
use tantivy::schema::{Field, IndexRecordOption};

use super::leaders::Leaders;
use super::query::{Query, Role};
use super::shard::{At, Shard};
use super::statistics::Statistics;
use super::tally::{Evidence, Tally};
use crate::index::schema::FIELDS;
use crate::{Cancel, Result};

/// Most runs of this many passages hold none that is worth a closer look.
const RUN: usize = 16;
/// BM25 favours a short list of links, such as "See also", over the passages that they lead to.
const THIN: f32 = 0.6;

pub(super) struct Keywords {
    tally: Tally,
    /// Where each shard's passages start in the tally, and then its size.
    starts: Vec<usize>,
    /// The marks of the quoted phrases.
    required: u32,
    /// What share of the query each mark covers.
    coverages: Vec<f32>,
    /// Each keyword's share of the query.
    pub shares: Vec<f32>,
}

impl Keywords {
    pub fn score(
        query: &Query,
        statistics: &Statistics<'_>,
        shards: &[Shard<'_>],
        cancel: &Cancel,
    ) -> Result<Self> {
        let shares = shares(query, statistics)?;
        let mut starts = vec![0];
        for (at, shard) in shards.iter().enumerate() {
            starts.push(starts[at] + shard.segment.file_of.len());
        }
        let mut tally = Tally::new(starts[shards.len()]);
        let (marks, coverages) = marks(query, &shares);
        let mut required = 0;
        for (clause, mark) in query.clauses.iter().zip(marks) {
            cancel.check()?;
            required |= if clause.role == Role::Required { mark } else { 0 };
            for (field, boost) in [(FIELDS.body, 1.0), (FIELDS.head, query.weights().head)] {
                let scorer = Scorer { field, boost: boost * clause.weight, mark, statistics };
                let slots = starts.windows(2).map(|ends| ends[0]..ends[1]);
                scorer.add(&clause.terms, shards.iter().zip(slots), &mut tally)?;
            }
        }
        Ok(Self { tally, starts, required, coverages, shares })
    }

    #[inline]
    fn evidence(&self, at: At) -> Evidence {
        self.tally[self.starts[at.shard] + at.passage as usize]
    }

    pub fn score_of(&self, at: At, shards: &[Shard<'_>]) -> f32 {
        self.evidence(at).score
            * if shards[at.shard].segment.is_thin(at.passage) { THIN } else { 1.0 }
    }

    /// The share of the keywords that the passage has, the rare ones counting for more.
    pub fn coverage(&self, at: At) -> f32 {
        let marks = self.evidence(at).marks;
        self.coverages
            .iter()
            .enumerate()
            .filter(|(bit, _)| marks >> bit & 1 == 1)
            .map(|it| it.1)
            .sum()
    }

    /// Whether the passage has every quoted phrase, going by stems.
    #[inline]
    pub fn allows(&self, at: At) -> bool {
        self.required == 0 || self.evidence(at).marks & self.required == self.required
    }

    /// The other passages of the same file that have about as many of the query's words, the best first.
    pub fn rivals(&self, at: At, shards: &[Shard<'_>], count: usize) -> Vec<At> {
        let passages = shards[at.shard]
            .segment
            .passages_beside(at.passage)
            .map(|passage| At { passage, ..at });
        let least = 0.9 * self.coverage(at);
        let mut rivals: Vec<_> = passages
            .filter(|it| *it != at && self.evidence(*it).score > 0.0 && self.coverage(*it) >= least)
            .collect();
        crate::keep_least(&mut rivals, count, |one, other| {
            self.score_of(*other, shards)
                .total_cmp(&self.score_of(*one, shards))
                .then(one.cmp(other))
        });
        rivals
    }

    /// Offers the passages that have any of the query's words.
    pub fn offer_to(&self, leaders: &mut Leaders<'_>, shards: &[Shard<'_>]) {
        for (shard, ends) in self.starts.windows(2).enumerate() {
            for (run, first) in self.tally[ends[0]..ends[1]].chunks(RUN).zip((0..).step_by(RUN)) {
                let least = leaders.least().max(f32::MIN_POSITIVE);
                if !run.iter().fold(false, |any, it| any | (it.score >= least)) {
                    continue;
                }
                for (evidence, passage) in run.iter().zip(first..) {
                    let at = At { shard, passage };
                    if evidence.score >= least && self.allows(at) && shards[shard].admits(passage) {
                        leaders.offer(at, self.score_of(at, shards));
                    }
                }
            }
        }
    }
}

/// Each clause's mark, and what each bit covers. The bits go to the phrases, and then to the clauses
/// that cover most; a query that has more than that is long enough to do without.
fn marks(query: &Query, shares: &[f32]) -> (Vec<u32>, Vec<f32>) {
    let wanted = query.clauses.iter().enumerate().filter_map(|(at, clause)| match clause.role {
        Role::Required => Some((at, None)),
        Role::Covers(keyword, portion) => Some((at, Some(shares[keyword] * portion))),
        Role::Respells(_) | Role::Bonus => None,
    });
    let mut wanted: Vec<_> = wanted.collect();
    wanted.sort_by(|one, other| other.1.unwrap_or(f32::MAX).total_cmp(&one.1.unwrap_or(f32::MAX)));
    wanted.truncate(u32::BITS as usize);
    let mut marks = vec![0; query.clauses.len()];
    wanted.iter().enumerate().for_each(|(bit, (at, _))| marks[*at] = 1 << bit);
    // A word that matches in two spellings covers its keyword once.
    for at in (1..marks.len()).filter(|at| matches!(query.clauses[*at].role, Role::Respells(_))) {
        marks[at] = marks[at - 1];
    }
    (marks, wanted.into_iter().map(|(_, coverage)| coverage.unwrap_or(0.0)).collect())
}

/// For one clause in one field.
struct Scorer<'a> {
    field: Field,
    boost: f32,
    mark: u32,
    statistics: &'a Statistics<'a>,
}

impl Scorer<'_> {
    /// Adds to the evidence of each passage that has the terms in a row.
    fn add<'s>(
        &self,
        terms: &[String],
        shards: impl Iterator<Item = (&'s Shard<'s>, Range<usize>)>,
        tally: &mut [Evidence],
    ) -> tantivy::Result<()> {
        let terms: Vec<_> =
            terms.iter().map(|term| Term::from_field_text(self.field, term)).collect();
        let note = |evidence: &mut Evidence, score: f32| {
            *evidence = Evidence {
                score: evidence.score + self.boost * score,
                marks: evidence.marks | self.mark,
            };
        };
        let mut shards = shards.peekable();
        if let [term] = &terms[..] {
            let weight = self.statistics.weight(term)?;
            for (Shard { reader, .. }, slots) in shards {
                let index = reader.inverted_index(self.field)?;
                let Some(mut block) =
                    index.read_block_postings(term, IndexRecordOption::WithFreqs)?
                else {
                    continue;
                };
                let (lengths, slots) =
                    (reader.get_fieldnorms_reader(self.field)?, &mut tally[slots]);
                while !block.docs().is_empty() {
                    for (&passage, &count) in block.docs().iter().zip(block.freqs()) {
                        note(
                            &mut slots[passage as usize],
                            weight.score(lengths.fieldnorm_id(passage), count),
                        );
                    }
                    block.advance();
                }
            }
        } else if let Some((any, _)) = shards.peek() {
            let scoring = EnableScoring::enabled_from_statistics_provider(
                self.statistics,
                &any.catalog.snapshot.searcher,
            );
            let weight = PhraseQuery::new(terms).weight(scoring)?;
            for (Shard { reader, .. }, slots) in shards {
                weight.for_each(reader, &mut |passage, score| {
                    note(&mut tally[slots.start + passage as usize], score)
                })?;
            }
        }
        Ok(())
    }
}

fn shares(query: &Query, statistics: &Statistics<'_>) -> Result<Vec<f32>> {
    let mut shares = Vec::new();
    for keyword in 0..query.keywords.len() {
        let mut count = 0;
        for (term, field) in
            query.forms_of(keyword).flat_map(|it| [(it, FIELDS.body), (it, FIELDS.head)])
        {
            count = count.max(statistics.passages_with(field, term)?);
        }
        shares.push(statistics.rarity(count));
    }
    let total: f32 = shares.iter().sum();
    Ok(shares.iter().map(|rarity| rarity / total).collect())
}
