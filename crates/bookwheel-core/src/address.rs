//! Ids and addresses of documents, and the ways in which callers spell them.

use std::fmt;

use bookwheel_uri_template::IN_PATH;
use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;

const IN_FRAGMENT: &AsciiSet = &IN_PATH.remove(b'=');
const PREFIXES: [&str; 2] = ["doc://", "docs://documents/"];

/// A document's id, shown as `FOLDER/PATH`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DocId {
    pub folder: String,
    /// Separated by `/`, and spelled as on disk.
    pub path: String,
}

impl DocId {
    pub fn new(folder: &str, path: &str) -> Self {
        Self { folder: folder.to_owned(), path: path.to_owned() }
    }

    /// The `doc://` address.
    pub fn uri(&self) -> String {
        format!("doc://{}/{}", self.folder, encode_path(&self.path))
    }

    /// The address of a part of the document, or of the whole.
    pub fn uri_at(&self, fragment: Option<&str>) -> String {
        match fragment {
            Some(part) => format!("{}#{}", self.uri(), utf8_percent_encode(part, IN_FRAGMENT)),
            None => self.uri(),
        }
    }
}

impl fmt::Display for DocId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.folder, self.path)
    }
}

/// One way to understand what a caller wrote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reading {
    pub name: String,
    pub fragment: Option<String>,
}

/// Every way to understand a reference, likeliest first: `#` and `%` may be part of a file's name.
pub(crate) fn readings(reference: &str) -> Vec<Reading> {
    let address = strip_scheme(reference).or(reference.strip_prefix("file://"));
    let literal = address.unwrap_or(reference);
    let (name, fragment) = literal.split_once('#').unwrap_or((literal, ""));
    let as_address = reading(&decode(name), &decode(fragment));

    let mut all = Vec::from_iter(address.map(|_| as_address.clone()));
    for text in [literal, &decode(literal)] {
        all.push(reading(text, ""));
        let marks = text.rmatch_indices('#').take(4);
        all.extend(marks.map(|(at, _)| reading(&text[..at], &decode(&text[at + 1..]))));
    }
    all.extend(in_wiki_link(literal));
    all.extend(literal.contains('\\').then(|| reading(&name.replace('\\', "/"), fragment)));
    all.push(as_address);
    all.dedup();
    all
}

pub(crate) fn in_wiki_link(text: &str) -> Option<Reading> {
    let inner = text.trim_start_matches('!').strip_prefix("[[")?.strip_suffix("]]")?;
    let target = inner.split('|').next()?;
    let (name, fragment) = target.split_once('#').unwrap_or((target, ""));
    Some(reading(name, fragment))
}

fn reading(name: &str, fragment: &str) -> Reading {
    let name = name.trim_start_matches("./").to_owned();
    Reading { name, fragment: (!fragment.is_empty()).then(|| fragment.to_owned()) }
}

/// What follows `doc://` or its alias, if the text is a document's address.
pub fn strip_scheme(text: &str) -> Option<&str> {
    PREFIXES.iter().find_map(|prefix| {
        let (scheme, rest) = text.split_at_checked(prefix.len())?;
        scheme.eq_ignore_ascii_case(prefix).then_some(rest)
    })
}

/// Whether the text is a document's id or address, rather than the address of something else.
pub fn is_document_reference(text: &str) -> bool {
    strip_scheme(text).is_some() || text.starts_with("file://") || !text.contains("://")
}

/// The `file://` URL of an absolute path.
pub fn file_url(path: &std::path::Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", encode_path(path.trim_start_matches("//?").trim_start_matches('/')))
}

pub(crate) fn encode_path(path: &str) -> String {
    utf8_percent_encode(path, IN_PATH).to_string()
}

pub(crate) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), Into::into)
}

/// A name without the differences that people do not see: letter case and Unicode form.
pub(crate) fn loose(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    name.nfc().flat_map(char::to_lowercase).collect()
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The file's name without its ending.
pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

pub(crate) fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}

/// Whether `path` is `directory` itself or lies inside it. All paths lie inside `""`.
pub(crate) fn is_under(path: &str, directory: &str) -> bool {
    let rest = path.strip_prefix(directory);
    directory.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The paths that lie inside no other of them, each once.
pub(crate) fn outermost(paths: &[String]) -> Vec<String> {
    let mut paths = paths.to_vec();
    paths.sort_unstable_by(|one, other| one.split('/').cmp(other.split('/')));
    paths.dedup_by(|inner, outer| is_under(inner, outer));
    paths
}

/// Whether the last components of `path` are `tail`.
pub(crate) fn ends_with_path(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn an_address_reads_back_as_its_id(path in "[^./]\\PC{0,20}", part in "\\PC{1,9}") {
            let id = DocId::new("notes", &path);
            let expected = Reading { name: id.to_string(), fragment: Some(part.clone()) };
            prop_assert_eq!(&readings(&id.uri_at(Some(&part)))[0], &expected);
        }
    }

    #[test]
    fn an_id_is_first_taken_literally() {
        let all = readings("notes/C# 100%25.md#intro");
        assert_eq!(all[0].name, "notes/C# 100%25.md#intro");
        assert_eq!(all[1], reading("notes/C# 100%25.md", "intro"));
    }
}
