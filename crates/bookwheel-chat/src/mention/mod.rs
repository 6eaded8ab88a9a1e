//! Mentions: how they are written, and the resources that they name.

mod find;
mod syntax;

pub use bookwheel_uri_template::{IN_PATH, IN_VALUE};
use percent_encoding::percent_decode_str;

pub use self::find::{Found, address, complete_document, find};
pub use self::syntax::{Mention, Typed, being_typed, mentions, without_punctuation, written};

/// What a name without a scheme is read as.
pub const DOCUMENT_SCHEME: &str = "doc://";

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// The URL in a page's address, in either of its forms, as it is written there.
pub fn page_in(address: &str) -> Option<&str> {
    address.strip_prefix("page://web/").or(address.strip_prefix("page://"))
}

/// Whether `name` is the id or address, or the end of its path, with or without `.md`.
pub fn names(name: &str, address: &str) -> bool {
    let [as_typed, unescaped, address] =
        [name, &decoded(name), &decoded(address)].map(|it| format!("/{}", it.to_lowercase()));
    let is_end =
        |name: &String| address.ends_with(name) || address.ends_with(&format!("{name}.md"));
    is_end(&as_typed) || is_end(&unescaped)
}
