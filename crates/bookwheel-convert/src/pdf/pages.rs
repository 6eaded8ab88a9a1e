//! Each page's Markdown, from `pdf-inspector`.

use lopdf::{Document, PdfMetadata};
use pdf_inspector::{
    DetectionConfig, MarkdownOptions, MarkdownProfile, OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError,
    PdfOptions, PdfProcessResult, ScanStrategy,
};

use super::{garble, own_numbers, page_breaks, totals};
use crate::ConvertError;
use crate::markdown::{closed, escape, table};

/// A region that covers any page, in points.
const WHOLE_PAGE: [f32; 4] = [-20_000.0, -20_000.0, 20_000.0, 20_000.0];
const ENCRYPT_KEY: &[u8] = b"/Encrypt";
/// In a shorter file, the library takes a letterhead or a signature for a running header.
const PAGES_TO_PROVE_A_HEADER: u32 = 3;

pub(super) enum Page {
    Text(String),
    NoText,
    Garbled,
}

impl Page {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(markdown) => markdown,
            Self::NoText | Self::Garbled => "",
        }
    }

    fn new(markdown: &str, is_suspect: bool) -> Self {
        let markdown = markdown.trim();
        if is_suspect && (markdown.is_empty() || garble::is_garbled(markdown)) {
            Self::Garbled
        } else if markdown.chars().any(char::is_alphanumeric) {
            // A page's own words must not pass for a page marker, nor its ornaments for a fence.
            let guarded = format!("\n{markdown}").replace("\n~~~", "\n\\~~~");
            let markdown = closed(&table::rewrite_all(&totals::part(&guarded[1..])));
            Self::Text(markdown.replace("<!-- page", "<!\\-- page"))
        } else {
            Self::NoText
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Page>, ConvertError> {
    let result = pdf_inspector::process_pdf_mem_with_options(bytes, options(bytes));
    // Some kinds of encryption show only as pages that cannot be parsed.
    let is_encrypted = || bytes.windows(ENCRYPT_KEY.len()).any(|window| window == ENCRYPT_KEY);
    let result =
        result.map_err(|e| if is_encrypted() { ConvertError::Encrypted } else { explain(e) })?;
    if result.page_count == 0 {
        return Err(ConvertError::damaged("it has no pages"));
    }
    let all_plain = || read_plain(bytes, &(0..result.page_count).collect::<Vec<_>>());
    let pages = match &result.markdown {
        Some(markdown) => {
            let mut pages = split(markdown, result.page_count as usize);
            move_tables_to_their_pages(bytes, &mut pages)?;
            if result.page_count >= PAGES_TO_PROVE_A_HEADER {
                own_numbers::restore(&mut pages, &all_plain().unwrap_or_default());
            }
            pages
        }
        // The library withholds a whole file over one odd font on each page, such as a logo's.
        None => all_plain()?,
    };
    let numbered = (1..).zip(&pages);
    Ok(numbered.map(|(number, page)| Page::new(page, is_suspect(&result, number, page))).collect())
}

fn options(bytes: &[u8]) -> PdfOptions {
    let is_long = |file: PdfMetadata| file.page_count >= PAGES_TO_PROVE_A_HEADER;
    // From a sample of pages, the library would write off a deck of captioned pictures as a scan.
    let strategy = ScanStrategy::Pages(Vec::new());
    let detection =
        DetectionConfig { strategy, text_page_ratio_threshold: 0.0, ..Default::default() };
    PdfOptions::new().detection(detection).markdown(MarkdownOptions {
        profile: MarkdownProfile::Compact,
        include_page_numbers: true,
        detect_underline: false,
        format_urls: false,
        fix_hyphenation: false,
        strip_headers_footers: Document::load_metadata_mem(bytes).is_ok_and(is_long),
        // This would drop a paragraph such as "Page 4 gives the totals" too.
        remove_page_numbers: false,
        ..Default::default()
    })
}

fn is_suspect(result: &PdfProcessResult, number: u32, text: &str) -> bool {
    let is_withheld = result.markdown.is_none();
    let mut flagged = result.ocr_reasons_by_page.iter().filter(|flags| flags.page == number);
    (is_withheld && !text.trim().is_empty())
        || flagged
            .any(|flags| flags.reasons.iter().any(|why| why == OCR_REASON_SUSPECTED_GARBLED_TEXT))
}

fn split(markdown: &str, page_count: usize) -> Vec<String> {
    let mut pages = vec![String::new(); page_count];
    let mut current = 0;
    for line in markdown.lines() {
        let marker = line.strip_prefix("<!-- Page ").and_then(|rest| rest.strip_suffix(" -->"));
        match marker.and_then(|number| number.parse::<usize>().ok()) {
            Some(number) if (current + 1..=page_count).contains(&number) => current = number - 1,
            _ => pages[current].extend([line, "\n"]),
        }
    }
    pages
}

/// A page that holds only tables gets no marker, so it lands on the last page that had one.
fn move_tables_to_their_pages(bytes: &[u8], pages: &mut [String]) -> Result<(), ConvertError> {
    let indices: Vec<u32> = (0..pages.len() as u32).collect();
    let text = |index: u32| pages[index as usize].trim();
    let runs = indices.chunk_by(|_, &next| text(next).is_empty());
    let runs: Vec<&[u32]> =
        runs.filter(|run| run.len() > 1 && text(run[0]).contains("|\n|")).collect();
    let unmarked: Vec<u32> = runs.iter().flat_map(|run| &run[1..]).copied().collect();
    let mut plain_texts = read_plain(bytes, &unmarked)?;
    for run in runs.into_iter().rev() {
        let whole = std::mem::take(&mut pages[run[0] as usize]);
        let mut lines: Vec<&str> = whole.lines().collect();
        for &index in run[1..].iter().rev() {
            let plain_text = plain_texts.pop().unwrap_or_default();
            pages[index as usize] = page_breaks::take_last_page(&mut lines, &plain_text);
        }
        pages[run[0] as usize] = lines.join("\n");
    }
    Ok(())
}

/// The lines of these pages without their structure, which is far cheaper than their Markdown.
fn read_plain(bytes: &[u8], indices: &[u32]) -> Result<Vec<String>, ConvertError> {
    if indices.is_empty() {
        return Ok(Vec::new());
    }
    let regions: Vec<_> = indices.iter().map(|&index| (index, vec![WHOLE_PAGE])).collect();
    let pages = pdf_inspector::extract_text_in_regions_mem(bytes, &regions).map_err(explain)?;
    let texts = pages.iter().flat_map(|page| &page.regions).map(|region| {
        let lines = region.text.lines().filter(|line| !line.starts_with("[Image: "));
        escape::plain_text(&lines.collect::<Vec<_>>().join("\n"))
    });
    Ok(texts.collect())
}

fn explain(error: PdfError) -> ConvertError {
    match error {
        PdfError::Encrypted => ConvertError::Encrypted,
        other => ConvertError::damaged(other),
    }
}
