//! Finds where pages begin within Markdown that runs on over several.

use std::collections::HashMap;

/// How many more misses than matches show that a page's start has been passed.
const PATIENCE: isize = 500;

/// Cuts from the end of `lines` those that belong to the page whose plain text is given. Rows that
/// are cut from a table take a copy of its header along.
pub(super) fn take_last_page(lines: &mut Vec<&str>, plain_text: &str) -> String {
    let mut start = find_start(lines, plain_text);
    let is_row = |line: &&&str| line.starts_with('|');
    let mut header: &[&str] = &[];
    if lines.get(start).filter(is_row).is_some() {
        let table_start = start - lines[..start].iter().rev().take_while(is_row).count();
        match start - table_start {
            0..=2 => start = table_start,
            _ => header = &lines[table_start..table_start + 2],
        }
    }
    let page = [header, &lines[start..]].concat().join("\n");
    lines.truncate(start);
    page
}

/// The start of the ending that best uses up the page's words.
fn find_start(lines: &[&str], plain_text: &str) -> usize {
    let mut unused = HashMap::<&str, usize>::new();
    for word in words(plain_text) {
        *unused.entry(word).or_default() += 1;
    }
    let (mut score, mut best_score, mut best_start) = (0, 0, lines.len());
    for (start, line) in lines.iter().enumerate().rev() {
        for word in words(line) {
            match unused.get_mut(word).filter(|count| **count > 0) {
                Some(count) => (*count, score) = (*count - 1, score + 1),
                None => score -= 1,
            }
        }
        if score > best_score {
            (best_score, best_start) = (score, start);
        } else if best_score - score > PATIENCE {
            break;
        }
    }
    best_start
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
