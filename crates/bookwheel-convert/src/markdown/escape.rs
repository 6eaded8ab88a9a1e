//! Keeps people's text from being read as Markdown.
//!
//! A backslash gets in the way of an exact search, so only what could take effect is escaped.

/// Text for use within a line.
pub(crate) fn inline(text: &str) -> String {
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
            '<' => next.is_ascii_alphabetic() || matches!(next, '/' | '!' | '?'),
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

fn starts_entity(after_ampersand: &str) -> bool {
    let rest = after_ampersand.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
    rest.len() < after_ampersand.len() && rest.starts_with(';')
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
