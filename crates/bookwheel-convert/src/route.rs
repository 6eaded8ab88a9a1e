//! Chooses a file's converter. Content counts for more than the name: programs often save RTF or
//! HTML as `.doc`, and HTML or tab-separated text as `.xls`.

use crate::error::catch_panic;
use crate::{ConvertError, Format, compound, delimited, html, mail, notebook, office, pdf, text};

const HTML_OPENINGS: [&str; 3] = ["<html", "<body", "<table"];
const SNIFFED_CHARACTERS: usize = 2048;

/// `depth` counts the messages that the file is attached within.
pub(crate) fn convert(bytes: &[u8], named: Format, depth: usize) -> Result<String, ConvertError> {
    // Caught here, a parser's panic over an attachment spares the rest of the message.
    catch_panic(|| dispatch(bytes, named, depth))
}

fn dispatch(bytes: &[u8], named: Format, depth: usize) -> Result<String, ConvertError> {
    let markdown = match true_format(bytes, named) {
        Format::Markdown | Format::Text => return text::read_lines(bytes),
        _ if bytes.is_empty() => return Err(ConvertError::Empty),
        Format::Image => return Err(ConvertError::NoTextLayer),
        Format::Csv => delimited::convert(bytes),
        Format::Html => html::convert(bytes),
        Format::Notebook => notebook::convert(bytes),
        Format::Mail => mail::convert(bytes, depth),
        Format::Pdf => pdf::convert(bytes),
        Format::Rtf | Format::Epub | Format::Word | Format::Slides | Format::Workbook => {
            office::convert(bytes)
        }
    }?;
    let markdown = text::without_controls(markdown.trim_start_matches('\n').trim_end());
    if markdown.is_empty() { Err(ConvertError::Empty) } else { Ok(markdown + "\n") }
}

/// The format that a file's first bytes declare.
pub(crate) fn by_signature(bytes: &[u8]) -> Option<Format> {
    if bytes.starts_with(b"%PDF-") {
        return Some(Format::Pdf);
    }
    // Text that merely mentions a PDF's signature is no PDF.
    office::identify(bytes).filter(|&format| format != Format::Pdf)
}

fn true_format(bytes: &[u8], named: Format) -> Format {
    if !named.is_converted() {
        return named;
    }
    let is_container = bytes.starts_with(b"PK") || compound::is_compound(bytes);
    match named {
        // Telling one container from another is left to the converter, which opens it anyway.
        Format::Word | Format::Slides | Format::Workbook | Format::Epub if is_container => named,
        Format::Word | Format::Workbook | Format::Rtf => {
            by_signature(bytes).or_else(|| as_exported_text(bytes, named)).unwrap_or(named)
        }
        _ => by_signature(bytes).unwrap_or(named),
    }
}

fn as_exported_text(bytes: &[u8], named: Format) -> Option<Format> {
    let text = text::read(bytes)?;
    let top = text.chars().take(SNIFFED_CHARACTERS).collect::<String>().to_ascii_lowercase();
    let top = top.trim_start();
    if top.starts_with('<') {
        let is_spreadsheet_xml = top.contains("<workbook");
        let is_html = HTML_OPENINGS.iter().any(|opening| top.contains(opening));
        (is_html && !is_spreadsheet_xml).then_some(Format::Html)
    } else if top.contains("mime-version:") {
        Some(Format::Mail)
    } else {
        (named == Format::Workbook && delimited::find_separator(&text).is_some())
            .then_some(Format::Csv)
    }
}
