//! Scoring every passage by BM25, with statistics taken over all folders.

use tantivy::Term;
use tantivy::query::{
    Bm25StatisticsProvider, EnableScoring, PhraseQuery, Query as Scored, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption};

use super::query::{Clause, Query, Role};
use super::shard::{At, Shard};
use super::tally::{Evidence, Tally};
use crate::index::schema::FIELDS;
use crate::upkeep::Catalog;
use crate::{Cancel, Result};

pub(super) struct Keywords {
    tally: Tally,
    /// Where each shard's passages start in the tally, and then its size.
    starts: Vec<usize>,
    phrases: u16,
    /// Each keyword's share of the query.
    pub shares: Vec<f32>,
}

struct Statistics<'a>(&'a [Catalog<'a>]);

impl Statistics<'_> {
    fn sum(&self, of: impl Fn(&tantivy::Searcher) -> tantivy::Result<u64>) -> tantivy::Result<u64> {
        self.0.iter().map(|catalog| of(&catalog.snapshot.searcher)).sum()
    }
}

impl Bm25StatisticsProvider for Statistics<'_> {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        self.sum(|searcher| searcher.total_num_tokens(field))
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        self.sum(Bm25StatisticsProvider::total_num_docs)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        super::passages_with(self.0, term)
    }
}

impl Keywords {
    pub fn score(
        query: &Query,
        catalogs: &[Catalog<'_>],
        shards: &[Shard<'_>],
        cancel: &Cancel,
    ) -> Result<Self> {
        let statistics = Statistics(catalogs);
        let shares = shares(query, &statistics)?;
        let mut starts = vec![0];
        for (at, shard) in shards.iter().enumerate() {
            starts.push(starts[at] + shard.segment.file_of.len());
        }
        let mut tally = Tally::new(starts[shards.len()]);
        let fields = [(FIELDS.body, 1.0), (FIELDS.head, query.weights().head)];

        let mut number = 0;
        for clause in &query.clauses {
            cancel.check()?;
            // A word that matches in two languages covers its keyword once.
            number += u16::from(!matches!(clause.role, Role::Inflects(_)));
            let Some(any) = shards.first().map(|shard| &shard.catalog.snapshot.searcher) else {
                break;
            };
            let (coverage, phrases) = match clause.role {
                Role::Covers(keyword, portion) => (shares[keyword] * portion, 0),
                Role::Inflects(keyword) => (shares[keyword], 0),
                Role::Bonus => (0.0, 0),
                Role::Required => (0.0, 1),
            };
            for (field, boost) in fields {
                let scoring = EnableScoring::enabled_from_statistics_provider(&statistics, any);
                let weight = scored(clause, field).weight(scoring)?;
                let boost = boost * clause.weight;
                for (shard, start) in shards.iter().zip(&starts) {
                    weight.for_each(shard.reader, &mut |passage, score| {
                        let evidence = tally.touch(start + passage as usize);
                        evidence.score += boost * score;
                        if std::mem::replace(&mut evidence.last_clause, number) != number {
                            evidence.coverage += coverage;
                            evidence.phrases += phrases;
                        }
                    })?;
                }
            }
        }
        Ok(Self { tally, starts, shares, phrases: query.phrases.len() as u16 })
    }

    #[inline]
    pub fn of(&self, at: At) -> Evidence {
        self.tally.get(self.starts[at.shard] + at.passage as usize)
    }

    /// Whether the passage has every quoted phrase, going by stems.
    #[inline]
    pub fn allows(&self, at: At) -> bool {
        self.phrases == 0 || self.of(at).phrases == self.phrases
    }

    /// Each passage that has any of the query's words, with its score, in the index's order.
    pub fn matches(&self, shards: &[Shard<'_>]) -> impl Iterator<Item = (At, f32)> {
        let mut shard = 0;
        self.tally.touched().filter_map(move |slot| {
            while slot >= self.starts[shard + 1] {
                shard += 1;
            }
            let (evidence, passage) = (self.tally.get(slot), (slot - self.starts[shard]) as u32);
            let is_match = evidence.phrases == self.phrases && shards[shard].admits(passage);
            is_match.then_some((At { shard, passage }, evidence.score))
        })
    }
}

fn scored(clause: &Clause, field: Field) -> Box<dyn Scored> {
    let mut terms: Vec<_> =
        clause.terms.iter().map(|term| Term::from_field_text(field, term)).collect();
    match terms.len() {
        1 => Box::new(TermQuery::new(terms.remove(0), IndexRecordOption::WithFreqs)),
        _ => Box::new(PhraseQuery::new(terms)),
    }
}

fn shares(query: &Query, statistics: &Statistics<'_>) -> Result<Vec<f32>> {
    let passages = statistics.total_num_docs()? as f32;
    let mut shares = Vec::new();
    for keyword in 0..query.keywords.len() {
        let mut count = 1;
        for (term, field) in
            query.forms_of(keyword).flat_map(|it| [(it, FIELDS.body), (it, FIELDS.head)])
        {
            count = count.max(statistics.doc_freq(&Term::from_field_text(field, term))?);
        }
        shares.push((1.0 + (passages + 1.0) / count as f32).ln());
    }
    let total: f32 = shares.iter().sum();
    Ok(shares.iter().map(|rarity| rarity / total).collect())
}
