//! The change that a call would make, as the user sees it before allowing it.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::Call;
use crate::mention::address;

/// Enough of a deleted document to know it by.
const DELETED_LINES: usize = 20;

/// Every argument in full. Those that Bookwheel's tools use for old and new text become a diff.
pub(super) async fn lines(call: &Call<'_>) -> Vec<(ChangeTag, String)> {
    let text = |name: &str| call.arguments.get(name).and_then(Value::as_str);
    let (diff, in_diff): (_, &[&str]) =
        match (text("old_str").zip(text("new_str")), text("content")) {
            (Some((old, new)), _) => (diff(old, new), &["old_str", "new_str"]),
            (_, Some(new)) if text("mode") == Some("replace") => {
                (diff(&current_text(call).await, new), &["content"])
            }
            (_, Some(new)) => (diff("", new), &["content"]),
            _ if call.tool.item.name == "delete_document" => {
                let mut lines = diff(&current_text(call).await, "");
                let more = lines.drain(DELETED_LINES.min(lines.len())..).count();
                lines.extend(
                    (more > 0).then(|| (ChangeTag::Delete, format!("… and {more} more lines"))),
                );
                (lines, &[])
            }
            _ => (Vec::new(), &[]),
        };
    let others = call.arguments.iter().filter(|(name, _)| !in_diff.contains(&name.as_str()));
    others.map(|(name, value)| (ChangeTag::Equal, format!("{name}: {value}"))).chain(diff).collect()
}

/// Empty if the document cannot be read, which the call itself will then report.
async fn current_text(call: &Call<'_>) -> String {
    let Some(id) = call.arguments.get("doc_id").and_then(Value::as_str) else {
        return String::new();
    };
    let uri = address(id);
    // Nothing is fetched before the user has agreed.
    if !uri.starts_with("doc") {
        return String::new();
    }
    let pieces = call.tool.server.read(&uri).await.unwrap_or_default();
    pieces.iter().map(|piece| piece.as_text()).collect()
}

fn diff(old: &str, new: &str) -> Vec<(ChangeTag, String)> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(3) {
        lines.extend((!lines.is_empty()).then(|| (ChangeTag::Equal, "…".to_owned())));
        let changes = group.iter().flat_map(|operation| diff.iter_changes(operation));
        lines.extend(changes.map(|change| (change.tag(), change.value().to_owned())));
    }
    lines
}
