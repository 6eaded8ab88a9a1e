//! A file's bytes as text: decoded, or converted in a child process and cached by content.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use bookwheel_convert::{ConvertError, Format, Workers, text};
use foldhash::HashSet;

use crate::document::Markup;
use crate::state::{self, key_of};

pub(crate) struct Text<'a> {
    pub text: Cow<'a, str>,
    pub markup: Markup,
}

impl<'a> Text<'a> {
    /// Without a converter, only text files have text.
    pub fn of(
        path: &str,
        bytes: &'a [u8],
        converter: Option<&Converter>,
    ) -> Result<Self, ConvertError> {
        let format = Format::of(path).unwrap_or(Format::Text);
        let text = match converter.filter(|_| format.is_converted()) {
            Some(converter) => converter.convert(bytes, format)?.into(),
            None => text::read(bytes).ok_or(ConvertError::NotText)?,
        };
        Ok(Self { text, markup: Markup::of(path) })
    }
}

pub(crate) fn is_converted(path: &str) -> bool {
    Format::of(path).is_some_and(Format::is_converted)
}

/// Whether a file of that name is read as it is, line for line.
pub fn is_plain_text(path: &str) -> bool {
    Format::of(path).is_none_or(|format| matches!(format, Format::Markdown | Format::Text))
}

/// Whether it is a script or a style sheet that a tool has packed into a few long lines.
pub(crate) fn is_minified(path: &str, bytes: &[u8]) -> bool {
    const LONGEST_MEAN_LINE: usize = 500;
    [".js", ".mjs", ".cjs", ".css", ".map"].iter().any(|ending| path.ends_with(ending))
        && bytes.len() > LONGEST_MEAN_LINE * (1 + memchr::memchr_iter(b'\n', bytes).count())
}

/// The MIME type of what reading the document gives.
pub(crate) fn mime_type_as_read(path: &str) -> &'static str {
    match is_converted(path) {
        true => "text/markdown",
        false => bookwheel_convert::mime_type(path).unwrap_or("text/plain"),
    }
}

#[derive(Clone)]
pub(crate) struct Converter {
    pub workers: std::sync::Arc<Workers>,
    pub cache: PathBuf,
}

type Outcome = Result<String, ConvertError>;

impl Converter {
    /// A failure is cached too, so that a file that hangs a converter does so once.
    fn convert(&self, bytes: &[u8], format: Format) -> Outcome {
        let file = self.cache.join(cache_name(key_of(&[bytes]), format));
        if let Some(outcome) = fs::read(&file).ok().and_then(|cached| unseal(&cached)) {
            return outcome;
        }
        let outcome = self.workers.convert(bytes, format).map(|converted| converted.markdown);
        if !outcome.as_ref().is_err_and(ConvertError::is_transient) {
            // Without the cache, the next read only takes longer.
            let _ = state::write_whole(&file, |file| file.write_all(&seal(&outcome)));
        }
        outcome
    }

    /// Removes the text of every file but these, given by path and content key.
    pub fn keep_only<'a>(&self, files: impl Iterator<Item = (&'a str, u64)>) {
        let Ok(cached) = fs::read_dir(&self.cache) else { return };
        let names = files.filter_map(|(path, key)| Some(cache_name(key, Format::of(path)?)));
        let kept: HashSet<String> = names.collect();
        for file in cached.flatten().filter(|it| !kept.contains(&*it.file_name().to_string_lossy()))
        {
            let _ = fs::remove_file(file.path());
        }
    }
}

fn cache_name(content: u64, format: Format) -> String {
    format!("{content:016x}.{format:?}")
}

/// Puts a checksum first, so that a damaged file is never taken for the document's text.
fn seal(outcome: &Outcome) -> Vec<u8> {
    let payload = crate::index::schema::encode(outcome);
    [&key_of(&[&payload]).to_le_bytes()[..], &payload].concat()
}

fn unseal(sealed: &[u8]) -> Option<Outcome> {
    let (key, payload) = sealed.split_first_chunk()?;
    (u64::from_le_bytes(*key) == key_of(&[payload])).then(|| postcard::from_bytes(payload).ok())?
}
