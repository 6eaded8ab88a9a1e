//! What a page says of itself: its title, its summary, and where its links start from.

use htmd::node::Node;
use url::Url;

use super::block::{Block, Kind};
use super::dom::descendants;
use super::hints::Hints;
use crate::text;

const MAX_TITLE_CHARACTERS: usize = 300;
const TITLE_SEPARATORS: [&str; 8] = ["-", "–", "—", "|", "·", "•", "::", "»"];
const FRAME: Hints = Hints::named(&["nav_tag", "footer_tag", "noscript_tag"]);

#[derive(Default)]
pub(super) struct Head {
    /// As a browser's tab shows it, which is often with the site's name.
    pub title: String,
    /// For previews of links.
    pub shared_title: String,
    pub site_name: String,
    pub description: String,
    pub kind: String,
    /// From the address that the page gives itself, its title and its body's classes.
    pub hints: Hints,
    pub base: Option<Url>,
    pub has_script: bool,
}

impl Head {
    pub fn read(root: &Node, url: Option<&str>) -> Self {
        let mut head = Self::default();
        let (mut base, mut canonical) = (None, None);
        // A stray element ends the head early, so its tags may be anywhere.
        for node in descendants(root) {
            let value = |name| node.attr(name).map(|value| value.to_string());
            match node.tag_name() {
                Some("title") if !is_in_drawing(&node) => {
                    let title = node.first_child().and_then(|it| Some(it.text()?.to_string()));
                    fill(&mut head.title, title);
                }
                Some("meta") => match value("property").or_else(|| value("name")).as_deref() {
                    Some("og:title") => fill(&mut head.shared_title, value("content")),
                    Some("og:site_name") => fill(&mut head.site_name, value("content")),
                    Some("og:type") => fill(&mut head.kind, value("content")),
                    Some("description" | "og:description") => {
                        fill(&mut head.description, value("content"))
                    }
                    _ => {}
                },
                Some("base") => base = base.or_else(|| value("href")),
                Some("link") if value("rel").as_deref() == Some("canonical") => {
                    canonical = value("href")
                }
                Some("body") => head.hints = Hints::of_label(&value("class").unwrap_or_default()),
                Some("script") => head.has_script = true,
                _ => {}
            }
        }
        head.hints |= Hints::of_label(&head.title)
            | Hints::of_label(canonical.as_deref().unwrap_or_default());
        // A saved page has no address but the one that it gives itself.
        let url = url.or(canonical.as_deref()).and_then(|url| Url::parse(url).ok());
        let base = base.and_then(|base| Url::options().base_url(url.as_ref()).parse(&base).ok());
        head.base = base.filter(|base| matches!(base.scheme(), "http" | "https")).or(url);
        head
    }

    /// The page's headline: its `<h1>`, unless another heading is more like its title.
    pub fn headline(&self, blocks: &[Block]) -> Option<usize> {
        let titles = [&self.title, &self.shared_title].map(|title| letters(title));
        // A title tends to name the page first, and the site last.
        let words: Vec<&str> = self.title.split(' ').collect();
        let parts = words.split(|word| TITLE_SEPARATORS.contains(word));
        let parts: Vec<String> = parts.map(|words| letters(&words.concat())).collect();
        let site_name = letters(&self.site_name);
        let rank = |block: &Block| {
            let Kind::Heading(level @ 1..=3) = block.kind else { return None };
            let words = letters(block.text);
            let is_too_long = block.text.chars().count() > MAX_TITLE_CHARACTERS;
            if words.is_empty() || is_too_long || words == site_name || block.hints.has_any(FRAME) {
                return None;
            }
            // How much of a title it is, in per cent.
            let likeness = titles.iter().filter(|title| title.contains(&words));
            let likeness = likeness.map(|title| 100 * words.len() / title.len()).max().unwrap_or(0);
            match level {
                _ if parts.len() > 1 && parts.last() == Some(&words) && likeness < 50 => {
                    (level == 1).then_some(1)
                }
                1 if likeness >= 25 || parts.contains(&words) => Some(100 + likeness),
                1 if block.linked < 0.9 => Some(60),
                _ if words == parts[0] => Some(100),
                _ if likeness > 60 => Some(likeness),
                _ => None,
            }
        };
        let ranked = blocks.iter().enumerate().filter_map(|(index, it)| Some((index, rank(it)?)));
        ranked.rev().max_by_key(|&(_, rank)| rank).map(|(index, _)| index)
    }

    pub fn page_title(&self, headline: Option<&str>) -> Option<String> {
        let titles = [headline.unwrap_or_default(), &self.shared_title, &self.title];
        let title = titles.into_iter().map(one_line).find(|title| !title.is_empty())?;
        Some(title.chars().take(MAX_TITLE_CHARACTERS).collect())
    }
}

fn is_in_drawing(title: &Node) -> bool {
    title.parent().is_some_and(|it| matches!(it.tag_name(), Some("svg" | "symbol" | "g" | "path")))
}

fn fill(field: &mut String, value: Option<String>) {
    if field.is_empty() {
        *field = one_line(&value.unwrap_or_default());
    }
}

fn one_line(text: &str) -> String {
    text::without_controls(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Text as it is compared.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
