//! Lines, whichever way they end.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

/// Turns each CR that ends a line by itself into LF, which leaves every offset as it was.
/// The functions below take text in this form.
pub(crate) fn without_lone_cr(text: &str) -> Cow<'_, str> {
    let mut unified = Cow::Borrowed(text);
    for at in memchr_iter(b'\r', text.as_bytes()) {
        if text.as_bytes().get(at + 1) != Some(&b'\n') {
            unified.to_mut().replace_range(at..=at, "\n");
        }
    }
    unified
}

/// The number of line ends in `text`.
pub(crate) fn count(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub(crate) fn number_at(text: &str, offset: usize) -> usize {
    memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

pub(crate) fn start(text: &str, offset: usize) -> usize {
    memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// Where the line after the one that holds `offset` starts.
pub(crate) fn next(text: &str, offset: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// Each line of a range that starts with one, with its offset and its end.
pub(crate) fn within(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    text[range.clone()]
        .split_inclusive('\n')
        .scan(range.start, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

/// The header and rule of the table whose rows go on at `offset`, the start of a line.
pub(crate) fn table_header(text: &str, offset: usize) -> Option<&str> {
    let is_row = |at: usize| text[at..].starts_with('|');
    let mut top = offset;
    while top > 0 && is_row(start(text, top - 1)) {
        top = start(text, top - 1);
    }
    let rule_start = next(text, top);
    let rule = &text[rule_start..next(text, rule_start)];
    let is_rule = rule.contains('-') && rule.chars().all(|it| "|-: \r\n".contains(it));
    let end = rule_start + rule.len();
    (is_rule && end <= offset).then(|| &text[top..end])
}

/// The line end that most lines of a text have. Takes the text as it is.
pub(crate) fn usual_end(text: &str) -> &'static str {
    let crlf = text.matches("\r\n").count();
    let lf = count(text) - crlf;
    let cr = memchr_iter(b'\r', text.as_bytes()).count() - crlf;
    match lf.max(crlf).max(cr) {
        most if most == lf => "\n",
        most if most == crlf => "\r\n",
        _ => "\r",
    }
}

/// The text with each of its lines ending in `end`. Takes the text as it is.
pub(crate) fn with_ends(text: &str, end: &str) -> String {
    text.replace("\r\n", "\n").replace(['\r', '\n'], end)
}
