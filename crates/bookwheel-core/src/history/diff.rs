//! Differences between two contents, and merging two edits of one.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use bookwheel_convert::text::{decode, read};
use foldhash::HashSet;
use similar::{ChangeTag, DiffTag, DiffableStr, TextDiff};

use crate::document::lines;

/// Past this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(300);
const EXCERPT_BYTES: usize = 100;

fn text(bytes: Option<&[u8]>) -> Option<Cow<'_, str>> {
    read(bytes.unwrap_or(&[]))
}

/// A unified diff without file names. `None` is no file.
pub(crate) fn unified(before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let (Some(before), Some(after)) = (text(before), text(after)) else {
        return "The content is not text.\n".into();
    };
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&*before, &*after);
    let unified = diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
    lines::with_ends(&unified, "\n")
}

/// One line: how many lines came and went, and the first of them.
pub(crate) fn summary(before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let (old, new) = match (before, after) {
        (Some(_), Some(_)) => (text(before), text(after)),
        (_, Some(bytes)) => return format!("{} bytes", bytes.len()),
        (_, None) => return "deleted".into(),
    };
    let (Some(old), Some(new)) = (old, new) else { return "replaced".into() };
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&*old, &*new);
    let lines = |tag| {
        let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        changed.flat_map(|op| diff.iter_changes(op)).filter(move |line| line.tag() == tag)
    };
    let mut shown =
        lines(ChangeTag::Insert).chain(lines(ChangeTag::Delete)).map(|it| it.value().trim());
    let first = shown.find(|line| !line.is_empty()).unwrap_or("");
    let (added, removed) = (lines(ChangeTag::Insert).count(), lines(ChangeTag::Delete).count());
    format!("+{added} -{removed} lines: {}", &first[..first.floor_char_boundary(EXCERPT_BYTES)])
}

/// Both edits of `base` together, unless they change the same line. The library's merge also refuses
/// lines that are next to each other, as two items of a list are.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let (base, ours, theirs) = (decode(base)?, decode(ours)?, decode(theirs)?);
    let [old, our_lines, their_lines] = [&base, &ours, &theirs].map(|it| it.text.tokenize_lines());
    let mut edits = Vec::new();
    for new in [&their_lines, &our_lines] {
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, new);
        let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        edits.extend(changed.map(|op| (op.old_range(), &new[op.new_range()])));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    edits.dedup();
    let clash = |[one, next]: &[(Range<usize>, &[&str]); 2]| {
        let lines = |edit: &(Range<usize>, &[&str])| -> HashSet<String> {
            old[edit.0.clone()].iter().chain(edit.1).map(|line| line.trim().to_owned()).collect()
        };
        // Where neighbours have a line in common, either diff might have put it elsewhere.
        let is_shared = || lines(one).intersection(&lines(next)).any(|line| !line.is_empty());
        one.0.end > next.0.start || one.0 == next.0 || (one.0.end == next.0.start && is_shared())
    };
    if edits.array_windows().any(clash) {
        return None;
    }
    let (mut lines, mut copied) = (Vec::<&str>::new(), 0);
    for (range, new) in edits {
        lines.extend(old[copied..range.start].iter().chain(new));
        copied = range.end;
    }
    lines.extend(&old[copied..]);
    let (mut merged, end) = (String::new(), lines::usual_end(&ours.text));
    for line in lines {
        let is_open = !merged.is_empty() && !merged.ends_with(['\n', '\r']);
        merged.extend([if is_open { end } else { "" }, line]);
    }
    ours.encoding.encode(&merged).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn edits_merge_unless_they_share_a_line() {
        let merge = |base: &str, ours: &str, theirs: &str| {
            let merged = super::merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
            merged.map(|it| String::from_utf8(it).unwrap())
        };
        assert_eq!(merge("a\nb\n", "a\nB\n", "A\nb\n").unwrap(), "A\nB\n");
        assert_eq!(merge("a\nb\n", "a\nb\nc\n", "a").unwrap(), "a\nc\n");
        assert_eq!(merge("a\nb\n", "a\n", "a\n").unwrap(), "a\n");
        assert_eq!(merge("a\nb\n", "a\nB\n", "a\n"), None);
        assert_eq!(merge("a\nb\n", "a\nmine\nb\n", ""), None);
        assert_eq!(merge("a\n", "a\nb\nc\n", "a\nb\n"), None);
        assert_eq!(merge("x\nok\nok\ny\n", "X\nok\ny\n", "x\nok\ny\n"), None);
    }
}
