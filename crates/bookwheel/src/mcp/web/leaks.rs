//! Which URLs could carry private text away: those that a model composed after seeing documents.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};

use bookwheel_resources::Observer;
use bookwheel_resources::prelude::*;
use bookwheel_web::{Url, parse_url};
use parking_lot::Mutex;
use rmcp::model::{CallToolResult, JsonObject, Tool};
use serde_json::Value;

use super::asking::can_be_asked;
use super::is_web_address;
use super::resources::is_saved_list;

const MAX_URLS: usize = 500_000;
/// The tools whose answers hold links that the model did not write.
const FROM_THE_WEB: [&str; 3] = ["web_search", "search_news", "read_page"];
const FROM_DOCUMENTS: [&str; 3] = ["search_knowledge", "read_doc_contents", "read_commit"];
/// These answer with an address alone. Any other tool may quote a document, if only in an error.
const SILENT: [&str; 4] = ["add_document", "save_page", "save_search", "delete_search"];

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It was shown to a client, or the user allowed it.
    Found,
    /// A model wrote it first. It stays so when a document or an answer repeats it.
    Composed,
}

/// Clients go by name, since a host that reconnects keeps its conversation.
#[derive(Default)]
pub struct Leaks {
    readers: Mutex<HashSet<Option<String>>>,
    urls: Mutex<HashMap<u64, Origin>>,
    hasher: RandomState,
    has_written: AtomicBool,
}

impl Leaks {
    pub(super) fn may_leak(&self, caller: &Caller, url: &Url) -> bool {
        self.has_seen_documents(caller)
            && self.urls.lock().get(&self.digest(url)) != Some(&Origin::Found)
    }

    /// Once a model has written, what is shown of documents may be its own text in disguise, such
    /// as `http&#58;//` in an outline. From then on, nothing is learnt from it.
    pub(super) fn has_written(&self) -> bool {
        self.has_written.load(Ordering::SeqCst)
    }

    /// The URL is about to be fetched, so fetching it again gives nothing more away.
    pub(super) fn allow(&self, url: &Url) {
        self.record(url, Origin::Found, true);
    }

    /// Takes in the URLs of a text that no model wrote.
    pub fn trust(&self, text: &str) {
        self.note(text, Origin::Found);
    }

    pub(super) fn digest(&self, url: &Url) -> u64 {
        self.hasher.hash_one(url)
    }

    /// A client without a name could be any other.
    fn has_seen_documents(&self, caller: &Caller) -> bool {
        let readers = self.readers.lock();
        match caller.client_name() {
            None => !readers.is_empty(),
            name => readers.contains(&name) || readers.contains(&None),
        }
    }

    fn show_documents(&self, caller: &Caller) {
        const MAX_READERS: usize = 1000;
        let mut readers = self.readers.lock();
        let name = caller.client_name().filter(|it| it.len() < 200 && readers.len() < MAX_READERS);
        readers.insert(name);
    }

    fn note(&self, text: &str, origin: Origin) {
        urls_in(text).for_each(|url| self.record(&url, origin, false));
    }

    fn note_arguments(&self, value: &Value) {
        match value {
            Value::String(text) => self.note(text, Origin::Composed),
            Value::Array(items) => items.iter().for_each(|item| self.note_arguments(item)),
            _ => {}
        }
    }

    /// Forgetting a found URL costs only a question, so those go first when there are too many.
    fn record(&self, url: &Url, origin: Origin, overrides: bool) {
        let mut urls = self.urls.lock();
        if urls.len() >= MAX_URLS {
            urls.retain(|_, origin| *origin == Origin::Composed);
        }
        if urls.len() < MAX_URLS {
            let known = urls.entry(self.digest(url)).or_insert(origin);
            *known = if overrides { origin } else { *known };
        }
    }
}

fn is_reading(tool: &str) -> bool {
    FROM_THE_WEB.contains(&tool) || FROM_DOCUMENTS.contains(&tool)
}

impl Observer for Leaks {
    fn calling(&self, caller: &Caller, tool: &str, arguments: &JsonObject) {
        if !is_reading(tool) && tool != "list_documents" {
            self.has_written.store(true, Ordering::SeqCst);
        }
        // These two repeat no URL but one that they were allowed to fetch.
        if !["read_page", "save_page"].contains(&tool) && self.has_seen_documents(caller) {
            arguments.values().for_each(|value| self.note_arguments(value));
        }
    }

    fn called(&self, caller: &Caller, tool: &str, result: &CallToolResult) {
        let texts = result.content.iter().filter_map(|block| Some(&*block.as_text()?.text));
        let hits = result.structured_content.as_ref().and_then(|it| it["hits"].as_array());
        if !is_reading(tool) || result.is_error == Some(true) {
            // A diff shows what an edit has pieced together; the rest of it is the document's own.
            let added = texts.flat_map(str::lines).filter(|line| line.starts_with('+'));
            added.for_each(|line| self.note(line, Origin::Composed));
        } else if FROM_THE_WEB.contains(&tool) || !self.has_written() {
            texts.flat_map(around_cut).for_each(|text| self.trust(text));
        }
        let is_silent = SILENT.contains(&tool) || hits.is_some_and(Vec::is_empty);
        if !is_silent && !FROM_THE_WEB.contains(&tool) {
            self.show_documents(caller);
        }
    }

    fn read(&self, caller: &Caller, uri: &str, contents: &[Content]) {
        if !self.has_written() || is_web_address(uri) && !is_saved_list(uri) {
            contents.iter().filter_map(Content::as_text).for_each(|text| self.trust(text));
        }
        if !is_web_address(uri) {
            self.show_documents(caller);
        }
    }

    fn listing(&self, caller: &Caller, tool: &mut Tool) {
        let Some(hints) = &mut tool.annotations else { return };
        match &*tool.name {
            "read_page" => hints.read_only_hint = Some(can_be_asked(caller)),
            "read_commit" => hints.open_world_hint = Some(true),
            _ => {}
        }
    }
}

/// The text without the word in which `max_chars` has cut it, as a model chooses that place.
fn around_cut(text: &str) -> [&str; 2] {
    let notes = text.rfind("\n[Cut: characters ").and_then(|at| text[..at + 2].rfind("\n\n["));
    let Some((shown, notes)) = notes.map(|at| text.split_at(at)) else { return [text, ""] };
    [shown.trim_end_matches(|it: char| !it.is_whitespace()), notes]
}

pub(super) fn urls_in(text: &str) -> impl Iterator<Item = Url> {
    bookwheel_chat::urls_in(text).filter_map(|url| parse_url(&url).ok())
}
