//! PDF, page by page, with a note on each page whose text cannot be had.

mod garble;
mod hyphens;
mod ocr_layer;
mod own_numbers;
mod page_breaks;
mod pages;
mod totals;
mod unread;
mod word_spaces;

use std::cell::LazyCell;

use lopdf::Document;

use self::pages::Page;
use crate::ConvertError;
use crate::markdown::{join_blocks, page_marker, table};

const NO_TEXT_NOTE: &str = "*This page has no text: it is a scan, a picture or blank.*";
const GARBLED_NOTE: &str =
    "*This page has no readable text: its fonts do not name their characters.*";
const PICTURE_NOTE: &str = "*The rest of this page has no text: it is a scan or a picture.*";

/// A page with less text than this may be a scan that was stamped with a number or a notice.
const STAMP_BYTES: usize = 300;

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    let mut pages = pages::read(bytes)?;
    // Most files need no second look.
    let mut document = LazyCell::new(|| Document::load_mem(bytes).ok());
    for repair in [ocr_layer::REPAIR, word_spaces::REPAIR] {
        let faulty = repair.faulty_pages(&pages);
        if !faulty.is_empty()
            && let Some(document) = document.as_mut()
        {
            repair.apply(document, &faulty, &mut pages);
        }
    }
    if pages.iter().all(|page| page.text().is_empty()) {
        return Err(unread::explain(document.as_ref(), &pages));
    }
    let mut written: Vec<String> = Vec::with_capacity(pages.len());
    for (index, page) in pages.iter().enumerate() {
        let is_stamped_scan = |text: &str| {
            text.len() < STAMP_BYTES
                && document.as_ref().is_some_and(|file| unread::has_scan(file, index))
        };
        let note = match page {
            Page::Text(text) if is_stamped_scan(text) => PICTURE_NOTE,
            Page::Text(_) => "",
            Page::NoText => NO_TEXT_NOTE,
            Page::Garbled => GARBLED_NOTE,
        };
        let text = table::continue_from(written.last().map_or("", String::as_str), page.text());
        written.push(join_blocks([&page_marker(index + 1), &text, note]));
    }
    Ok(hyphens::rejoin(&join_blocks(written)))
}

/// A way round a fault of `pdf-inspector`: the pages that show it are read from an edited copy.
struct Repair {
    /// Whether a page's text shows the fault.
    is_needed: fn(&str) -> bool,
    /// Edits the file for the pages with these indices, and says whether anything changed.
    edit: fn(&mut Document, &[usize]) -> bool,
}

impl Repair {
    fn faulty_pages(&self, pages: &[Page]) -> Vec<usize> {
        (0..pages.len()).filter(|&index| (self.is_needed)(pages[index].text())).collect()
    }

    /// Replaces each faulty page that the edit gives more words.
    fn apply(&self, document: &mut Document, faulty: &[usize], pages: &mut [Page]) {
        let mut copy = Vec::new();
        if !(self.edit)(document, faulty) || document.save_to(&mut copy).is_err() {
            return;
        }
        let word_count = |page: &Page| page.text().split_whitespace().count();
        for (page, reread) in pages.iter_mut().zip(pages::read(&copy).unwrap_or_default()) {
            if (self.is_needed)(page.text()) && word_count(&reread) > word_count(page) {
                *page = reread;
            }
        }
    }
}
