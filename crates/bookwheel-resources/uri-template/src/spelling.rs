//! Which spellings of an address mean the same.

use std::borrow::Cow;

use percent_encoding::percent_encode_byte;

/// One byte of an address, after the differences in spelling that carry no meaning are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// A reserved character written as it is, such as `/`.
    Delimiter(u8),
    /// Any other byte, escaped or not, or an escaped reserved character, such as `%2F`.
    Data(u8),
}

/// Reads the first unit of `text`, and says how many bytes it takes.
#[inline]
pub(crate) fn first_unit(text: &[u8]) -> Option<(Unit, usize)> {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    if let [b'%', high, low, ..] = *text
        && let (Some(high), Some(low)) = (hex(high), hex(low))
    {
        return Some((Unit::Data(high << 4 | low), 3));
    }
    let byte = *text.first()?;
    Some((if is_reserved(byte) { Unit::Delimiter(byte) } else { Unit::Data(byte) }, 1))
}

pub(crate) fn units(text: &str) -> impl Iterator<Item = Unit> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        let (unit, width) = first_unit(rest)?;
        rest = &rest[width..];
        Some(unit)
    })
}

/// Whether what follows `text` could complete an escape.
pub(crate) fn ends_in_open_escape(text: &str) -> bool {
    text.strip_suffix(|last: char| last.is_ascii_hexdigit()).unwrap_or(text).ends_with('%')
}

fn is_reserved(byte: u8) -> bool {
    matches!(
        byte,
        b'!' | b'#' | b'$' | b'&'..=b',' | b'/' | b':' | b';' | b'=' | b'?' | b'@' | b'[' | b']'
    )
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~')
}

/// The length of the scheme, if `uri` starts with one and a colon.
pub(crate) fn scheme_length(uri: &str) -> Option<usize> {
    let (scheme, _) = uri.split_once(':')?;
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    (scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && scheme.bytes().all(allowed))
        .then_some(scheme.len())
}

/// The spelling by which addresses are compared: a lower-case scheme, upper-case escapes, and an
/// escape exactly where RFC 3986 needs one. Text without a scheme is no address, and stays as it is.
///
/// ```
/// use bookwheel_uri_template::canonical;
/// assert_eq!(canonical("DOC://caf%c3%a9/%41 b%2f"), canonical("doc://café/A%20b%2F"));
/// assert_ne!(canonical("doc://a%2Fb"), canonical("doc://a/b"));
/// ```
pub fn canonical(uri: &str) -> Cow<'_, str> {
    let Some(length) = scheme_length(uri) else { return Cow::Borrowed(uri) };
    let (scheme, rest) = uri.split_at(length);
    if !scheme.bytes().any(|byte| byte.is_ascii_uppercase()) && has_canonical_escapes(rest) {
        return Cow::Borrowed(uri);
    }
    let mut spelled = scheme.to_ascii_lowercase();
    for unit in units(rest) {
        match unit {
            Unit::Data(byte) if !is_unreserved(byte) => spelled.push_str(percent_encode_byte(byte)),
            Unit::Data(byte) | Unit::Delimiter(byte) => spelled.push(char::from(byte)),
        }
    }
    Cow::Owned(spelled)
}

fn has_canonical_escapes(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.iter().enumerate().all(|(at, &byte)| {
        is_unreserved(byte)
            || is_reserved(byte)
            || matches!(first_unit(&bytes[at..]), Some((Unit::Data(escaped), 3))
                if !is_unreserved(escaped) && text[at..].starts_with(percent_encode_byte(escaped)))
    })
}
