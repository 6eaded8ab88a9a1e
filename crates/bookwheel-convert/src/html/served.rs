//! Decodes a page from the web. Nobody can save it again, so stray bytes are replaced.

use std::borrow::Cow;

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use super::declared_encoding;
use crate::text;

const SNIFFED_BYTES: usize = 1024;
/// A page may hold a stray NUL, but binary formats open with several.
const MAX_NULS: usize = 2;

/// `charset` is the HTTP header's. Gives `None` for binary data.
pub(crate) fn decode<'a>(bytes: &'a [u8], charset: Option<&str>) -> Option<Cow<'a, str>> {
    let label = charset.unwrap_or_default().trim_matches(['"', '\'']);
    let claims = [Encoding::for_label_no_replacement(label.as_bytes()), declared_encoding(bytes)];
    let mut claims = claims.into_iter().flatten();
    let top = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    let encoding = match top {
        _ if let Some((marked, _)) = Encoding::for_bom(top) => marked,
        [b'<' | b'\n' | b'\r' | b' ', 0, _, 0, ..] => UTF_16LE,
        [0, b'<' | b'\n' | b'\r' | b' ', 0, ..] => UTF_16BE,
        _ if top.iter().filter(|&&byte| byte == 0).count() > MAX_NULS => return None,
        _ if claims.clone().any(|claim| claim == ISO_2022_JP) && bytes.is_ascii() => ISO_2022_JP,
        // Other encodings do not look like UTF-8 by chance, whatever the page claims.
        _ if is_mostly_utf8(bytes) => UTF_8,
        _ => {
            let legacy = claims.find(|claim| *claim != UTF_8 && claim.is_ascii_compatible());
            legacy.unwrap_or_else(|| text::detect(bytes))
        }
    };
    Some(encoding.decode(bytes).0)
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return true;
    }
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    valid > 2 * invalid
}
