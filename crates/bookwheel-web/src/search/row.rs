//! One result, read from any provider's JSON.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use crate::text::{moment, plain};

const TITLE_CHARACTERS: usize = 200;
const SNIPPET_CHARACTERS: usize = 400;

/// Each text is one plain line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Row {
    pub title: String,
    /// Http or https.
    pub link: String,
    pub snippet: String,
    /// The publisher, or else the link's host.
    pub source: String,
    /// `YYYY-MM-DD` where the provider's words can be read as a date.
    pub date: Option<String>,
    #[serde(skip)]
    pub(super) published: Option<Timestamp>,
}

/// Where a provider puts a row's parts, as JSON pointers. The first that has text counts.
pub(super) struct Layout {
    pub link: &'static str,
    pub snippet: &'static [&'static str],
    pub source: &'static [&'static str],
    pub date: &'static [&'static str],
}

impl Row {
    /// `None` without a link that can be followed.
    pub(super) fn read(json: &Value, layout: &Layout) -> Option<Self> {
        let text = |pointers: &[&str], most| {
            let texts = pointers.iter().filter_map(|pointer| json.pointer(pointer)?.as_str());
            texts.map(|text| plain(text, most)).find(|text| !text.is_empty())
        };
        let link = json.pointer(layout.link)?.as_str()?;
        let host = crate::parse_url(link).ok()?.host_str()?.trim_start_matches("www.").to_owned();
        let date = text(layout.date, 60);
        let published = date.as_deref().and_then(moment);
        Some(Self {
            title: text(&["/title"], TITLE_CHARACTERS).unwrap_or_else(|| host.clone()),
            link: Url::parse(link.trim()).ok()?.into(),
            snippet: text(layout.snippet, SNIPPET_CHARACTERS).unwrap_or_default(),
            source: text(layout.source, TITLE_CHARACTERS).unwrap_or(host),
            date: published.map(|moment| moment.strftime("%F").to_string()).or(date),
            published,
        })
    }

    /// The same for links that differ only in scheme, `www.`, a last slash, tracking or anchor.
    pub(crate) fn identity(&self) -> String {
        let link = self.link.split_once("://").map_or(&*self.link, |(_, rest)| rest);
        let (link, fragment) = link.split_once('#').unwrap_or((link, ""));
        let (path, query) = link.split_once('?').unwrap_or((link, ""));
        let query: Vec<_> = query.split('&').filter(|pair| !pair.starts_with("utm_")).collect();
        // Such a fragment names a page of its own.
        let route = if fragment.starts_with(['/', '!']) { fragment } else { "" };
        let path = path.trim_start_matches("www.").trim_end_matches('/');
        format!("{path}?{}#{route}", query.join("&"))
    }
}
