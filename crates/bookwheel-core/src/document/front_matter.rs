//! YAML front matter. Each entry is parsed by itself, so that a broken one costs no other, and
//! so that one can be rewritten while every other byte stays.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::{bare_tag, lines};

pub(crate) struct FrontMatter<'a> {
    text: &'a str,
    /// Between the fences.
    pub inner: Range<usize>,
    /// Where the line after the closing fence starts.
    pub end: usize,
}

/// A top-level key with its value.
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    /// From just after the colon to the end of the entry's last line.
    pub value: Range<usize>,
    yaml: &'a str,
}

impl<'a> FrontMatter<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let start = lines::next(text, 0);
        if text[..start].trim_end() != "---" {
            return None;
        }
        let (close, fence) = lines::within(text, start..text.len())
            .find(|(_, line)| matches!(line.trim_end(), "---" | "..."))?;
        // Otherwise the dashes are two rules with text between them.
        let first = text[start..close].lines().find(|line| !is_filler(line));
        let front_matter = Self { text, inner: start..close, end: close + fence.len() };
        first.is_none_or(|line| key_of(line).is_some()).then_some(front_matter)
    }

    /// The first entry that has one of `keys`, in any letter case.
    pub fn entry(&self, keys: &[&str]) -> Option<Entry<'a>> {
        let mut lines = lines::within(self.text, self.inner.clone());
        let is_wanted = |key: &&str| keys.iter().any(|it| it.eq_ignore_ascii_case(key.trim_end()));
        let (start, key) =
            lines.find_map(|(at, line)| Some((at, key_of(line).filter(is_wanted)?)))?;
        let rest = lines.take_while(|(_, line)| key_of(line).is_none());
        let last = rest.filter(|(_, line)| !is_filler(line)).last().map_or(start, |(at, _)| at);
        let value = start + key.len() + 1..lines::next(self.text, last);
        Some(Entry { key, yaml: &self.text[value.clone()], value })
    }

    pub fn title(&self) -> Option<String> {
        let entry = self.entry(&["title"])?;
        // People write `title: Plan: part two`, which YAML forbids.
        let title =
            entry.parse::<Option<String>>().unwrap_or_else(|| Some(entry.yaml.trim().into()));
        title.filter(|title| !title.trim().is_empty())
    }

    pub fn tags(&self) -> Vec<String> {
        self.entry(&["tags", "tag"]).and_then(|entry| entry.tags()).unwrap_or_default()
    }

    pub fn aliases(&self) -> Vec<String> {
        let entry = self.entry(&["aliases", "alias"]);
        entry.and_then(|it| it.parse().or_else(|| Some(vec![it.parse()?]))).unwrap_or_default()
    }
}

impl Entry<'_> {
    fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_saphyr::from_str(self.yaml).ok()
    }

    /// A list, or one string of tags between commas or spaces. `None` if it is neither.
    pub fn tags(&self) -> Option<Vec<String>> {
        // To YAML, a tag written with its mark is a comment.
        let marks = ["[#", ", #", ",#", "- #"];
        let unmarked = marks.iter().fold(self.yaml.to_owned(), |yaml, mark| {
            yaml.replace(mark, mark.trim_end_matches('#'))
        });
        let is_marked = |word: &str| word.len() > 1 && word.starts_with('#');
        let yaml = match unmarked.split_whitespace().all(is_marked) {
            true => unmarked.replace('#', ""),
            false => unmarked,
        };
        let entry = Entry { yaml: &yaml, key: self.key, value: self.value.clone() };
        let tags: Vec<String> = match entry.parse::<Option<Vec<Option<String>>>>() {
            Some(list) => list.into_iter().flatten().flatten().collect(),
            None => {
                let line: String = entry.parse()?;
                line.split(if line.contains(',') { ',' } else { ' ' }).map(Into::into).collect()
            }
        };
        let tags = tags.iter().map(|tag| bare_tag(tag));
        Some(tags.filter(|tag| !tag.is_empty()).map(Into::into).collect())
    }
}

/// Text as a YAML value that reads back as that text, in a list too.
pub(crate) fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|it| it.is_alphanumeric() || " -_/".contains(it))
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.to_owned();
    }
    // JSON leaves these as they are, and YAML forbids them.
    let escape = |it: char| match it {
        '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", u32::from(it)),
        _ => it.to_string(),
    };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}

fn is_filler(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with('#')
}

fn key_of(line: &str) -> Option<&str> {
    let starts_key = |it: char| !it.is_whitespace() && !"#-[]".contains(it);
    line.split_once(':').map(|(key, _)| key).filter(|key| key.starts_with(starts_key))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags(yaml: &str) -> Vec<String> {
        FrontMatter::of(&format!("---\n{yaml}\n---\n")).unwrap().tags()
    }

    #[test]
    fn tags_are_read_however_they_are_typed() {
        for yaml in [
            "tags: [work, no]",
            "Tags:\n  - work\n  - no\nowner: kim",
            "tags:\n- work\n\n- \"#no\"\n-\n",
            "tags: work, no",
            "tag: work no # a comment",
            "tags: #work #no",
            "tags: [#work, #no]",
            "broken: [\ntags: [work,\r\n  no]\r",
        ] {
            assert_eq!(tags(yaml), ["work", "no"], "{yaml}");
        }
        assert_eq!(tags("tags: [2027, 1.10]"), ["2027", "1.10"]);
        assert!(tags("tags:").is_empty());
    }

    #[test]
    fn a_title_survives_yaml() {
        let title =
            |yaml: &str| FrontMatter::of(&format!("---\ntitle: {yaml}\n---")).unwrap().title();
        assert_eq!(title("Plan: part two").unwrap(), "Plan: part two");
        assert_eq!(title(">-\n  Folded\n  title").unwrap(), "Folded title");
        for text in ["../x: \"y\"", "null", "1.10", "a # b", "[x]", "it's", "日本"] {
            assert_eq!(title(&scalar(text)).unwrap(), text);
        }
    }

    #[test]
    fn two_rules_are_not_front_matter() {
        assert!(FrontMatter::of("---\n# Heading\nSome words\n---\n").is_none());
    }
}
