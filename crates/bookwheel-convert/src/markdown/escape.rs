//! Keeps people's text from being read as Markdown.
//!
//! A backslash gets in the way of an exact search, so only what could take effect is escaped.

use super::lines_with_code;

/// Text for use within a line.
pub fn inline(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for (position, character) in text.char_indices() {
        let rest = &text[position + character.len_utf8()..];
        let next = rest.chars().next().unwrap_or(' ');
        let is_active = match character {
            '`' => true,
            '\\' => next.is_ascii_punctuation() || rest.is_empty(),
            '*' => !(previous.is_whitespace() && next.is_whitespace()),
            '_' => !(previous.is_alphanumeric() && next.is_alphanumeric()),
            '~' => previous == '~' || next == '~',
            '[' => matches!(next, '[' | '^'),
            ']' => matches!(next, '(' | '[' | ':'),
            '<' => starts_tag(rest) || matches!(next, '/' | '!' | '?'),
            '&' => starts_entity(rest),
            _ => false,
        };
        if is_active {
            escaped.push('\\');
        }
        escaped.push(character);
        previous = character;
    }
    escaped
}

/// An address in angle brackets is no tag.
fn starts_tag(after_bracket: &str) -> bool {
    let rest = after_bracket.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
    after_bracket.starts_with(|c: char| c.is_ascii_alphabetic())
        && !rest.starts_with([':', '@', '.'])
}

fn starts_entity(after_ampersand: &str) -> bool {
    let rest = after_ampersand.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
    rest.len() < after_ampersand.len() && rest.starts_with(';')
}

/// Undoes a library's escaping of the underscores within a word, which can have no effect.
pub(crate) fn free_identifiers(markdown: &str) -> String {
    let mut freed = String::with_capacity(markdown.len());
    for (line, is_code) in lines_with_code(markdown) {
        let mut pieces = line.split("\\_");
        let first = pieces.next().unwrap_or_default();
        let mut backticks = first.matches('`').count();
        freed.push_str(first);
        for piece in pieces {
            let is_literal = is_code || backticks % 2 == 1;
            let is_in_word =
                freed.ends_with(char::is_alphanumeric) && piece.starts_with(char::is_alphanumeric);
            freed.extend([if is_in_word && !is_literal { "_" } else { "\\_" }, piece]);
            backticks += piece.matches('`').count();
        }
        freed.push('\n');
    }
    freed
}

/// Stops a line of inline Markdown from opening a heading, or from making one of the line above.
pub(crate) fn line_start(line: &str) -> String {
    let text = line.trim();
    let is_underline = ['-', '='].iter().any(|&mark| text.chars().all(|c| c == mark));
    if text.starts_with('#') || (is_underline && !text.is_empty()) {
        format!("\\{text}")
    } else {
        line.trim_end().to_owned()
    }
}

/// Plain text of many lines. Its quotes and lists read the same in Markdown, and are left alone.
pub(crate) fn plain_text(text: &str) -> String {
    text.lines().map(|line| line_start(&inline(line))).collect::<Vec<_>>().join("\n")
}
