//! Other ways to write the same thing, which differ only in where the words break: `1299` and
//! `1,299`, `LH1234` and `LH 1234`, `email` and `e-mail`.

use crate::index::words::fold;

/// People write these with a hyphen or without.
const PREFIXES: [&str; 9] = ["x", "co", "wi", "pre", "non", "sub", "anti", "semi", "multi"];
/// These too, but the index cannot tell `re-tire` from `we're tired`, nor `e-quality` from `i.e.
/// quality`. So they are joined, and only the known words are taken apart.
const AMBIGUOUS_PREFIXES: [&str; 3] = ["e", "re", "de"];
const AFTER_E: [&str; 5] = ["mail", "book", "commerce", "bike", "learning"];
/// A hash has many places where letters meet digits, and is never written apart.
const MOST_BREAKS: usize = 2;
const PHONE_GROUPS: [&[usize]; 7] =
    [&[3, 3, 4], &[4, 3, 3], &[2, 2, 2, 2, 2], &[3, 4, 4], &[4, 3, 4], &[5, 6], &[4, 7]];
const SHORTEST_IBAN: usize = 15;
const SHORTEST_AFTER_PREFIX: usize = 2;

/// The rows of words that one word may be written as.
pub(super) fn apart(word: &str) -> Vec<Vec<String>> {
    let word = &fold(word);
    let is_digit = |it: char| it.is_ascii_digit();
    let row = |pieces: &[&str]| pieces.iter().map(|piece| (*piece).to_owned()).collect();
    if !word.is_ascii() {
        return Vec::new();
    }
    match word.find(is_digit) {
        Some(0) if word.chars().all(is_digit) && word.len() > 3 => {
            let thousands = word.as_bytes().rchunks(3).rev();
            let phones = PHONE_GROUPS.iter().filter(|it| it.iter().sum::<usize>() == word.len());
            let mut ways: Vec<_> =
                phones.map(|sizes| in_groups(word, sizes.iter().copied())).collect();
            ways.push(thousands.map(|it| String::from_utf8_lossy(it).into()).collect());
            ways
        }
        // An IBAN.
        Some(2) if word.len() >= SHORTEST_IBAN => vec![in_groups(word, std::iter::repeat(4))],
        Some(_) => {
            let changes = |at: &usize| {
                word[at - 1..].starts_with(is_digit) != word[*at..].starts_with(is_digit)
            };
            let breaks = (1..word.len()).filter(changes).take(MOST_BREAKS);
            breaks.map(|at| row(&[&word[..at], &word[at..]])).collect()
        }
        None if let Some(rest) = word.strip_prefix('e') => {
            Vec::from_iter(AFTER_E.iter().any(|it| rest.starts_with(it)).then(|| row(&["e", rest])))
        }
        None => {
            let rest =
                |prefix| word.strip_prefix(prefix).filter(|it| it.len() >= SHORTEST_AFTER_PREFIX);
            PREFIXES.into_iter().filter_map(|prefix| Some(row(&[prefix, rest(prefix)?]))).collect()
        }
    }
}

fn in_groups(mut word: &str, sizes: impl Iterator<Item = usize>) -> Vec<String> {
    let groups = sizes.map(|size| {
        let (group, rest) = word.split_at(size.min(word.len()));
        word = rest;
        group.to_owned()
    });
    groups.take_while(|group| !group.is_empty()).collect()
}

/// Whether two words that follow each other may be written as one.
pub(super) fn may_join(first: &str, second: &str) -> bool {
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    match (is_number(first), is_number(second)) {
        (true, true) => first.len() <= 3 && second.len() == 3,
        (false, true) => first.is_ascii(),
        (true, false) => false,
        (false, false) => PREFIXES
            .iter()
            .chain(&AMBIGUOUS_PREFIXES)
            .any(|prefix| prefix.eq_ignore_ascii_case(first)),
    }
}
