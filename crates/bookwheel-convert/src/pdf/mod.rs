//! PDF, page by page, with a note on each page whose text cannot be had.

mod garble;
mod ocr_layer;
mod pages;

use self::pages::Page;
use crate::ConvertError;
use crate::markdown::{join_blocks, page_marker};

const NO_TEXT_NOTE: &str = "*This page has no text: it is a scan, a picture or blank.*";
const GARBLED_NOTE: &str =
    "*This page has no readable text: its fonts do not name their characters.*";

/// A page with less text than this may be a scan that was stamped with a number or a notice.
const STAMP_BYTES: usize = 300;

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    let mut pages = pages::read(bytes)?;
    let sparse: Vec<usize> =
        (0..pages.len()).filter(|&index| pages[index].text().len() < STAMP_BYTES).collect();
    if let Some(revealed) = ocr_layer::reveal(bytes, &sparse)
        && let Ok(revealed_pages) = pages::read(&revealed)
    {
        for (page, revealed_page) in pages.iter_mut().zip(revealed_pages) {
            if page.text().len() < STAMP_BYTES.min(revealed_page.text().len()) {
                *page = revealed_page;
            }
        }
    }
    if pages.iter().all(|page| page.text().is_empty()) {
        let is_garbled = pages.iter().any(|page| matches!(page, Page::Garbled));
        return Err(if is_garbled { ConvertError::Garbled } else { ConvertError::NoTextLayer });
    }
    Ok(join_blocks((1..).zip(&pages).map(|(number, page)| {
        let content = match page {
            Page::Text(markdown) => markdown,
            Page::NoText => NO_TEXT_NOTE,
            Page::Garbled => GARBLED_NOTE,
        };
        join_blocks([&page_marker(number), content])
    })))
}
