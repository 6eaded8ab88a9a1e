//! Why not one page of a file gave text.

use std::io;

use flate2::read::ZlibDecoder;
use lopdf::{Document, Object};

use super::pages::Page;
use crate::ConvertError;

pub(super) fn explain(bytes: &[u8], pages: &[Page]) -> ConvertError {
    if pages.iter().any(|page| matches!(page, Page::Garbled)) {
        ConvertError::Garbled
    } else if Document::load_mem(bytes).is_ok_and(|document| has_corrupt_page(&document)) {
        ConvertError::damaged("the content of its pages is corrupt")
    } else {
        ConvertError::NoTextLayer
    }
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
