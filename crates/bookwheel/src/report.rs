//! Answers that tools and commands both give.

pub mod web;

use std::fmt::Write;

use bookwheel_core::{DocId, Restored, Search, SearchResults};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct Hits {
    pub hits: Vec<Hit>,
    /// Documents that no search can find yet.
    pub pending: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "usize", default)]
    pub total: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "usize", default)]
    pub next_offset: Option<usize>,
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schemars(default)]
    pub note: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Hit {
    pub uri: String,
    pub title: String,
    pub section: String,
    pub line: usize,
    pub snippet: String,
}

impl Hits {
    pub fn new(search: &Search, results: SearchResults) -> Self {
        let note = notes(search, &results).join(" ");
        let next_offset = results.has_more.then_some(search.offset + results.hits.len());
        let hits = results.hits.into_iter().map(|hit| {
            let bookwheel_core::Hit { uri, title, section, line, snippet, .. } = hit;
            Hit { uri, title, section, line, snippet }
        });
        Self {
            hits: hits.collect(),
            pending: results.pending,
            total: results.total,
            next_offset,
            note,
        }
    }
}

/// All that there is to say beside the hits.
pub fn notes(search: &Search, results: &SearchResults) -> Vec<String> {
    let filter = &search.filter;
    let is_filtered =
        filter.path.is_some() || !filter.tags.is_empty() || filter.changed_after.is_some();
    let nothing = match (results.hits.is_empty(), search.offset, is_filtered) {
        (false, ..) => None,
        _ if results.is_shelf_empty => Some(
            "No results: there are no documents yet. Name a folder with --folder or in config.toml, or add a document.",
        ),
        (_, 1.., _) => Some("No more results."),
        (.., true) => {
            Some("No results: nothing within the filters matches. Try other words, or no filters.")
        }
        (.., false) if search.exact => {
            Some("No results: no line holds this text. Try a part of it, or no `exact`.")
        }
        (.., false) => Some(
            "No results: nothing in the documents matches. Try other words, or `exact` for a part of a word.",
        ),
    };
    let notes = nothing.map(String::from).into_iter().chain(pending(results.pending));
    notes.chain(results.notes.iter().cloned()).collect()
}

pub fn pending(count: usize) -> Option<String> {
    (count > 0).then(|| {
        format!("{} still pending in the index; ask again shortly.", counted(count, "document"))
    })
}

/// The title, with the headings that it does not already say.
pub fn label(title: &str, section: &str) -> String {
    match section {
        "" => title.to_owned(),
        _ if section.starts_with(title) => section.to_owned(),
        _ => format!("{title} > {section}"),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// One line for each of the first items of a list that may be long.
pub fn bullets(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 50;
    let more = items.len().saturating_sub(SHOWN);
    let more = (more > 0).then(|| format!("and {more} more"));
    items.take(SHOWN).chain(more).map(|item| format!("\n- {item}")).collect()
}

/// `undo` says how to take back the change with a given number.
pub fn restored(restored: &Restored, is_dry_run: bool, undo: impl Fn(i64) -> String) -> String {
    let mut text = match (restored.effects.len(), is_dry_run) {
        (0, _) if restored.undone.is_empty() => {
            "Nothing to restore: the documents are already as asked.".into()
        }
        (0, _) => "No document had to change.".into(),
        (_, true) => "Would restore:".to_owned(),
        (_, false) => "Restored:".to_owned(),
    };
    text += &bullets(restored.effects.iter().map(|it| format!("{} ({})", it.id.uri(), it.summary)));
    if !restored.overridden.is_empty() {
        let ids = bullets(restored.overridden.iter().map(DocId::uri));
        let _ =
            write!(text, "\nLater edits leave these files too, and stay in their history:{ids}");
    }
    for (id, revision) in &restored.kept {
        let _ = write!(
            text,
            "\nWhat had been saved in {id} from outside is kept as revision {revision}."
        );
    }
    if !restored.left.is_empty() {
        text += &format!("\nNot undone:{}", bullets(restored.left.iter().cloned()));
    }
    text + &restored
        .change
        .map_or(String::new(), |change| format!("\nTo take this back: {}", undo(change)))
}
