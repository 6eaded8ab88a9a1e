//! Finding mentions in what the user typed.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pulldown_cmark::{Event, Parser, Tag};

/// How far a name without quotes may run.
const MAX_WORDS: usize = 8;
const IN_QUOTES: &AsciiSet = &CONTROLS.add(b'"').add(b'`');
const OPENERS: &str = "([{<\"'“‘«,;:*—";
const CLOSERS: &str = ".,;:!?]}>\"'”’»*…—";
/// No space follows these, so they end a name by themselves.
const WIDE_STOPS: &str = "。、，；：！？」』";

#[derive(Debug, PartialEq)]
pub struct Mention {
    /// What the user may have meant, the likeliest first.
    pub readings: Vec<String>,
    /// The plainest reading, which an error is about.
    pub name: String,
}

impl Mention {
    pub fn exactly(name: &str) -> Self {
        Self { readings: vec![name.into()], name: name.into() }
    }
}

pub fn mentions(text: &str) -> Vec<Mention> {
    let starts = starts(text);
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts.iter().zip(ends).filter_map(|(start, end)| mention(&text[start + 1..end])).collect()
}

/// A mention that reaches the end of the text.
#[derive(Debug, PartialEq)]
pub struct Typed {
    /// Where its `@` is.
    pub start: usize,
    pub name: String,
    /// It has a space outside quotes, so it may well have ended already.
    pub runs_on: bool,
}

pub fn being_typed(text: &str) -> Option<Typed> {
    let start = *starts(text).last()?;
    let rest = &text[start + 1..];
    let (name, runs_on) = match quoted(rest) {
        Some((name, "")) => (name.to_owned(), false),
        Some((name, part)) if part.starts_with('#') && !part.contains(' ') => {
            (format!("{name}{part}"), false)
        }
        Some(_) => return None,
        None if rest.starts_with('"') => (rest[1..].to_owned(), false),
        None => (rest.to_owned(), rest.contains(' ')),
    };
    let has_ended = rest.starts_with(' ') || rest.contains('\n');
    (!has_ended && name.split(' ').count() <= MAX_WORDS).then_some(Typed { start, name, runs_on })
}

/// The mention that reads back as exactly this name.
pub fn written(name: &str) -> String {
    let reads_back = |text: &String| mentions(text) == [Mention::exactly(name)];
    let plain = [format!("@{name}"), format!("@\"{name}\"")].into_iter().find(reads_back);
    // A backtick may pair with another in the message, and make code of all between them.
    let is_safe = !name.contains(|it: char| it.is_control() || it == '`');
    plain.filter(|_| is_safe).unwrap_or_else(|| {
        let address = match name.contains("://") {
            true => name.to_owned(),
            false => format!("{}{}", super::DOCUMENT_SCHEME, name.replace('%', "%25")),
        };
        format!("@\"{}\"", utf8_percent_encode(&address, IN_QUOTES))
    })
}

/// Where each mention's `@` is. One inside a word is a mail address's, and one in code is code.
fn starts(text: &str) -> Vec<usize> {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<Range<usize>> = (Parser::new(text).into_offset_iter())
        .filter_map(|(event, range)| is_code(&event).then_some(range))
        .collect();
    let (mut starts, mut quote_end) = (Vec::new(), 0);
    for (at, _) in text.match_indices('@') {
        // Chinese and Japanese put no space before a word.
        let opens = |it: char| it.is_whitespace() || OPENERS.contains(it) || it >= '\u{2e80}';
        let is_free = at >= quote_end && !code.iter().any(|range| range.contains(&at));
        if is_free && text[..at].chars().next_back().is_none_or(opens) {
            starts.push(at);
            quote_end = quoted(&text[at + 1..]).map_or(0, |(_, rest)| text.len() - rest.len());
        }
    }
    starts
}

/// The name in quotes with which the text starts, and what follows it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('"')?.split_once('"').filter(|(name, _)| !name.contains('\n'))
}

/// `text` runs from after an `@` to the next mention.
fn mention(text: &str) -> Option<Mention> {
    let until_stop = |text: &str| -> String {
        text.chars()
            .take_while(|it| !matches!(it, '\n' | '\r') && !WIDE_STOPS.contains(*it))
            .collect()
    };
    if let Some((name, rest)) = quoted(text) {
        let rest = until_stop(rest);
        let part = rest.split_whitespace().next().filter(|_| rest.starts_with('#'));
        let name = format!("{name}{}", without_punctuation(part.unwrap_or_default()));
        return (!name.is_empty()).then(|| Mention::exactly(&name));
    }
    let line = until_stop(text.strip_prefix('"').unwrap_or(text));
    let ends = line.match_indices(char::is_whitespace).map(|(at, _)| at).chain([line.len()]);
    let mut runs = ends.take(MAX_WORDS).map(|end| &line[..end]);
    let word = runs.next()?;
    let name = without_punctuation(word);
    if !name.contains(char::is_alphanumeric) {
        return None;
    }
    let mut readings = vec![name, word];
    if !name.contains("://") && !is_file_name(name) {
        // `@AI security.md` is likelier to be one name than `@AI` and a word.
        let mut longer: Vec<&str> = runs.map(without_punctuation).collect();
        if let Some(whole) = longer.iter().position(|run| is_file_name(run)) {
            readings.insert(0, longer.remove(whole));
            longer.truncate(whole);
        }
        readings.extend(longer);
    }
    readings.dedup();
    Some(Mention { readings: readings.into_iter().map(str::to_owned).collect(), name: name.into() })
}

fn is_file_name(name: &str) -> bool {
    let name = name.rsplit_once('#').filter(|it| !it.1.contains(' ')).map_or(name, |it| it.0);
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        (1..=5).contains(&ending.len())
            && ending.starts_with(|it: char| it.is_ascii_alphabetic())
            && ending.chars().all(|it| it.is_ascii_alphanumeric())
    })
}

/// A word without the marks of the sentence that follow it.
pub fn without_punctuation(mut word: &str) -> &str {
    loop {
        let is_unmatched = word.matches(')').count() > word.matches('(').count();
        let is_mark = |it| CLOSERS.contains(it) || it == ')' && is_unmatched;
        let possessor = || word.strip_suffix("'s").or_else(|| word.strip_suffix("’s"));
        match word.strip_suffix(is_mark).or_else(possessor) {
            Some(shorter) => word = shorter,
            None => return word,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn likeliest(text: &str) -> Vec<String> {
        mentions(text).into_iter().map(|mut mention| mention.readings.remove(0)).collect()
    }

    #[test]
    fn a_mention_ends_before_the_sentences_marks() {
        for text in ["See @a.md.", "(@a.md)?", "\"@a.md\", he said", "@a.md's end", "看@a.md。好"]
        {
            assert_eq!(likeliest(text), ["a.md"], "{text}");
        }
        assert_eq!(likeliest("@a.md,@b.md#c-d!"), ["a.md", "b.md#c-d"]);
        assert_eq!(likeliest("(@https://a.org/B_(c))."), ["https://a.org/B_(c)"]);
    }

    #[test]
    fn other_uses_of_the_sign_are_not_mentions() {
        for text in [
            "ann@example.com, josé@example.com or a+b_@example.com",
            "meet @ noon, or @@, or @.",
            "`@Override` and \\@bob",
            "```\n@property\n```",
            "https://example.com/@ann",
        ] {
            assert_eq!(mentions(text), [], "{text}");
        }
    }

    #[test]
    fn a_name_may_have_spaces() {
        assert_eq!(
            likeliest("@\"a @b.md\"#c. And @AI use.md#d, please"),
            ["a @b.md#c", "AI use.md#d"]
        );
        assert_eq!(mentions("@plan or b.md")[0].readings, ["plan or b.md", "plan", "plan or"]);
        assert_eq!(mentions("@a.md or b.md")[0].readings, ["a.md"]);
    }

    #[test]
    fn what_the_menu_writes_reads_back() {
        for name in
            ["n/a.md", "n/a b.md", "n/what?", "n/a (1).md#b", "n/好。.md", "n/a @b", "c://d/e"]
        {
            assert_eq!(likeliest(&format!("See {}. Thanks", written(name)))[0], name);
        }
        assert_eq!(written("n/a \"b\"\n.md"), "@\"doc://n/a %22b%22%0A.md\"");
        assert_eq!(written("n/\"%41\"\n.md"), "@\"doc://n/%22%2541%22%0A.md\"");
    }
}
