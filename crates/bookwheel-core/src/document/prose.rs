//! What of a passage is worth embedding. Each token costs time, and markup and code say little to
//! a model of language. Keywords still find all of it.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::headings::is_rule;
use super::markdown::OPTIONS;

/// The start of a program's text says what it is about.
const CODE_BYTES: usize = 100;

/// The words of some Markdown, without markup, link targets and most of each program.
pub(crate) fn of_markdown(markdown: &str) -> String {
    let mut words = String::with_capacity(markdown.len());
    let mut room = usize::MAX;
    for event in Parser::new_ext(markdown, OPTIONS | Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let is_prose = ["", "text", "txt", "md", "markdown"].contains(&&*language);
                room = if is_prose { usize::MAX } else { CODE_BYTES };
            }
            Event::End(TagEnd::CodeBlock) => {
                room = usize::MAX;
                words.push(' ');
            }
            Event::Text(text) | Event::Code(text) => {
                words.push_str(&text[..text.floor_char_boundary(room)]);
                room = room.saturating_sub(text.len());
            }
            Event::Html(html) => {
                let outside = html.split('<').map(|it| it.split_once('>').map_or(it, |it| it.1));
                words.extend(outside.flat_map(|text| [text, " "]));
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) | Event::Start(_) => {}
            _ => words.push(' '),
        }
    }
    words
}

/// Empties the lines that only underline or divide.
pub(crate) fn without_rules(text: &str) -> String {
    let lines = text.split('\n').map(|line| if is_rule(line.trim_end()) { "" } else { line });
    lines.collect::<Vec<_>>().join("\n")
}

/// Each symbol would be a token of its own.
pub(crate) fn without_symbols(text: &str) -> String {
    text.replace(|it: char| it.is_ascii_punctuation() && !".,?'-%+#$".contains(it), " ")
}

/// Whether a section, given with its heading's line, is only a list of links, or only a program
/// under a bare label such as "Syntax".
pub(crate) fn is_thin(section: &str) -> bool {
    let (heading, body) = section.trim().split_once('\n').unwrap_or((section, ""));
    let body = body.trim();
    let is_link = |line: &str| {
        let line = line.trim_start_matches(['-', '*', ' ']).trim_end_matches(['\\', ' ']);
        let is_url = line.trim_start_matches('<').starts_with("http") && !line.contains(' ');
        line.is_empty()
            || is_url
            || (line.starts_with('[') && line.ends_with([')', ']', '>']) && line.contains("]("))
    };
    let is_program =
        body.starts_with("```") && body.ends_with("```") && body.matches("```").count() == 2;
    heading.starts_with('#')
        && match heading.split_whitespace().count() {
            ..=2 => is_program || body.lines().all(is_link),
            3 => !body.is_empty() && body.lines().all(is_link),
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_stays_whole_and_programs_are_cut() {
        let long = "word ".repeat(40);
        let words =
            of_markdown(&format!("A [**b**](c.md).\n```rust\n{long}\n```\n```\n{long}\n```\nEnd"));
        assert!(words.starts_with("A b. ") && words.ends_with("End "));
        assert_eq!(words.matches("word").count(), 20 + 40);
    }

    #[test]
    fn only_sections_without_words_of_their_own_are_thin() {
        for thin in [
            "## See also\n\n[A](a.md)\\\n- [B](b.md)\n* https://c.example/\n",
            "## Syntax\n```c\nint f();\n```\n",
        ] {
            assert!(is_thin(thin), "{thin}");
        }
        for full in [
            "## Car\nOil due",
            "## Nightly backup\n```sh\nrsync\n```",
            "## Todo\n- [ ] call (soon)",
        ] {
            assert!(!is_thin(full), "{full}");
        }
    }
}
