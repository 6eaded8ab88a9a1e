//! Finding the URLs in a text.

/// Each URL in the text, in every way that a reader could take its end and its escapes. One that
/// runs into an ellipsis was cut, and is left out. The time is linear in the text's length.
pub fn urls_in(text: &str) -> impl Iterator<Item = String> {
    const MAX_BYTES: usize = 8 * 1024;
    const MAX_COUNT: usize = 50_000;
    let starts = text.match_indices("://").filter_map(|(at, _)| {
        ["https", "http"].into_iter().find_map(|scheme| {
            let start = at.checked_sub(scheme.len())?;
            text.get(start..at)?.eq_ignore_ascii_case(scheme).then_some(start)
        })
    });
    let runs = starts.take(MAX_COUNT).map(|start| {
        let rest = &text[start..text.floor_char_boundary(start + MAX_BYTES)];
        rest.split(|it: char| it.is_whitespace() || "<>\"`".contains(it)).next().unwrap_or(rest)
    });
    // URLs within URLs overlap, and a page of nothing else must not take for ever.
    let budget = 2 * text.len() + 100 * MAX_BYTES;
    let runs = runs.scan(budget, |left, run| {
        *left = left.checked_sub(run.len())?;
        Some(run)
    });
    runs.filter(|run| !run.ends_with('…')).flat_map(|run| {
        let inner = &run[..unopened_bracket(run).unwrap_or(run.len())];
        let bare = inner.trim_end_matches(|it| ".,;:!?'*_|\\}”’»—".contains(it));
        let mut forms = vec![run.to_owned(), inner.to_owned(), bare.to_owned()];
        forms.extend([inner, bare].map(|it| it.replace('\\', "").replace("&amp;", "&")));
        forms.sort_unstable();
        forms.dedup();
        forms
    })
}

/// Where the Markdown link or the parenthesis around a URL ends.
fn unopened_bracket(text: &str) -> Option<usize> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    text.bytes().position(|byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, byte == b'\\');
        match byte {
            _ if was_escaped => {}
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth == 0 => return true,
            b')' | b']' => depth -= 1,
            _ => {}
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_found_however_text_sets_it_off() {
        for (text, url) in [
            ("see https://a.org/x.", "https://a.org/x"),
            ("([é](https://a.org/T_(x)), or", "https://a.org/T_(x)"),
            (r"[a](https://a.org/T_\(x\) 'title')", "https://a.org/T_(x)"),
            ("[https://a.org/1](https://a.org/2)", "https://a.org/1"),
            ("[https://a.org/1](https://a.org/2)", "https://a.org/2"),
            (r#"<a href="HTTP://A.org/?a=1&amp;b=2#top">"#, "HTTP://A.org/?a=1&b=2#top"),
            ("**https://a.org/x**, 한http://b.org", "https://a.org/x"),
        ] {
            assert!(urls_in(text).any(|found| found == url), "{text}");
        }
        assert!(urls_in("https://a.org/x?q=1").all(|found| found.ends_with("?q=1")));
        assert_eq!(urls_in("cut at https://a.org/lo…").count(), 0);
    }
}
