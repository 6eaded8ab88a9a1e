//! Mends words that were broken at the end of a line, so that a search finds them.

use std::collections::HashSet;

use crate::markdown::lines_with_code;
use crate::text::SOFT_HYPHEN;

/// After these, a hyphen was left hanging on purpose, as in "pre- and post-war".
const CONJUNCTIONS: [&str; 15] = [
    "and", "or", "nor", "but", "to", "through", "versus", "vs", "und", "oder", "bzw", "bis",
    "sowie", "och", "og",
];

pub(super) fn rejoin(markdown: &str) -> String {
    // A soft hyphen that a page draws is there to be seen.
    let markdown = &markdown.replace(SOFT_HYPHEN, "-");
    // The halves of a broken word are no evidence that either is a word.
    let unbroken = markdown.replace("- ", "");
    let words: HashSet<&str> = unbroken.split(|c: char| !c.is_alphabetic()).collect();
    let mut mended = String::with_capacity(markdown.len());
    for (line, is_code) in lines_with_code(markdown) {
        let mut pieces = line.split("- ");
        mended.push_str(pieces.next().unwrap_or_default());
        for piece in pieces {
            let head = mended.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            let tail = piece.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            let is_broken =
                head.ends_with(char::is_lowercase) && tail.starts_with(char::is_lowercase);
            let joint = if is_code || !is_broken || CONJUNCTIONS.contains(&tail) {
                "- "
            } else if tail.len() > 3 && words.contains(head) && words.contains(tail) {
                "-"
            } else {
                ""
            };
            mended.extend([joint, piece]);
        }
        mended.push('\n');
    }
    mended
}
