//! How much each kind of evidence counts, which depends on the query's length.

#[derive(Debug, Clone, Copy)]
pub(super) struct Weights {
    /// Of a match in the path, title, tags or headings, beside 1 for one in the text.
    pub head: f32,
    /// Meaning's share of the score; the rest is the keywords'.
    pub meaning: f32,
    /// How far the best hits may reorder the others, from 0 to 1.
    pub feedback: f32,
}

/// A few words name something, and a question describes it. Each is for this many keywords, and the
/// lengths between them get weights between theirs.
const NAME: (usize, Weights) = (3, Weights { head: 0.75, meaning: 0.5, feedback: 0.7 });
const QUESTION: (usize, Weights) = (7, Weights { head: 0.15, meaning: 0.45, feedback: 1.0 });

impl Weights {
    pub fn of(keywords: usize) -> Self {
        let ((few, name), (many, question)) = (NAME, QUESTION);
        let along = (keywords.clamp(few, many) - few) as f32 / (many - few) as f32;
        let between = |low: f32, high: f32| low + along * (high - low);
        Self {
            head: between(name.head, question.head),
            meaning: between(name.meaning, question.meaning),
            feedback: between(name.feedback, question.feedback),
        }
    }
}
