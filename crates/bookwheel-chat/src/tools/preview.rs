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
                let old = current_text(call).await;
                // A section keeps its heading, unless the new text brings one.
                let keeps_heading = text("doc_id").is_some_and(|id| id.contains('#'))
                    && old.starts_with('#')
                    && !new.trim_start().starts_with('#');
                let body =
                    old.split_once('\n').filter(|_| keeps_heading).map(|it| it.1.trim_start());
                (diff(body.unwrap_or(&old), new), &["content"])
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
    // A change of line ends alone shows in no line.
    let in_diff = if diff.is_empty() { &[] } else { in_diff };
    let others = call.arguments.iter().filter(|(name, _)| !in_diff.contains(&name.as_str()));
    others.map(|(name, value)| (ChangeTag::Equal, format!("{name}: {value}"))).chain(diff).collect()
}

async fn current_text(call: &Call<'_>) -> String {
    let id = call.arguments.get("doc_id").and_then(Value::as_str);
    // Nothing is fetched before the user has agreed.
    let pieces = match id.map(address).filter(|uri| uri.starts_with("doc")) {
        Some(uri) => call.tool.server.read(&uri).await.ok(),
        None => None,
    };
    let text = pieces.map(|pieces| pieces.iter().map(|piece| piece.as_text()).collect());
    text.unwrap_or("(whatever it holds now, which could not be read)".into())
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
