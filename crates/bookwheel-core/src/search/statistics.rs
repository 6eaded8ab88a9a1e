//! The counts of terms over all folders, which make them one collection to BM25.

use std::collections::BTreeMap;

use tantivy::query::{Bm25StatisticsProvider, Bm25Weight};
use tantivy::schema::Field;
use tantivy::{Result, Searcher, Term};

use crate::index::schema::FIELDS;
use crate::upkeep::Catalog;

pub(super) struct Statistics<'a> {
    searchers: Vec<&'a Searcher>,
    /// Deleted ones included, as they are in the counts of terms.
    pub passages: u64,
    /// In the body and in the head.
    tokens: [u64; 2],
}

impl<'a> Statistics<'a> {
    pub fn of(catalogs: &'a [Catalog<'_>]) -> Result<Self> {
        let mut statistics = Self { searchers: Vec::new(), passages: 0, tokens: [0; 2] };
        for searcher in catalogs.iter().map(|it| &it.snapshot.searcher) {
            statistics.passages += searcher.total_num_docs()?;
            statistics.tokens[0] += searcher.total_num_tokens(FIELDS.body)?;
            statistics.tokens[1] += searcher.total_num_tokens(FIELDS.head)?;
            statistics.searchers.push(searcher);
        }
        Ok(statistics)
    }

    pub fn passages_with(&self, field: Field, term: &str) -> Result<u64> {
        self.doc_freq(&Term::from_field_text(field, term))
    }

    /// Greater for a term that fewer passages have.
    pub fn rarity(&self, passages_with: u64) -> f32 {
        (1.0 + (self.passages + 1) as f32 / passages_with.max(1) as f32).ln()
    }

    pub fn weight(&self, term: &Term) -> Result<Bm25Weight> {
        let usual_length = self.total_num_tokens(term.field())? as f32 / self.passages as f32;
        Ok(Bm25Weight::for_one_term_without_explain(
            self.doc_freq(term)?,
            self.passages,
            usual_length,
        ))
    }

    /// The body's terms that start with `prefix`, each with its number of passages.
    pub fn starting_with(&self, prefix: &str) -> Result<BTreeMap<String, u64>> {
        const MOST_A_SEGMENT: usize = 200;
        let mut found = BTreeMap::new();
        for reader in self.searchers.iter().flat_map(|it| it.segment_readers()) {
            let index = reader.inverted_index(FIELDS.body)?;
            let mut terms = index.terms().range().ge(prefix).into_stream()?;
            for _ in 0..MOST_A_SEGMENT {
                let Some((term, info)) =
                    terms.next().filter(|it| it.0.starts_with(prefix.as_bytes()))
                else {
                    break;
                };
                *found.entry(String::from_utf8_lossy(term).into()).or_default() +=
                    u64::from(info.doc_freq);
            }
        }
        Ok(found)
    }
}

impl Bm25StatisticsProvider for Statistics<'_> {
    fn total_num_tokens(&self, field: Field) -> Result<u64> {
        Ok(self.tokens[usize::from(field == FIELDS.head)])
    }

    fn total_num_docs(&self) -> Result<u64> {
        Ok(self.passages)
    }

    fn doc_freq(&self, term: &Term) -> Result<u64> {
        self.searchers.iter().map(|searcher| searcher.doc_freq(term)).sum()
    }
}
