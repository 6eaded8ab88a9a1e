//! Each page's Markdown, from `pdf-inspector`.

use pdf_inspector::{
    DetectionConfig, MarkdownOptions, MarkdownProfile, OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError,
    PdfOptions, PdfProcessResult, ScanStrategy,
};

use super::garble;
use crate::ConvertError;
use crate::markdown::{escape, table};

/// A region that covers any page, in points.
const WHOLE_PAGE: [f32; 4] = [-20_000.0, -20_000.0, 20_000.0, 20_000.0];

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
            // A page's own words must not pass for a page marker.
            Self::Text(table::rewrite_all(markdown).replace("<!--", "\\<!--"))
        } else {
            Self::NoText
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Page>, ConvertError> {
    let result = pdf_inspector::process_pdf_mem_with_options(bytes, options()).map_err(explain)?;
    if result.page_count == 0 {
        return Err(ConvertError::damaged("it has no pages"));
    }
    let Some(markdown) = &result.markdown else { return read_plain(bytes, result.page_count) };
    let mut pages = split(markdown, result.page_count as usize);
    move_tables_to_their_pages(bytes, &mut pages)?;
    let numbered = (1..).zip(&pages);
    Ok(numbered.map(|(number, page)| Page::new(page, is_suspect(&result, number))).collect())
}

fn options() -> PdfOptions {
    // From a sample of pages, the library would write off a deck of captioned pictures as a scan.
    let strategy = ScanStrategy::Pages(Vec::new());
    let detection =
        DetectionConfig { strategy, text_page_ratio_threshold: 0.0, ..Default::default() };
    PdfOptions::new().detection(detection).markdown(MarkdownOptions {
        profile: MarkdownProfile::Compact,
        include_page_numbers: true,
        detect_underline: false,
        format_urls: false,
        ..Default::default()
    })
}

fn is_suspect(result: &PdfProcessResult, number: u32) -> bool {
    let mut flagged = result.ocr_reasons_by_page.iter().filter(|flags| flags.page == number);
    flagged.any(|flags| flags.reasons.iter().any(|why| why == OCR_REASON_SUSPECTED_GARBLED_TEXT))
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

/// A page that holds only a table gets no marker, so its rows land on the page before. Such runs
/// of pages are read again one by one, which loses the file's tags but keeps every row in place.
fn move_tables_to_their_pages(bytes: &[u8], pages: &mut [String]) -> Result<(), ConvertError> {
    let indices: Vec<u32> = (0..pages.len() as u32).collect();
    let text = |index: u32| pages[index as usize].trim();
    let runs = indices.chunk_by(|_, &next| text(next).is_empty());
    let runs: Vec<&[u32]> =
        runs.filter(|run| run.len() > 1 && text(run[0]).ends_with('|')).collect();
    if runs.is_empty() {
        return Ok(());
    }
    let alone = pdf_inspector::extract_pages_markdown_mem(bytes, Some(&runs.concat()));
    let mut alone = alone.map_err(explain)?.pages.into_iter();
    for run in runs {
        let reread: Vec<_> = alone.by_ref().take(run.len()).collect();
        // Otherwise the pages after the first are only blank, and it is right as it stands.
        if reread.iter().skip(1).any(|page| !page.markdown.is_empty()) {
            for page in reread.into_iter().filter(|page| !page.markdown.is_empty()) {
                pages[page.page as usize] = page.markdown;
            }
        }
    }
    Ok(())
}

/// Lines without structure, for a file that the library withholds whole. One odd font on each
/// page, such as a logo's, is enough for that.
fn read_plain(bytes: &[u8], page_count: u32) -> Result<Vec<Page>, ConvertError> {
    let regions: Vec<_> = (0..page_count).map(|index| (index, vec![WHOLE_PAGE])).collect();
    let pages = pdf_inspector::extract_text_in_regions_mem(bytes, &regions).map_err(explain)?;
    let pages = pages.iter().flat_map(|page| &page.regions).map(|region| {
        let lines = region.text.lines().filter(|line| !line.starts_with("[Image: "));
        Page::new(&escape::plain_text(&lines.collect::<Vec<_>>().join("\n")), true)
    });
    Ok(pages.collect())
}

fn explain(error: PdfError) -> ConvertError {
    match error {
        PdfError::Encrypted => ConvertError::Encrypted,
        other => ConvertError::damaged(other),
    }
}
