//! Bytes to text and back, in the encoding that a file was saved in.

use std::borrow::Cow;
use std::str::Utf8Chunk;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use regex::Regex;

use crate::ConvertError;

/// The detector is slow, and has made up its mind long before this many bytes.
const DETECTION_WINDOW: usize = 256 * 1024;

/// Marks where a word may be broken. It is not seen, but would keep a search from finding the word.
pub(crate) const SOFT_HYPHEN: char = '\u{ad}';

pub type Charset = &'static encoding_rs::Encoding;

/// A file's text, and the encoding that turns it back into the file.
#[derive(Debug, Clone)]
pub struct Decoded<'a> {
    /// Without the byte-order mark. Line ends are as they were.
    pub text: Cow<'a, str>,
    pub encoding: Encoding,
}

/// A character encoding, with or without a byte-order mark. The default is plain UTF-8.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    charset: Charset,
    has_bom: bool,
}

/// A character that a file's encoding has no bytes for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{character:?} cannot be written in {encoding}, the file's encoding; \
     leave it out, or save the file as UTF-8 first"
)]
pub struct Unencodable {
    pub character: char,
    pub encoding: &'static str,
}

/// A file's text for reading, or `None` for binary data. UTF-8 is borrowed.
pub fn read(bytes: &[u8]) -> Option<Cow<'_, str>> {
    detect(bytes).map(|decoded| decoded.text)
}

fn detect(bytes: &[u8]) -> Option<Decoded<'_>> {
    let has_bom = encoding_rs::Encoding::for_bom(bytes).is_some();
    if !has_bom && bytes.contains(&0) {
        return None;
    }
    let charset = charset_of(bytes, None);
    let text = charset.decode(bytes).0;
    let is_text = !has_bom || !text.contains('\0');
    is_text.then_some(Decoded { text, encoding: Encoding { charset, has_bom } })
}

/// Any bytes as text, where a header may have `declared` their encoding. A stray byte is replaced.
pub fn read_as(bytes: &[u8], declared: Option<Charset>) -> Cow<'_, str> {
    charset_of(bytes, declared).decode(bytes).0
}

/// As [`read`], for an edit: also `None` if the text would not encode to the same bytes again.
pub fn decode(bytes: &[u8]) -> Option<Decoded<'_>> {
    detect(bytes).filter(|it| it.encoding.encode(&it.text).is_ok_and(|again| again == bytes))
}

/// The encoding that a header or a page names so.
pub fn charset(label: &str) -> Option<Charset> {
    encoding_rs::Encoding::for_label_no_replacement(label.trim_matches(['"', '\'']).as_bytes())
}

fn charset_of(bytes: &[u8], declared: Option<Charset>) -> Charset {
    match (encoding_rs::Encoding::for_bom(bytes), declared) {
        (Some((marked, _)), _) => marked,
        (_, Some(declared)) if declared == UTF_16LE || declared == UTF_16BE => declared,
        (_, Some(declared)) if bytes.is_ascii() => declared,
        // Other encodings do not look like UTF-8 by chance, and editors leave an old claim standing.
        _ if is_mostly_utf8(bytes) => UTF_8,
        (_, Some(declared)) if declared != UTF_8 => declared,
        _ => {
            let end =
                bytes.len().min(encoding_rs::Encoding::utf8_valid_up_to(bytes) + DETECTION_WINDOW);
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&bytes[..end], end == bytes.len());
            let guess = detector.guess(None, Utf8Detection::Deny);
            if takes_pounds_for_letters(guess, &bytes[..end]) { WINDOWS_1252 } else { guess }
        }
    }
}

/// The detector reads `£200` as Polish, where no `Ł` stands alone.
fn takes_pounds_for_letters(guess: Charset, bytes: &[u8]) -> bool {
    let is_apart = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphabetic() && byte != b'.';
    guess.decode(b"\xA3").0 == "Ł"
        && bytes.windows(3).any(|it| {
            it[1] == 0xA3 && (it[2].is_ascii_digit() || is_apart(it[0]) && is_apart(it[2]))
        })
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let lead = |chunk: Utf8Chunk<'_>| {
        let valid = chunk.valid().chars().filter(|it| !it.is_ascii()).count();
        valid.cast_signed() - if chunk.invalid().is_empty() { 0 } else { 2 }
    };
    encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len()
        || bytes.utf8_chunks().map(lead).sum::<isize>() > 0
}

/// A file's text with LF line ends.
pub(crate) fn read_lines(bytes: &[u8]) -> Result<String, ConvertError> {
    read(bytes).map(|text| with_lf(&text)).ok_or(ConvertError::NotText)
}

pub(crate) fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Text with LF line ends, and without a terminal's codes or other control characters.
pub fn without_controls(text: &str) -> String {
    // Whole codes only: a terminal's parser would drop the words after a stray escape.
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)")
            .expect("the pattern is valid")
    });
    let text = if text.contains('\x1b') { CODE.replace_all(text, "") } else { text.into() };
    let mut plain = with_lf(&text).replace(['\x0b', '\x0c', '\u{85}'], " ");
    plain.retain(|c| (!c.is_control() && c != SOFT_HYPHEN) || c == '\n' || c == '\t');
    plain
}

impl Default for Encoding {
    fn default() -> Self {
        Self { charset: UTF_8, has_bom: false }
    }
}

impl Encoding {
    /// The encoding's standard name, such as `windows-1252`.
    pub fn name(self) -> &'static str {
        self.charset.name()
    }

    /// The bytes of a file that holds `text`, byte-order mark included.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        // `encoding_rs` reads UTF-16 but does not write it.
        let units = bom.encode_utf16().chain(text.encode_utf16());
        if self.charset == UTF_16LE {
            return Ok(units.flat_map(u16::to_le_bytes).collect());
        }
        if self.charset == UTF_16BE {
            return Ok(units.flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, is_lossy) = self.charset.encode(text);
        let lacks = |character: &char| self.charset.encode(character.encode_utf8(&mut [0; 4])).2;
        if is_lossy && let Some(character) = text.chars().find(lacks) {
            return Err(Unencodable { character, encoding: self.name() });
        }
        Ok([bom.as_bytes(), &bytes].concat())
    }
}
