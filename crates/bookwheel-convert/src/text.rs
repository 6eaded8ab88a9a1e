//! Bytes to text and back, in the encoding that a file was saved in.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::ConvertError;

/// The detector is slow, and has made up its mind long before this many bytes.
const DETECTION_WINDOW: usize = 256 * 1024;

/// Marks where a word may be broken. It is not seen, but would keep a search from finding the word.
pub(crate) const SOFT_HYPHEN: char = '\u{ad}';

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
    charset: &'static encoding_rs::Encoding,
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

/// Decodes a file, or gives `None` for binary data. UTF-8 is borrowed.
///
/// No byte is replaced or dropped, so the text is safe to edit and encode again.
pub fn decode(bytes: &[u8]) -> Option<Decoded<'_>> {
    let (charset, bom_length) = match encoding_rs::Encoding::for_bom(bytes) {
        Some(marked) => marked,
        None if bytes.contains(&0) => return None,
        None => (detect(bytes), 0),
    };
    let text = charset.decode_without_bom_handling_and_without_replacement(&bytes[bom_length..])?;
    let encoding = Encoding { charset, has_bom: bom_length > 0 };
    (bom_length == 0 || !text.contains('\0')).then_some(Decoded { text, encoding })
}

/// The likeliest encoding of bytes that have no byte-order mark.
pub(crate) fn detect(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    let valid_length = encoding_rs::Encoding::utf8_valid_up_to(bytes);
    if valid_length == bytes.len() {
        return UTF_8;
    }
    let end = bytes.len().min(valid_length + DETECTION_WINDOW);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    detector.guess(None, Utf8Detection::Deny)
}

/// A file's text with LF line ends.
pub(crate) fn read(bytes: &[u8]) -> Result<String, ConvertError> {
    decode(bytes).map(|decoded| with_lf(&decoded.text)).ok_or(ConvertError::NotText)
}

pub(crate) fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Text with LF line ends, and without a terminal's colour codes or other control characters.
pub(crate) fn without_controls(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let code_end = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain.push_str(code_end.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(piece));
    }
    let mut plain = with_lf(&plain);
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

    pub(crate) fn is_unicode(self) -> bool {
        self.has_bom || self.charset == UTF_8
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
