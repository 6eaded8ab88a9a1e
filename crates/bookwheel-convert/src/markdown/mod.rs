//! Writing Markdown: what every format's converter shares.

pub mod escape;
pub(crate) mod table;

/// The line that begins a page or slide.
pub(crate) fn page_marker(number: usize) -> String {
    format!("<!-- page {number} -->")
}

/// Joins blocks with blank lines, leaving out the empty ones.
pub fn join_blocks<Block: AsRef<str>>(blocks: impl IntoIterator<Item = Block>) -> String {
    let mut joined = String::new();
    for block in blocks {
        let block = block.as_ref().trim_start_matches('\n').trim_end();
        if !block.is_empty() && !joined.is_empty() {
            joined.push_str("\n\n");
        }
        joined.push_str(block);
    }
    joined
}

/// A heading whose title is plain text.
pub fn heading(level: usize, title: &str) -> String {
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    let title = escape::inline(&title);
    // Marks at its end would be taken to close the heading.
    let (words, marks) = title.split_at(title.trim_end_matches('#').len());
    let guard = if !marks.is_empty() && words.ends_with(' ') { "\\" } else { "" };
    format!("{} {words}{guard}{marks}", "#".repeat(level))
}

/// A fenced block that nothing in `code` can close. Blank code gives no block.
pub fn code_block(language: &str, code: &str) -> String {
    if code.trim().is_empty() {
        return String::new();
    }
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_start_matches('\n').trim_end())
}

/// A git commit, wherever it was read. `facts` and `files` are Markdown, and `diffs` has each
/// file's path and hunks.
pub fn commit(message: &str, facts: &str, files: &str, diffs: &[(&str, String)]) -> String {
    let (subject, body) = message.trim().split_once('\n').unwrap_or((message.trim(), ""));
    let opening = [
        heading(1, if subject.is_empty() { "No message" } else { subject }),
        facts.to_owned(),
        code_block("text", body),
        heading(2, "Files"),
        if files.is_empty() { "No file changed." } else { files }.to_owned(),
        if diffs.is_empty() { String::new() } else { heading(2, "Diff") },
    ];
    let diffs =
        diffs.iter().flat_map(|(path, hunks)| [heading(3, path), code_block("diff", hunks)]);
    join_blocks(opening.into_iter().chain(diffs)) + "\n"
}

/// Each line, and whether it belongs to a fenced code block.
pub(crate) fn lines_with_code(markdown: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut open = None;
    markdown.lines().map(move |line| {
        let was_code = open.is_some();
        open = fence_after(open, line);
        (line, was_code || open.is_some())
    })
}

/// Ends a code block that is left open, and would take in whatever follows.
pub(crate) fn closed(markdown: &str) -> String {
    match markdown.lines().fold(None, fence_after) {
        Some(fence) => format!("{}\n{fence}", markdown.trim_end()),
        None => markdown.to_owned(),
    }
}

/// The fence that is open after `line`, given the one before it.
fn fence_after<'a>(open: Option<&'a str>, line: &'a str) -> Option<&'a str> {
    let text = line.trim();
    let fence = ['`', '~']
        .into_iter()
        .map(|mark| &text[..text.len() - text.trim_start_matches(mark).len()])
        .find(|run| run.len() >= 3);
    match (open, fence) {
        (None, Some(fence)) if !text[fence.len()..].contains('`') => Some(fence),
        (Some(open), Some(fence)) if fence == text && fence.starts_with(open) => None,
        _ => open,
    }
}

/// Makes a whole document fit under a level-two heading of another, whose pages it does not share.
pub(crate) fn nest(markdown: &str) -> String {
    let mut nested = String::new();
    for (line, is_code) in lines_with_code(&closed(markdown)) {
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        if !is_code && line.starts_with("<!-- page ") {
            nested.truncate(nested.trim_end().len());
        } else if !is_code && level > 0 && title.starts_with(' ') {
            nested.push_str(&"#".repeat((level + 2).min(6)));
            nested.push_str(title);
        } else {
            nested.push_str(line);
        }
        nested.push('\n');
    }
    nested
}
