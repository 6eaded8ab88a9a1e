//! CSV and TSV, whatever the separator.

use std::collections::BTreeMap;

use crate::markdown::{escape, table};
use crate::{ConvertError, text};

/// In order of preference: the later ones are the likelier to be part of a value.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SAMPLE_ROWS: usize = 100;

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    let text = text::read_lines(bytes)?;
    let (separator, text) = declared_separator(&text)
        .unwrap_or_else(|| (find_separator(&text).unwrap_or(b','), text.as_str()));
    let text = with_regular_quotes(text, separator);
    let rows = records(&text, separator)
        .map(|record| record.iter().map(|value| table::cell(&escape::inline(value))).collect());
    Ok(table::write(rows.collect()))
}

/// The separator that splits the most rows into the same number of columns.
pub(crate) fn find_separator(text: &str) -> Option<u8> {
    let agreement = |separator| {
        let mut rows_by_width = BTreeMap::<usize, usize>::new();
        for record in records(text, separator).take(SAMPLE_ROWS).filter(|record| record.len() > 1) {
            *rows_by_width.entry(record.len()).or_default() += 1;
        }
        rows_by_width.into_values().max().map(|rows| (rows, separator))
    };
    let best = SEPARATORS.into_iter().rev().filter_map(agreement).max_by_key(|&(rows, _)| rows);
    // A list of single values is not split because a few of them hold a semicolon.
    let row_count = text.lines().filter(|line| !line.trim().is_empty()).take(3).count();
    best.filter(|&(rows, _)| rows > 1 || row_count < 3).map(|(_, separator)| separator)
}

/// Excel's convention of a first line such as `sep=;`.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (first_line, rest) = text.split_once('\n')?;
    match first_line.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator] => Some((*separator, rest)),
        _ => None,
    }
}

/// Writes each value's quotes as the reader expects them. The space in `a, "b, c"` would keep them
/// from counting, and those of `"Best" deal` or of a value that is never closed are text.
fn with_regular_quotes(text: &str, separator: u8) -> String {
    let ends = [char::from(separator), '\n'];
    let (mut regular, mut rest) = (String::with_capacity(text.len()), text);
    while !rest.is_empty() {
        let unpadded = rest.trim_start_matches(' ');
        let closed = quoted_length(unpadded);
        let quoted = closed.filter(|length| {
            let after = unpadded[*length..].trim_start_matches(' ');
            after.is_empty() || after.starts_with(ends)
        });
        let (value, after) = match quoted {
            Some(length) => (&unpadded[..length], unpadded[length..].trim_start_matches(' ')),
            None => {
                // In `"Smith, John" Jr` the quotes still guard the comma.
                let guarded = closed
                    .filter(|length| rest.starts_with('"') && !rest[..*length].contains('\n'));
                let from = guarded.unwrap_or(0);
                rest.split_at(rest[from..].find(ends).map_or(rest.len(), |at| from + at))
            }
        };
        match quoted {
            None if value.starts_with('"') => {
                regular.extend(["\"", &value.replace('"', "\"\""), "\""])
            }
            _ => regular.push_str(value),
        }
        let (end, after) = after.split_at(after.len().min(1));
        regular.push_str(end);
        rest = after;
    }
    regular
}

/// Of the quoted text at the start, in which a doubled quote stands for one.
fn quoted_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix('"')?;
    loop {
        rest = rest.split_once('"')?.1;
        match rest.strip_prefix('"') {
            Some(more) => rest = more,
            None => return Some(text.len() - rest.len()),
        }
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut options = csv::ReaderBuilder::new();
    options.delimiter(separator).has_headers(false).flexible(true);
    // Valid UTF-8 in memory, in rows of any length, leaves the reader nothing to fail on.
    options.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}
