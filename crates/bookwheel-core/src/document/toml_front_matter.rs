//! TOML front matter, as Hugo and Zola write it. A change keeps every byte outside its value.

use std::ops::Range;

use toml_edit::{Array, Document, Item, Value};

use super::lines;

const FENCE: &str = "+++";
/// Zola keeps its tags in this table.
const TAXONOMIES: &str = "taxonomies";

pub(crate) struct TomlFrontMatter<'a> {
    text: &'a str,
    /// Of the line after the opening fence.
    start: usize,
    /// `None` if it is not valid.
    table: Option<Document<&'a str>>,
    /// Where the line after the closing fence starts.
    pub end: usize,
}

/// A range of the document, and what to put there.
type Edit = (Range<usize>, String);

impl<'a> TomlFrontMatter<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let start = lines::next(text, 0);
        if text[..start].trim_end() != FENCE {
            return None;
        }
        let (close, fence) =
            lines::within(text, start..text.len()).find(|it| it.1.trim_end() == FENCE)?;
        let table = Document::parse(&text[start..close]).ok();
        // Otherwise the signs are ornaments with text between them.
        let is_toml = table.is_some() || text[start..close].contains('=');
        is_toml.then_some(Self { text, start, table, end: close + fence.len() })
    }

    /// In any letter case.
    fn get(&self, key: &str) -> Option<&Item> {
        self.table.as_ref()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|it| it.1)
    }

    fn tag_list(&self) -> Option<&Item> {
        self.get("tags").or_else(|| self.get(TAXONOMIES)?.get("tags"))
    }

    pub fn title(&self) -> Option<String> {
        self.get("title")?.as_str().filter(|title| !title.trim().is_empty()).map(Into::into)
    }

    pub fn tags(&self) -> Vec<String> {
        let list = self.tag_list().and_then(Item::as_array).into_iter().flatten();
        list.filter_map(Value::as_str)
            .filter(|tag| !tag.trim().is_empty())
            .map(Into::into)
            .collect()
    }

    /// `None` if the front matter is not valid. `end` is the document's line end.
    pub fn with_title(&self, title: &str, end: &str) -> Option<Edit> {
        self.set(self.get("title"), self.start, "title", &title.into(), end)
    }

    /// `None` also if `tags` holds anything but a list of texts, such as a comment.
    pub fn with_tags(&self, tags: &[&str], end: &str) -> Option<Edit> {
        let has_comment =
            |old: &Item| old.span().is_some_and(|span| self.text[self.start..][span].contains('#'));
        let is_list = |old: &Item| {
            old.as_array().is_some_and(|it| it.iter().all(Value::is_str)) && !has_comment(old)
        };
        if !self.tag_list().is_none_or(is_list) {
            return None;
        }
        let header = self
            .get(TAXONOMIES)
            .and_then(Item::as_table)
            .filter(|it| !it.is_dotted())
            .and_then(|it| it.span());
        let place = header.map_or(self.start, |it| lines::next(self.text, self.start + it.start));
        self.set(
            self.tag_list(),
            place,
            "tags",
            &Array::from_iter(tags.iter().copied()).into(),
            end,
        )
    }

    /// Replaces the `old` value, or else adds a line at `place`.
    fn set(
        &self,
        old: Option<&Item>,
        place: usize,
        key: &str,
        value: &Value,
        end: &str,
    ) -> Option<Edit> {
        self.table.as_ref()?;
        Some(match old {
            Some(old) => {
                let span = old.as_value()?.span()?;
                (self.start + span.start..self.start + span.end, value.to_string())
            }
            None => (place..place, format!("{key} = {value}{end}")),
        })
    }
}
