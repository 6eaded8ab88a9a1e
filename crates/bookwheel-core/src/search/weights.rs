//! How much each kind of evidence counts, which depends on the query's length.

#[derive(Debug, Clone, Copy)]
pub(super) struct Weights {
    /// Of a match in the path, title, tags or headings, beside 1 for one in the text.
    pub head: f32,
    /// Meaning's share of the score; the rest is the keywords'.
    pub meaning: f32,
    /// Of likeness to the best hits, beside 1 for likeness to the query.
    pub feedback: f32,
}

/// A few words name something. A question describes it, and its best hits say more than it does.
/// A paragraph says enough itself, and matches many words by chance.
const BY_KEYWORDS: [(usize, Weights); 3] = [
    (3, Weights { head: 0.5, meaning: 0.5, feedback: 0.0 }),
    (8, Weights { head: 0.15, meaning: 0.55, feedback: 0.6 }),
    (20, Weights { head: 0.1, meaning: 0.6, feedback: 0.2 }),
];

impl Weights {
    pub fn of(keywords: usize) -> Self {
        let at = usize::from(keywords > BY_KEYWORDS[1].0);
        let ((from, low), (to, high)) = (BY_KEYWORDS[at], BY_KEYWORDS[at + 1]);
        let along = (keywords.clamp(from, to) - from) as f32 / (to - from) as f32;
        let between = |low: f32, high: f32| low + along * (high - low);
        Self {
            head: between(low.head, high.head),
            meaning: between(low.meaning, high.meaning),
            feedback: between(low.feedback, high.feedback),
        }
    }
}
