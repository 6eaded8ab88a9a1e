//! Which languages the documents are in, and so which one a query is likely to be in.

use super::statistics::Statistics;
use crate::Result;
use crate::index::language::{Language, is_telling_of_english};
use crate::index::schema::FIELDS;

/// A language that fewer passages than this share seem to be in is a misreading of code or names.
const LEAST_SHARE: f64 = 0.002;

pub(super) struct Languages {
    /// Beside English.
    pub present: Vec<Language>,
    foreign_share: f64,
}

impl Languages {
    pub fn of(statistics: &Statistics<'_>) -> Result<Self> {
        let mut found = Self { present: Vec::new(), foreign_share: 0.0 };
        for language in Language::ALL {
            let marked = statistics.passages_with(FIELDS.body, language.mark())?;
            let share = marked as f64 / statistics.passages.max(1) as f64;
            found.present.extend((share >= LEAST_SHARE).then_some(language));
            found.foreign_share += share;
        }
        Ok(found)
    }

    /// A query that shows no language is taken to be in that of most documents.
    pub fn is_english(&self, query: &str) -> bool {
        let letters = || query.chars().filter(|it| it.is_alphabetic());
        let is_latin = 2 * letters().filter(|it| *it < '\u{250}').count() >= letters().count();
        is_latin
            && Language::of(query).is_none_or(|language| !self.present.contains(&language))
            && (self.foreign_share < 0.5 || query.split(' ').any(is_telling_of_english))
    }
}
