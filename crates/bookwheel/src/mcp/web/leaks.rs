//! Which URLs could carry private text away: those that a model composed after seeing documents.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use bookwheel_resources::Observer;
use bookwheel_resources::prelude::*;
use bookwheel_web::{Url, parse_url};
use parking_lot::Mutex;
use rmcp::model::{CallToolResult, JsonObject, Tool};
use serde_json::Value;

use super::asking::can_be_asked;
use super::is_web_address;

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
}

impl Leaks {
    pub(super) fn may_leak(&self, caller: &Caller, url: &Url) -> bool {
        self.has_seen_documents(caller)
            && self.urls.lock().get(&self.digest(url)) != Some(&Origin::Found)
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

impl Observer for Leaks {
    fn calling(&self, caller: &Caller, tool: &str, arguments: &JsonObject) {
        // These two repeat no URL but one that they were allowed to fetch.
        if !["read_page", "save_page"].contains(&tool) && self.has_seen_documents(caller) {
            arguments.values().for_each(|value| self.note_arguments(value));
        }
    }

    fn called(&self, caller: &Caller, tool: &str, result: &CallToolResult) {
        let is_reading = FROM_THE_WEB.contains(&tool) || FROM_DOCUMENTS.contains(&tool);
        // An error repeats its arguments, and a diff shows what an edit has pieced together.
        let origin = match is_reading && result.is_error != Some(true) {
            true => Origin::Found,
            false => Origin::Composed,
        };
        let texts = result.content.iter().filter_map(|block| Some(&block.as_text()?.text));
        texts.flat_map(|text| text.lines()).for_each(|line| {
            // The rest of a diff is the document's own.
            if origin == Origin::Found || line.starts_with('+') {
                self.note(line, origin);
            }
        });
        let hits = result.structured_content.as_ref().and_then(|it| it["hits"].as_array());
        let is_silent = SILENT.contains(&tool) || hits.is_some_and(Vec::is_empty);
        if !is_silent && !FROM_THE_WEB.contains(&tool) {
            self.show_documents(caller);
        }
    }

    fn read(&self, caller: &Caller, uri: &str, contents: &[Content]) {
        contents.iter().filter_map(Content::as_text).for_each(|text| self.trust(text));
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

/// Each URL in the text, in every way that a reader could take its end and its escapes.
fn urls_in(text: &str) -> impl Iterator<Item = Url> {
    const MAX_BYTES: usize = 8 * 1024;
    const MAX_COUNT: usize = 50_000;
    let starts = text.match_indices("://").filter_map(|(at, _)| {
        ["https", "http"].into_iter().find_map(|scheme| {
            let start = at.checked_sub(scheme.len())?;
            text.get(start..at)?.eq_ignore_ascii_case(scheme).then_some(start)
        })
    });
    let runs = starts.take(MAX_COUNT).map(|start| {
        let rest = &text[start..text.floor_char_boundary(start + MAX_BYTES)];
        rest.split(|it: char| it.is_whitespace() || "<>\"`".contains(it)).next().unwrap_or(rest)
    });
    // URLs within URLs overlap, and a page of nothing else must not take for ever.
    let budget = 2 * text.len() + 100 * MAX_BYTES;
    let runs = runs.scan(budget, |left, run| {
        *left = left.checked_sub(run.len())?;
        Some(run)
    });
    runs.flat_map(|run| {
        let inner = &run[..unopened_bracket(run).unwrap_or(run.len())];
        let bare =
            inner.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '_', '|', '\\']);
        let mut forms = vec![run.to_owned(), inner.to_owned(), bare.to_owned()];
        forms.extend([inner, bare].map(|it| it.replace('\\', "").replace("&amp;", "&")));
        forms.sort_unstable();
        forms.dedup();
        forms.into_iter().filter_map(|form| parse_url(&form).ok())
    })
}

/// Where the Markdown link or the parenthesis around a URL ends.
fn unopened_bracket(text: &str) -> Option<usize> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    text.bytes().position(|byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, byte == b'\\');
        match byte {
            _ if was_escaped => {}
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth == 0 => return true,
            b')' | b']' => depth -= 1,
            _ => {}
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_found_however_text_sets_it_off() {
        for (text, url) in [
            ("see https://a.org/x.", "https://a.org/x"),
            ("([é](https://a.org/T_(x)), or", "https://a.org/T_(x)"),
            (r"[a](https://a.org/T_\(x\) 'title')", "https://a.org/T_(x)"),
            ("[https://a.org/1](https://a.org/2)", "https://a.org/1"),
            ("[https://a.org/1](https://a.org/2)", "https://a.org/2"),
            (r#"<a href="HTTP://A.org/?a=1&amp;b=2#top">"#, "http://a.org/?a=1&b=2"),
            ("**https://a.org/x**, 한http://b.org", "https://a.org/x"),
        ] {
            assert!(urls_in(text).any(|found| found.as_str() == url), "{text}");
        }
        assert!(urls_in("https://a.org/x?q=1").all(|found| found.query() == Some("q=1")));
    }
}
