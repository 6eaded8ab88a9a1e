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

/// The text that [`inline`] was given.
pub fn undo(escaped: &str) -> String {
    let mut characters = escaped.chars().peekable();
    let next = || match characters.next()? {
        '\\' => characters.next_if(char::is_ascii_punctuation).or(Some('\\')),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

/// Undoes a library's escapes that can have no effect: of `$`, of the underscores within a word,
/// and of an `&` that starts no entity.
pub(crate) fn drop_needless(markdown: &str) -> String {
    let mut freed = String::with_capacity(markdown.len());
    for (line, is_code) in lines_with_code(markdown) {
        let (mut rest, mut is_in_span) = (line, false);
        while let Some(at) = rest.find(['\\', '`']).filter(|_| !is_code) {
            freed.push_str(&rest[..at]);
            let (mark, after) = rest[at..].split_at(1);
            is_in_span ^= mark == "`";
            let escapes = mark == "\\"
                && !is_in_span
                && after.starts_with(|c: char| c.is_ascii_punctuation());
            let (escaped, after) = after.split_at(usize::from(escapes));
            let is_needless = match escaped {
                "_" => {
                    freed.ends_with(char::is_alphanumeric)
                        && after.starts_with(char::is_alphanumeric)
                }
                "&" => !starts_entity(after),
                "$" => true,
                _ => false,
            };
            freed.extend([if is_needless { "" } else { mark }, escaped]);
            rest = after;
        }
        freed.extend([rest, "\n"]);
    }
    freed
}

/// Stops a line of inline Markdown from opening a heading, or from making one of the line above.
pub(crate) fn line_start(line: &str) -> String {
    let text = line.trim();
    let is_underline = ['-', '='].iter().any(|&mark| text.chars().all(|c| c == mark));
    // A quote or a list's item may hold a heading too.
    let inner = text.trim_start_matches(|c: char| c.is_ascii_digit() || ">-+*.) ".contains(c));
    let opening = &text[..text.len() - inner.len()];
    if text.starts_with('#') || (is_underline && !text.is_empty()) {
        format!("\\{text}")
    } else if inner.starts_with('#') && inner.trim_start_matches('#').starts_with(' ') {
        format!("{opening}\\{inner}")
    } else {
        line.trim_end().to_owned()
    }
}

/// Plain text of many lines. Its quotes and lists read the same in Markdown, and are left alone.
pub(crate) fn plain_text(text: &str) -> String {
    text.lines().map(|line| line_start(&inline(line))).collect::<Vec<_>>().join("\n")
}
