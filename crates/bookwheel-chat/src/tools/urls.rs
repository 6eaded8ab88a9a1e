//! Which URLs a call would fetch, and which of them a model cannot have made up.

use std::collections::HashSet;

use reqwest::Url;
use serde_json::{Value, json};

use super::{Call, is_open_world};
use crate::links::urls_in;
use crate::mention::{decoded, page_in, without_punctuation};
use crate::piece::Piece;

/// The URLs that came from the user or from a search result.
#[derive(Default)]
pub struct KnownUrls {
    urls: HashSet<String>,
    /// The gist of every argument so far. What a result repeats of these is the model's own.
    written: String,
}

impl KnownUrls {
    pub fn knows(&self, url: &str) -> bool {
        identity(url).is_some_and(|it| self.urls.contains(&it))
    }

    pub fn insert(&mut self, url: &str) {
        self.urls.extend(identity(url));
    }

    pub fn learn_from_user(&mut self, line: &str) {
        let bare = line.split_whitespace().filter(|word| word.contains('.'));
        let bare =
            bare.map(|word| without_punctuation(word.trim_start_matches(['@', '(', '"', '<'])));
        bare.for_each(|url| self.insert(url));
        urls_in(line).for_each(|url| self.insert(&url));
    }

    /// Saved searches and news are search results too.
    pub fn learn_from_resources(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            let uri = piece.uri.as_deref().unwrap_or_default();
            if uri.starts_with("search://") || uri.starts_with("news://") {
                self.learn_from_search(piece);
            }
        }
    }

    pub(super) fn note_arguments(&mut self, call: &Call) {
        let arguments = json!(call.arguments);
        self.written.extend(strings("", &arguments).iter().map(|(_, value)| gist(value)));
    }

    pub(super) fn learn_from_result(&mut self, call: &Call, pieces: &[Piece]) {
        if call.tool.item.name.contains("search") && is_open_world(&call.tool.item) {
            pieces.iter().for_each(|piece| self.learn_from_search(piece));
        }
    }

    fn learn_from_search(&mut self, result: &Piece) {
        for url in urls_in(result.as_text()) {
            if !self.written.contains(&gist(&url)) {
                self.insert(&url);
            }
        }
    }
}

/// What is left of a text however an answer that repeats it has spaced, quoted or escaped it.
fn gist(text: &str) -> String {
    decoded(text).to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}

/// The arguments that a tool which reaches the outside may take for a URL.
pub(super) fn fetched_by(call: &Call) -> Vec<String> {
    if !is_open_world(&call.tool.item) {
        return Vec::new();
    }
    let is_url = |(name, value): &(&str, &str)| match Url::parse(value) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => true,
        _ if value.trim_start().to_lowercase().starts_with("page://") => true,
        _ => name.to_lowercase().contains("url"),
    };
    let arguments = json!(call.arguments);
    strings("", &arguments).into_iter().filter(is_url).map(|it| it.1.to_owned()).collect()
}

/// Every string at any depth, with the name that it stands under.
fn strings<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a str)> {
    match value {
        Value::String(text) => vec![(name, text)],
        Value::Array(items) => items.iter().flat_map(|item| strings(name, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(name, it)| strings(name, it)).collect(),
        _ => Vec::new(),
    }
}

/// All of a URL that its host gets to see. A missing scheme is taken as the web's.
pub(super) fn identity(text: &str) -> Option<String> {
    let page = page_in(text).map(decoded);
    let text = page.as_deref().unwrap_or(text);
    let scheme = if text.contains("://") { "" } else { "https://" };
    let mut url = Url::parse(&format!("{scheme}{text}")).ok()?;
    url.set_fragment(None);
    let url = url.as_str();
    Some(url.strip_prefix("https://").or(url.strip_prefix("http://"))?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_url_that_the_user_gave_is_known() {
        let mut urls = KnownUrls::default();
        urls.learn_from_user(
            "Compare [this](https://a.org/B_(c)) with b.org/x, and <http://c.org>.",
        );
        for known in ["https://A.org/B_(c)#top", "https://b.org/x", "https://c.org/", "b.org/x"] {
            assert!(urls.knows(known), "{known}");
        }
        for other in
            ["https://b.org/x?q=1", "https://b.org/", "https://k@b.org/x", "https://k.c.org"]
        {
            assert!(!urls.knows(other), "{other}");
        }
    }
}
