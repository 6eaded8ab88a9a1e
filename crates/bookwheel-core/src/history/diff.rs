//! Differences between two contents, and merging two edits of one.

use std::borrow::Cow;
use std::time::Duration;

use bookwheel_convert::text::{decode, read};
use similar::{ChangeTag, TextDiff, TextMerge};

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
    crate::document::lines::with_ends(&unified, "\n")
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
        let changed = diff.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        changed.flat_map(|op| diff.iter_changes(op)).filter(move |line| line.tag() == tag)
    };
    let mut shown =
        lines(ChangeTag::Insert).chain(lines(ChangeTag::Delete)).map(|it| it.value().trim());
    let first = shown.find(|line| !line.is_empty()).unwrap_or("");
    let (added, removed) = (lines(ChangeTag::Insert).count(), lines(ChangeTag::Delete).count());
    format!("+{added} -{removed} lines: {}", &first[..first.floor_char_boundary(EXCERPT_BYTES)])
}

/// Both edits of `base` together, unless they touch the same lines.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let ours = decode(ours)?;
    let (base, theirs) = (decode(base)?.text, decode(theirs)?.text);
    let merge = TextMerge::from_lines(&*base, &*ours.text, &*theirs);
    if merge.is_conflicted() {
        return None;
    }
    ours.encoding.encode(&merge.to_string()).ok()
}
