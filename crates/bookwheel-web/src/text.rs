//! Short texts from outside, made plain.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::TimeZone;
use regex::{Captures, Regex};

/// One line of at most `most` characters, from text that may or may not be HTML.
///
/// Providers mix the two, so `<name>` counts as a tag only if it is closed or has attributes. That
/// keeps `Vec<T>` and "the <div> element".
pub(crate) fn plain(text: &str, most: usize) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let hidden = r"<script[ >].*?</script>|<style[ >].*?</style>|<!--.*?-->";
        let tag = r#"<(/?)([a-z][a-z0-9]*)( (?:"[^"]*"|[^<>])*|/)?>"#;
        Regex::new(&format!("(?s){hidden}|{tag}")).expect("the pattern is valid")
    });
    const WITHIN_A_WORD: [&str; 10] =
        ["a", "b", "code", "em", "i", "mark", "span", "strong", "sub", "sup"];
    let text = &text[..text.floor_char_boundary(8 * 1024)];
    let bare = TAG.replace_all(text, |found: &Captures<'_>| {
        let Some(name) = found.get(2).map(|name| name.as_str()) else { return " ".to_owned() };
        let is_tag = matches!(name, "br" | "hr" | "p")
            || found[0].contains(['=', '/'])
            || text.contains(&format!("</{name}>"));
        match (is_tag, WITHIN_A_WORD.contains(&name)) {
            (false, _) => found[0].to_owned(),
            (true, true) => String::new(),
            (true, false) => " ".to_owned(),
        }
    });
    clipped(&html_escape::decode_html_entities(&bare), most)
}

/// One line of at most `most` characters, without control characters or changes of direction.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let is_gap = |it: char| {
        it.is_whitespace()
            || it.is_control()
            || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let Some((end, _)) = line.char_indices().nth(most) else { return line };
    let end = line[..end].rfind(' ').filter(|space| *space > end * 3 / 4).unwrap_or(end);
    format!("{}…", &line[..end])
}

/// RFC 2822 or ISO 8601; without an offset, in UTC.
pub(crate) fn moment(text: &str) -> Option<Timestamp> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    (text.parse().ok())
        .or_else(|| DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok())
        .or_else(in_utc)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_what_only_looks_like_it_stays() {
        for (given, expected) in [
            (r#"<a href="https://a.org/?x>1">Port</a>&nbsp;Gazette"#, "Port Gazette"),
            ("<strong>tide</strong>s &amp; it&#x27;s<br>late", "tides & it's late"),
            ("<ol><li>one</li><li>two</li></ol><script>alert(1)</script>", "one two"),
            (
                "Vec<u8> and the <div> element, a < b > c",
                "Vec<u8> and the <div> element, a < b > c",
            ),
            ("&lt;b&gt;x&lt;/b&gt;\n\n2. forged\x1b[0m", "<b>x</b> 2. forged [0m"),
        ] {
            assert_eq!(plain(given, 100), expected);
        }
        assert_eq!(plain(&"한".repeat(9000), 3), "한한한…");
    }

    #[test]
    fn every_providers_dates_are_read() {
        for text in ["Mon, 07 Dec 2026 00:00:00 GMT", "2026-12-07T00:00:00", "2026-12-07"] {
            assert_eq!(moment(text), "2026-12-07T00:00:00Z".parse().ok(), "{text}");
        }
        assert_eq!(moment("3 days ago"), None);
    }
}
