//! A commit as Markdown: who and why, then the list of files, then each file's diff.

use std::time::Duration;

use bookwheel_convert::markdown::{self, escape, join_blocks};
use bookwheel_convert::text;
use gix::Commit;
use gix::actor::SignatureRef;
use similar::{ChangeTag, TextDiff};

use super::GitError;
use super::changes::{Change, Changes, Version};
use super::clone::{Content, LocalClone, SHORT_HASH_LENGTH};
use crate::document::lines;

/// Once the diffs are this long, further files are only listed.
const MAX_DIFF_BYTES: usize = 8 * 1024 * 1024;
/// After this long on one file, its diff is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_secs(2);

pub(super) fn commit(
    clone: &LocalClone,
    commit: &Commit,
    changes: Option<&Changes>,
) -> Result<String, GitError> {
    let unknown = "The changes are unknown, as this clone is shallow and lacks the parent. \
                   `git fetch --unshallow` gets it.";
    let (files, diffs) = changes.map_or((unknown.into(), Vec::new()), |it| files(clone, it));
    Ok(markdown::commit(&text_of(commit.message_raw()?), &facts(clone, commit)?, &files, &diffs))
}

fn facts(clone: &LocalClone, commit: &Commit) -> Result<String, GitError> {
    let (author, committer) = (commit.author()?, commit.committer()?);
    let mut facts = vec![
        format!("- Commit: {}/{}", clone.source.name, commit.id),
        format!("- Author: {}", person(author)),
    ];
    if let Ok(time) = author.time() {
        facts.push(format!(
            "- Date: {}",
            time.format_or_unix(gix::date::time::format::ISO8601_STRICT)
        ));
    }
    if person(committer) != person(author) {
        facts.push(format!("- Committer: {}", person(committer)));
    }
    let parents: Vec<String> =
        commit.parent_ids().map(|id| id.to_hex_with_len(SHORT_HASH_LENGTH).to_string()).collect();
    facts.push(match parents.as_slice() {
        [] => "- Parent: none; this is a root commit".to_owned(),
        [parent] => format!("- Parent: {parent}"),
        _ => format!("- Merge of: {}; the changes are those from the first", parents.join(", ")),
    });
    Ok(facts.join("\n"))
}

fn person(signature: SignatureRef) -> String {
    escape::inline(&format!("{} <{}>", text_of(signature.name).trim(), text_of(signature.email)))
}

fn text_of(bytes: &[u8]) -> String {
    text::read_as(bytes, None).replace("\r\n", "\n")
}

/// Their list, and each one's diff.
fn files<'a>(clone: &LocalClone, changes: &'a Changes) -> (String, Vec<(&'a str, String)>) {
    let (mut list, mut diffs, mut diff_bytes) = (String::new(), Vec::new(), 0);
    for change in &changes.visible {
        let (mut notes, mut diff) = (describe(change), String::new());
        if diff_bytes > MAX_DIFF_BYTES {
            notes.push("not shown, as the diff is too long".to_owned());
        } else if let Some((summary, hunks)) = compare(clone, change) {
            notes.push(summary);
            diff = hunks;
        }
        list.push_str(&format!("- {}: {}\n", quoted(change.path()), notes.join(", ")));
        if !diff.is_empty() {
            diff_bytes += diff.len();
            diffs.push((change.path(), diff));
        }
    }
    let remark = match changes.left_out {
        0 => String::new(),
        1 => "1 changed file is left out: it is hidden, ignored or outside the folder.".to_owned(),
        count => format!(
            "{count} changed files are left out: they are hidden, ignored or outside the folder."
        ),
    };
    (join_blocks([list, remark]), diffs)
}

fn describe(change: &Change) -> Vec<String> {
    let mut notes = vec![match change {
        Change::Added(_) => "added".to_owned(),
        Change::Deleted(_) => "deleted".to_owned(),
        Change::Changed { old, new } if old.path == new.path => "modified".to_owned(),
        Change::Changed { old, .. } => format!("renamed from {}", quoted(&old.path)),
    }];
    if let Change::Changed { old, new } = change
        && old.mode != new.mode
    {
        notes.push(format!("mode {:o} to {:o}", old.mode, new.mode));
    }
    notes
}

/// A file's name may hold anything, line breaks too.
fn quoted(path: &str) -> String {
    escape::inline(&path.replace(char::is_control, "\u{fffd}"))
}

/// A few words on the change of content and its hunks, unless the content is the same.
fn compare(clone: &LocalClone, change: &Change) -> Option<(String, String)> {
    if matches!(change, Change::Changed { old, new } if old.id == new.id) {
        return None;
    }
    let content = |side: Option<&Version>| match side {
        None => Content::Text(String::new()),
        Some(link) if link.mode.is_commit() => Content::Text(format!("Submodule at {}\n", link.id)),
        Some(file) => clone.content(file.id),
    };
    let reason = match change.sides().map(content) {
        [Content::Text(old), Content::Text(new)] => return Some(compare_text(&old, &new)),
        [Content::Absent, _] | [_, Content::Absent] => "content not in this clone",
        [Content::TooLarge, _] | [_, Content::TooLarge] => "too large to compare",
        [Content::Binary, _] | [_, Content::Binary] => "binary",
    };
    Some((reason.to_owned(), String::new()))
}

fn compare_text(old: &str, new: &str) -> (String, String) {
    if !old.is_empty() && old.lines().eq(new.lines()) {
        return ("only line ends or encoding changed".to_owned(), String::new());
    }
    let [old, new] = [old, new].map(|text| lines::with_ends(text, "\n"));
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&old, &new);
    let count = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count();
    let summary = format!("+{} -{}", count(ChangeTag::Insert), count(ChangeTag::Delete));
    (summary, diff.unified_diff().to_string())
}
