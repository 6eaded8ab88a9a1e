//! Redirects in HTML, which sites without a server of their own leave where a page has moved.

use std::sync::LazyLock;

use regex::Regex;

use crate::network::Reply;

/// A larger page has something to say, and refreshes for some other reason.
const MAX_STUB_BYTES: usize = 4096;

/// Where a stub's `<meta http-equiv="refresh">` leads, if it does so within ten seconds.
pub(super) fn target(reply: &Reply) -> Option<String> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let refresh = r#"<meta\s[^>]*http-equiv\s*=\s*["']?refresh[^>]*>"#;
        let inert = "<noscript.*?</noscript>|<!--.*?-->";
        Regex::new(&format!("(?is){inert}|({refresh})")).expect("the pattern is valid")
    });
    static CONTENT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?i)content\s*=\s*["']?\s*[0-9]\s*[;,]\s*(?:url\s*=\s*)?["']?([^"'>\s]+)"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    if reply.body.len() > MAX_STUB_BYTES || !reply.header("content-type")?.contains("html") {
        return None;
    }
    let html = String::from_utf8_lossy(&reply.body);
    let tag = TAG.captures_iter(&html).find_map(|found| found.get(1))?;
    Some(html_escape::decode_html_entities(&CONTENT.captures(tag.as_str())?[1]).into_owned())
}
