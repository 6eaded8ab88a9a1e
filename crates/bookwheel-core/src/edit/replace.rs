//! Replacing a string in a document.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::{Edited, rewrite, splice};
use crate::document::{Markup, Structure, lines};
use crate::error::{listed, refuse};
use crate::read::find_part;
use crate::{DocId, Result, Shelf};

impl Shelf {
    /// `old` must match once, unless `all` is set. With a fragment, only that part is searched.
    /// Line ends match whichever way they are written, and new ones follow the file's.
    pub fn replace(
        &self,
        client: &str,
        reference: &str,
        old: &str,
        new: &str,
        all: bool,
    ) -> Result<Edited> {
        if old.is_empty() {
            refuse!(
                "`old_str` is empty. Give the text to replace, or append to the document instead."
            );
        }
        let target = self.resolve(reference)?;
        let id = &target.id;
        self.edit_one(client, &target, |draft| {
            rewrite(draft, id, |text| {
                let part = match &target.fragment {
                    Some(part) => {
                        find_part(id, text, &Structure::of(text, Markup::of(&id.path)), part)?.range
                    }
                    None => 0..text.len(),
                };
                let mut found = occurrences(&text[part.clone()], old, all);
                found.iter_mut().for_each(|it| *it = it.start + part.start..it.end + part.start);
                check(id, text, old, &found, all)?;
                let usual = lines::usual_end(text);
                let replacements: Vec<_> =
                    found.into_iter().map(|it| narrowed(text, it, new, usual)).collect();
                Ok(splice(
                    text,
                    replacements.iter().map(|(range, new)| (range.clone(), new.as_str())),
                ))
            })
        })
    }
}

/// Without `all`, overlapping matches count too, since they make the edit as ambiguous.
fn occurrences(text: &str, old: &str, all: bool) -> Vec<Range<usize>> {
    let plain = lines::with_ends(text, "\n");
    // Where each CRLF's LF stands in `plain`.
    let shortened: Vec<usize> =
        text.match_indices("\r\n").enumerate().map(|(count, (at, _))| at - count).collect();
    let original = |offset: usize| offset + shortened.partition_point(|at| *at < offset);

    let old = lines::with_ends(old, "\n");
    let forms = [old.clone(), old.nfc().collect(), old.nfd().collect()];
    let Some(old) = forms.iter().find(|form| plain.contains(*form)) else { return Vec::new() };
    let finder = memchr::memmem::Finder::new(old);
    let after = |from: usize| finder.find(&plain.as_bytes()[from..]).map(|at| from + at);
    let starts =
        std::iter::successors(after(0), |last| after(last + if all { old.len() } else { 1 }));
    starts
        .take(if all { usize::MAX } else { 1000 })
        .map(|at| original(at)..original(at + old.len()))
        .collect()
}

fn check(id: &DocId, text: &str, old: &str, found: &[Range<usize>], all: bool) -> Result<()> {
    let text = lines::without_lone_cr(text);
    if found.is_empty() {
        let wanted = old.lines().map(str::trim).max_by_key(|line| line.len()).unwrap_or("");
        // Curly quotes, dashes and odd spaces are the usual difference.
        let letters = |text: &str| text.replace(|it: char| !it.is_alphanumeric(), "");
        let wanted_letters = Some(letters(wanted)).filter(|it| !it.is_empty());
        let likeness = |line: &str| match &wanted_letters {
            _ if line.contains(wanted) => 1.0,
            Some(wanted) if letters(line).contains(wanted) => 0.9,
            _ => strsim::sorensen_dice(line, wanted),
        };
        let candidates = text.lines().zip(1..).take(50_000).filter(|(line, _)| line.len() < 1000);
        let nearest = candidates.map(|(line, number)| (likeness(line), number, line));
        let nearest =
            nearest.max_by(|one, other| one.0.total_cmp(&other.0)).filter(|it| it.0 > 0.5);
        let hint = nearest.map_or(String::new(), |(_, number, line)| {
            format!(" The nearest is line {number}: {line}")
        });
        refuse!(
            "`old_str` is not in {id}. Read the document, and copy the text exactly, spaces too.{hint}"
        );
    }
    if found.len() > 1 && !all {
        let numbers: Vec<_> =
            found.iter().take(30).map(|it| lines::number_at(&text, it.start).to_string()).collect();
        refuse!(
            "`old_str` occurs {} times in {id}, at lines {}. Add the text around it, or set `replace_all`.",
            found.len(),
            listed(&numbers)
        );
    }
    Ok(())
}

/// Leaves out the whole lines that stay the same at either end, so that each keeps its own line
/// end in a file that has several kinds.
fn narrowed(text: &str, mut range: Range<usize>, new: &str, end: &str) -> (Range<usize>, String) {
    let new = lines::with_ends(new, "\n");
    let mut new = new.as_str();
    let same = |line: &str| lines::with_ends(line, "\n");
    for line in text[range.clone()].split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let Some(rest) = new.strip_prefix(&same(line)) else { break };
        (new, range.start) = (rest, range.start + line.len());
    }
    for line in text[range.clone()].split_inclusive('\n').rev() {
        let Some(rest) = new.strip_suffix(&same(line)) else { break };
        (new, range.end) = (rest, range.end - line.len());
    }
    (range, new.replace('\n', end))
}
