//! The library takes lines that differ only in their digits for a running header, and so drops the
//! number of each invoice in a batch but the first.

use std::collections::{HashMap, HashSet};

/// How many lines at each end of a page may be a header or a footer.
const EDGE_LINES: usize = 4;
/// Printed pages are counted from a cover or a preface, so a number this near is the page's.
const NEAR_PAGE_NUMBER: u64 = 100;

/// Puts back each such line that holds a number which no other page has there. `plain` has the bare
/// text of each page.
pub(super) fn restore(pages: &mut [String], plain: &[String]) {
    let edges: Vec<_> = plain.iter().map(|text| edge_lines(text)).collect();
    let (mut shapes, mut uses) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for lines in &edges {
        lines.iter().for_each(|line| *shapes.entry(shape(line)).or_default() += 1);
        let own: HashSet<_> = lines.iter().flat_map(|line| numbers(line)).collect();
        own.into_iter().for_each(|number| *uses.entry(number).or_default() += 1);
    }
    for ((page, lines), page_number) in pages.iter_mut().zip(&edges).zip(1..) {
        for line in lines.iter().rev().filter(|line| shapes[&shape(line)] > 1) {
            let is_lost = |digits: &str| {
                let is_count = digits
                    .parse::<u64>()
                    .is_ok_and(|it| it.abs_diff(page_number) < NEAR_PAGE_NUMBER);
                let is_count = is_count && !digits.starts_with('0');
                uses[digits] == 1 && !is_count && !page.contains(digits)
            };
            if numbers(line).any(is_lost) {
                *page = format!("{line}\n\n{}", page.trim_start());
            }
        }
    }
}

fn edge_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    if lines.len() > 2 * EDGE_LINES {
        lines.drain(EDGE_LINES..lines.len() - EDGE_LINES);
    }
    lines
}

fn shape(line: &str) -> String {
    line.replace(|it: char| it.is_ascii_digit(), "")
}

fn numbers(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it: char| !it.is_ascii_digit()).filter(|digits| !digits.is_empty())
}
