//! PDF, page by page, with a note on each page whose text cannot be had.

mod garble;
mod hyphens;
mod no_text;
mod ocr_layer;
mod page_breaks;
mod pages;
mod word_spaces;

use lopdf::Document;

use self::pages::Page;
use crate::ConvertError;
use crate::markdown::{join_blocks, page_marker, table};

const NO_TEXT_NOTE: &str = "*This page has no text: it is a scan, a picture or blank.*";
const GARBLED_NOTE: &str =
    "*This page has no readable text: its fonts do not name their characters.*";

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    let mut pages = pages::read(bytes)?;
    for repair in [ocr_layer::REPAIR, word_spaces::REPAIR] {
        repair.apply(bytes, &mut pages);
    }
    if pages.iter().all(|page| page.text().is_empty()) {
        return Err(no_text::explain(bytes, &pages));
    }
    let mut written: Vec<String> = Vec::with_capacity(pages.len());
    for (number, page) in (1..).zip(&pages) {
        let content = match page {
            Page::Text(markdown) => {
                &table::continue_from(written.last().map_or("", String::as_str), markdown)
            }
            Page::NoText => NO_TEXT_NOTE,
            Page::Garbled => GARBLED_NOTE,
        };
        written.push(join_blocks([&page_marker(number), content]));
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
    fn apply(&self, bytes: &[u8], pages: &mut [Page]) -> Option<()> {
        let faulty: Vec<usize> =
            (0..pages.len()).filter(|&index| (self.is_needed)(pages[index].text())).collect();
        faulty.first()?;
        let mut document = Document::load_mem(bytes).ok()?;
        let mut copy = Vec::new();
        (self.edit)(&mut document, &faulty).then(|| document.save_to(&mut copy))?.ok()?;
        let word_count = |page: &Page| page.text().split_whitespace().count();
        for (page, reread) in pages.iter_mut().zip(pages::read(&copy).ok()?) {
            if (self.is_needed)(page.text()) && word_count(&reread) > word_count(page) {
                *page = reread;
            }
        }
        Some(())
    }
}
