//! Suggesting values for a placeholder or a prompt's argument.

use std::collections::HashMap;

use rmcp::model::{CompleteResult, CompletionInfo};

use crate::Caller;

/// What the user has typed so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompletionRequest {
    /// The text in the field that is being completed.
    pub value: String,
    /// The other fields, as far as the client has told them.
    pub arguments: HashMap<String, String>,
    /// Who is asking.
    pub caller: Caller,
}

impl CompletionRequest {
    /// The candidates that hold the typed text in any letter case, those that start with it first.
    pub fn matching(&self, candidates: impl IntoIterator<Item = impl ToString>) -> Completions {
        let typed = self.value.to_lowercase();
        let mut found: Vec<_> = candidates
            .into_iter()
            .map(|candidate| candidate.to_string())
            .filter_map(|candidate| Some((candidate.to_lowercase().find(&typed)? > 0, candidate)))
            .collect();
        found.sort_by_key(|(is_inside, _)| *is_inside);
        Completions::new(found.into_iter().map(|(_, candidate)| candidate))
    }
}

/// Suggestions, best first. A client gets the first 100, the total, and whether there are more.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    values: Vec<String>,
    total: usize,
}

impl Completions {
    /// Keeps the first 100 values and counts the rest.
    pub fn new(values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut rest = values.into_iter();
        let values: Vec<_> =
            rest.by_ref().take(CompletionInfo::MAX_VALUES).map(Into::into).collect();
        Self { total: values.len() + rest.count(), values }
    }

    /// Says how many values match in all, where only the best were passed to [`Self::new`].
    pub fn with_total(mut self, total: usize) -> Self {
        self.total = self.total.max(total);
        self
    }
}

impl From<Completions> for CompleteResult {
    fn from(Completions { values, total }: Completions) -> Self {
        let mut completion = CompletionInfo::default();
        completion.total = Some(u32::try_from(total).unwrap_or(u32::MAX));
        completion.has_more = Some(total > values.len());
        completion.values = values;
        Self::new(completion)
    }
}
