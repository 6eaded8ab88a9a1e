//! Why pages gave little or no text.

use std::io;

use flate2::read::ZlibDecoder;
use lopdf::{Document, Object};

use super::pages::Page;
use crate::ConvertError;

/// A page scanned at 100 dots an inch has about this many.
const SCAN_PIXELS: i64 = 800_000;

/// The cause, when not one page gave text.
pub(super) fn explain(document: Option<&Document>, pages: &[Page]) -> ConvertError {
    if pages.iter().any(|page| matches!(page, Page::Garbled)) {
        ConvertError::Garbled
    } else if document.is_some_and(has_corrupt_page) {
        ConvertError::damaged("the content of its pages is corrupt")
    } else {
        ConvertError::NoTextLayer
    }
}

/// Whether the page with this index draws a picture large enough to be a scan.
pub(super) fn has_scan(document: &Document, index: usize) -> bool {
    let Some(page) = document.page_iter().nth(index) else { return false };
    let pictures = document.get_page_images(page).unwrap_or_default();
    // Pages may share one list of pictures, whether or not they draw any.
    pictures.iter().any(|picture| picture.width.saturating_mul(picture.height) >= SCAN_PIXELS)
        && document.get_page_content(page).split(u8::is_ascii_whitespace).any(|word| word == b"Do")
}

/// The parser passes over what it cannot unpack, which makes a corrupt page look like a scan.
fn has_corrupt_page(document: &Document) -> bool {
    document.page_iter().flat_map(|page| document.get_page_contents(page)).any(|id| {
        let Ok(stream) = document.get_object(id).and_then(Object::as_stream) else { return true };
        !stream.content.is_empty()
            && stream.filters().is_ok_and(|filters| filters == [b"FlateDecode"])
            && io::copy(&mut ZlibDecoder::new(&stream.content[..]), &mut io::sink()).is_err()
    })
}
