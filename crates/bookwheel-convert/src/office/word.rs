//! Word files, with the text that lies beside the body and that `anydoc` does not read.

use std::collections::HashSet;

use super::package::Package;
use super::xml::paragraphs;
use super::{Kind, marks, read};
use crate::ConvertError;
use crate::compound::{self, Compound, set_u32, u32_at};
use crate::markdown::{escape, heading, join_blocks};

/// In [MS-DOC], the fields that give the length of each run of text, in the order of the runs.
const BODY_LENGTH: usize = 0x4C;
const HEADERS_LENGTH: usize = 0x54;
const COMMENTS_LENGTH: usize = 0x5C;
const TEXT_BOXES_LENGTH: usize = 0x64;
/// The sizes of the tables of references to footnotes and endnotes.
const NOTE_TABLE_SIZES: [usize; 2] = [0xAE, 0x20E];
/// As in `12 / 140`.
const MAX_PAGE_DIGITS: usize = 5;

/// Markdown for each kind of text outside the body.
#[derive(Default)]
struct Asides {
    text_boxes: String,
    headers: String,
    comments: String,
}

pub(super) fn convert(bytes: &[u8], kind: Kind) -> Result<String, ConvertError> {
    let body = read(marks::word_spelled_out(bytes).as_deref().unwrap_or(bytes), kind)?;
    let asides = if kind == Kind::Doc { binary_asides(bytes) } else { package_asides(bytes) };
    let Asides { text_boxes, headers, comments } = asides.unwrap_or_default();
    let headers = if says_more_than_a_page_number(&headers) { headers } else { String::new() };
    let sections = [("Headers and footers", headers), ("Comments", comments)];
    let sections = sections.into_iter().filter(|(_, text)| text.contains(char::is_alphanumeric));
    let sections = sections.flat_map(|(title, text)| [heading(2, title), text]);
    Ok(join_blocks([body, text_boxes].into_iter().chain(sections)))
}

fn package_asides(bytes: &[u8]) -> Option<Asides> {
    let mut package = Package::open(bytes)?;
    let mut read_parts = |prefixes: &[&str]| -> Vec<String> {
        let parts = package.read_all(prefixes);
        parts
            .iter()
            .flat_map(|xml| paragraphs(xml))
            .map(|it| escape::plain_text(it.trim()))
            .collect()
    };
    // Each section has its own copy of a header.
    let (mut headers, mut seen) = (read_parts(&["word/header", "word/footer"]), HashSet::new());
    headers.retain(|it| says_more_than_a_page_number(it) && seen.insert(it.clone()));
    let comments = join_blocks(read_parts(&["word/comments.xml"]));
    Some(Asides { headers: join_blocks(headers), comments, ..Asides::default() })
}

fn says_more_than_a_page_number(text: &str) -> bool {
    text.contains(char::is_alphabetic) || text.matches(char::is_numeric).count() > MAX_PAGE_DIGITS
}

fn binary_asides(bytes: &[u8]) -> Option<Asides> {
    let file = Compound::open(bytes).ok()?;
    let [text_boxes, headers, comments] = [TEXT_BOXES_LENGTH, HEADERS_LENGTH, COMMENTS_LENGTH]
        .map(|length_field| read_run(&file, length_field).unwrap_or_default());
    Some(Asides { text_boxes, headers, comments })
}

/// A binary file stores its runs one after another, so a run is what `anydoc` adds when told that
/// the body goes on through it.
fn read_run(file: &Compound, length_field: usize) -> Option<String> {
    let mut main = file.read("WordDocument")?;
    let length = u32_at(&main, length_field).filter(|&length| length > 0)?;
    let mut earlier_fields = (BODY_LENGTH..length_field).step_by(size_of::<u32>());
    let start = earlier_fields.try_fold(0, |sum, field| u32_at(&main, field)?.checked_add(sum))?;
    for field in NOTE_TABLE_SIZES {
        set_u32(&mut main, field, 0)?;
    }
    let [table_0, table_1] = ["0Table", "1Table"].map(|name| file.read(name).unwrap_or_default());
    let mut read_up_to = |end| {
        set_u32(&mut main, BODY_LENGTH, end)?;
        let streams = [("WordDocument", &main[..]), ("0Table", &table_0), ("1Table", &table_1)];
        read(&compound::pack(&streams)?, Kind::Doc).ok()
    };
    let (without, with) = (read_up_to(start)?, read_up_to(start.checked_add(length)?)?);
    let shared_lines = without.lines().zip(with.lines()).take_while(|(a, b)| a == b).count();
    Some(with.lines().skip(shared_lines).collect::<Vec<_>>().join("\n"))
}
