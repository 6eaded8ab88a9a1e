//! What the menu offers for the text before the cursor.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use percent_encoding::utf8_percent_encode;
use rmcp::model::CompletionContext;

use crate::command;
use crate::mention::{
    DOCUMENT_SCHEME, IN_PATH, IN_VALUE, Typed, being_typed, complete_document, decoded, written,
};
use crate::servers::{Listed, Server, Servers};

const MAX_CHOICES: usize = 100;
/// The matcher's time grows with the pattern, and no name is this long.
const MAX_TYPED_BYTES: usize = 300;

#[derive(Default)]
pub struct Choices {
    /// Where the text that a choice replaces begins.
    pub start: usize,
    pub items: Vec<Choice>,
    /// What is typed will do as it is, so Enter should send it.
    pub is_whole: bool,
    /// A listing is still loading, so asking again may give more.
    pub is_partial: bool,
}

pub struct Choice {
    pub label: String,
    pub note: String,
    pub replacement: String,
}

pub async fn suggest(servers: &Servers, text: &str) -> Choices {
    if let Some(typed) = being_typed(text) {
        return resources(servers, typed).await;
    }
    match command::split(text) {
        Some((name, _)) if name.len() + 1 == text.len() => commands(servers, name),
        Some(("pin" | "unpin", name)) => {
            let typed = Typed { start: text.len() - name.len(), name: name.into(), runs_on: false };
            let choices = resources(servers, typed).await;
            Choices { is_whole: choices.is_whole || name.is_empty(), ..choices }
        }
        Some((name, rest)) => arguments(servers, name, rest, text.len()).await.unwrap_or_default(),
        None => Choices::default(),
    }
}

fn commands(servers: &Servers, typed: &str) -> Choices {
    let mut all = command::all(servers);
    let mut scorer = Scorer::new(typed, false);
    all.retain(|it| scorer.score(&it.name).is_some());
    all.sort_by_key(|it| (it.name != typed, !it.name.starts_with(typed)));
    let is_whole = all.first().is_some_and(|it| it.name == typed);
    let items = all.into_iter().map(|it| Choice {
        label: format!("/{} {}", it.name, it.usage),
        note: it.purpose,
        replacement: format!("/{} ", it.name),
    });
    Choices { start: 0, items: items.collect(), is_whole, is_partial: false }
}

async fn arguments(servers: &Servers, name: &str, text: &str, end: usize) -> Option<Choices> {
    let prompt = command::prompts(servers).into_iter().find(|prompt| prompt.name == name)?;
    let mut given = command::arguments(&prompt.item, text);
    let last = given.pop()?;
    let earlier = given.iter().map(|it| (it.parameter.name.clone(), it.value.to_owned())).collect();
    let argument = (last.parameter.name.as_str(), last.value);
    let values = prompt.server.complete_prompt(&prompt.item.name, argument, context(earlier)).await;
    let items =
        values.into_iter().filter(|it| !it.contains(char::is_control)).map(|value| Choice {
            replacement: match value.contains(' ') && !last.is_last {
                true => format!("\"{value}\""),
                false => value.clone(),
            },
            label: value,
            note: String::new(),
        });
    // An argument is free text, which a suggestion must not replace unasked.
    let start = end - last.from_end;
    Some(Choices { start, items: items.collect(), is_whole: true, is_partial: false })
}

fn context(earlier: HashMap<String, String>) -> Option<CompletionContext> {
    (!earlier.is_empty()).then(|| CompletionContext::with_arguments(earlier))
}

async fn resources(servers: &Servers, Typed { start, name, runs_on }: Typed) -> Choices {
    let is_address = name.contains("://");
    if name.len() > MAX_TYPED_BYTES || is_address && runs_on {
        return Choices::default();
    }
    let document = name.strip_prefix(DOCUMENT_SCHEME).or((!is_address).then_some(&name));
    let asking = servers.iter().map(|server| async {
        match document {
            Some(_) => sections(server, &name).await,
            None => template_values(server, &name).await,
        }
    });
    let mut items: Vec<Choice> =
        join_all(asking).await.concat().iter().map(|name| resource(name, "")).collect();
    let mut is_partial = false;
    if items.is_empty() || document.is_none() {
        let (listed, is_loading) = listed(servers, document.unwrap_or(&name), runs_on);
        items.extend(listed);
        is_partial = is_loading;
    }
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.label.clone()));
    let tail = format!("/{}", document.unwrap_or(&name));
    let is_whole = name.ends_with(' ')
        || items
            .iter()
            .any(|it| it.label == name || name.contains('.') && it.label.ends_with(&tail));
    Choices { start, items, is_whole, is_partial }
}

fn resource(name: &str, title: &str) -> Choice {
    Choice { label: name.into(), note: title.into(), replacement: written(name) }
}

async fn sections(server: &Server, typed: &str) -> Vec<String> {
    let Some((document, _)) = typed.rsplit_once('#') else { return Vec::new() };
    let mut values = complete_document(server, typed).await;
    values.retain(|value| value.strip_prefix(document).is_some_and(|it| it.starts_with('#')));
    values
}

/// Whole addresses, from the completions of each template that the typed one has reached into.
async fn template_values(server: &Server, typed: &str) -> Vec<String> {
    let offer = server.offer();
    let completing = offer.templates.iter().map(|template| async {
        let template = &template.uri_template;
        let Some(slot) = Slot::reached(template, typed) else { return Vec::new() };
        let argument = (slot.name.trim_start_matches('+'), &*decoded(&typed[slot.start..]));
        let values = server.complete_template(template, argument, context(slot.earlier)).await;
        let encoded = if slot.name.starts_with('+') { IN_PATH } else { IN_VALUE };
        let address = |value: &String| {
            format!("{}{}{}", &typed[..slot.start], utf8_percent_encode(value, encoded), slot.next)
        };
        values.iter().map(address).collect()
    });
    join_all(completing).await.concat()
}

/// The placeholder of a template in which a typed address ends.
struct Slot<'a> {
    name: &'a str,
    /// Where its value begins in the address.
    start: usize,
    /// The template's text between it and the next placeholder.
    next: &'a str,
    earlier: HashMap<String, String>,
}

impl<'a> Slot<'a> {
    fn reached(template: &'a str, typed: &str) -> Option<Self> {
        let mut parts = template.split('{');
        let mut rest = typed.strip_prefix(parts.next()?)?;
        let mut earlier = HashMap::new();
        for part in parts.take_while(|part| !part.starts_with(['?', '&', '#'])) {
            let (name, next) = part.split_once('}')?;
            let Some((value, after)) = rest.split_once(next).filter(|_| !next.is_empty()) else {
                return Some(Self { name, start: typed.len() - rest.len(), next, earlier });
            };
            earlier.insert(name.trim_start_matches('+').to_owned(), decoded(value));
            rest = after;
        }
        None
    }
}

/// The best of the listed resources and of the templates, and whether a listing is still loading.
fn listed(servers: &Servers, typed: &str, runs_on: bool) -> (Vec<Choice>, bool) {
    let (pages, loading): (Vec<_>, Vec<bool>) = servers.iter().map(|it| it.listed()).unzip();
    let mut templates = Vec::new();
    for offer in servers.iter().map(|server| server.offer()) {
        templates.extend(offer.templates.iter().map(|it| Listed {
            name: it.uri_template.as_str().into(),
            title: it.title.as_deref().unwrap_or(&it.name).into(),
            is_document: false,
        }));
    }
    templates.retain(|it| !it.name.starts_with(DOCUMENT_SCHEME));
    let all = pages.iter().flatten().flat_map(|page| page.iter()).chain(&templates);

    let mut scorer = Scorer::new(typed, runs_on);
    // Of equals, a document comes first, then the shorter name, then the server's own order.
    let ranked = all.enumerate().filter_map(|(order, it)| {
        let length = if typed.is_empty() { 0 } else { it.name.len() };
        Some(((Reverse(scorer.score(&it.name)?), !it.is_document, length, order), it))
    });
    let mut ranked: Vec<_> = ranked.collect();
    if ranked.len() > MAX_CHOICES {
        ranked.select_nth_unstable_by_key(MAX_CHOICES, |(rank, _)| *rank);
        ranked.truncate(MAX_CHOICES);
    }
    ranked.sort_unstable_by_key(|(rank, _)| *rank);
    let choices = ranked.into_iter().map(|(_, it)| match it.name.split_once('{') {
        Some((start, _)) if !it.is_document => {
            Choice { replacement: format!("@{start}"), ..resource(&it.name, &it.title) }
        }
        _ => resource(&it.name, &it.title),
    });
    (choices.collect(), loading.contains(&true))
}

struct Scorer {
    pattern: Pattern,
    literal: Option<String>,
    matcher: Matcher,
    buffer: Vec<char>,
}

impl Scorer {
    /// Fuzzy, or with `is_literal` only for names that hold the text as it is.
    fn new(typed: &str, is_literal: bool) -> Self {
        let (case, accents) = (CaseMatching::Ignore, Normalization::Smart);
        let pattern = Pattern::new(typed, case, accents, AtomKind::Fuzzy);
        // The matcher's own search for substrings misses some.
        let literal = is_literal.then(|| typed.to_lowercase());
        Self {
            pattern,
            literal,
            matcher: Matcher::new(Config::DEFAULT.match_paths()),
            buffer: Vec::new(),
        }
    }

    fn score(&mut self, name: &str) -> Option<u32> {
        let score = self.pattern.score(Utf32Str::new(name, &mut self.buffer), &mut self.matcher);
        score.filter(|_| self.literal.as_ref().is_none_or(|it| name.to_lowercase().contains(it)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_a_space_matches_where_it_stands_as_typed() {
        let matches = |typed, name| Scorer::new(typed, true).score(name).is_some();
        assert!(matches("2024 plan", "notes/2024 Plan.md"));
        assert!(matches("café plan.md", "notes/Café plan.md"));
        assert!(!matches("2024 plan", "notes/plan 2024.md"));
    }

    #[test]
    fn the_placeholder_being_typed_is_found_with_the_values_before_it() {
        let template = "rooms://{room}/day/{day}{?view}";
        let first = Slot::reached(template, "rooms://at").unwrap();
        assert_eq!((first.name, first.start, first.next), ("room", 8, "/day/"));
        let second = Slot::reached(template, "rooms://a%20b/day/20").unwrap();
        assert_eq!((second.name, second.start, &*second.earlier["room"]), ("day", 18, "a b"));
        assert!(Slot::reached(template, "cafe://menu").is_none());
    }
}
