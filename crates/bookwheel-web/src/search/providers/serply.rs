//! Serply: search, news, and pages that will not be read directly. <https://serply.io/docs>

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use url::Url;

use super::{Account, Batch, Contract, Layout, outage};
use crate::network::{Call, Network};
use crate::{Fault, Kind, Query};

const PAGE_ROWS: usize = 10;
const WEB: Layout = Layout {
    link: "/link",
    snippet: &["/description"],
    source: &[],
    date: &["/metadata/published_time"],
};
const NEWS: Layout = Layout {
    link: "/link",
    snippet: &["/summary"],
    source: &["/source/title", "/source"],
    date: &["/published"],
};

pub(super) struct Serply;

impl Contract for Serply {
    fn usual_url(&self) -> &'static str {
        "https://api.serply.io/v1"
    }

    fn call(&self, account: &Account<'_>, query: &Query, page: usize) -> Result<Call, Fault> {
        let (rows, country) = (query.rows.min(PAGE_ROWS), query.country);
        Ok(match query.kind {
            Kind::Web => (endpoint(account, "search")?.with("q", &query.text))
                .with("num", rows)
                .with_some("start", (page > 0).then_some(page * rows))
                .with("gl", country.to_string().to_lowercase())
                .with_some("tbs", query.since.map(|since| format!("qdr:{}", since.initial()))),
            Kind::News => (endpoint(account, "news")?.with("q", &query.text))
                .with("ceid", format!("{country}:{}", country.language().unwrap_or("en")))
                .with("resolve_links", true),
        })
    }

    fn batch(&self, query: &Query, reply: &Value) -> Result<Batch, Fault> {
        if query.kind == Kind::Web {
            return Batch::read(&reply["results"], &WEB, true);
        }
        let lists = [&reply["entries"], &reply["feed"]["entries"]];
        let filled = lists.into_iter().max_by_key(|list| list.as_array().map(Vec::len));
        let mut batch = Batch::read(filled.unwrap_or(&Value::Null), &NEWS, false)?;
        // This endpoint has no filter by date.
        if let Some(start) = query.since.map(|since| since.start()) {
            batch.rows.retain(|row| row.published.is_none_or(|moment| moment >= start));
        }
        Ok(batch)
    }
}

fn endpoint(account: &Account<'_>, name: &str) -> Result<Call, Fault> {
    Ok(Call::new(&account.base, &[name]).with_header("x-api-key", account.required_key()?))
}

/// The page as Serply's own browser gets it.
pub(crate) async fn markdown(
    account: &Account<'_>,
    network: &Network,
    url: &Url,
) -> Result<String, Fault> {
    static DECIMAL_POINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([0-9])\\\.\b").expect("the pattern is valid"));
    let wanted = json!({"url": url.as_str(), "response_type": "markdown"});
    let reply = account.send(network, &endpoint(account, "request")?.with_json(wanted)).await?;
    // Serply's guide says bare Markdown, and its older client expects it wrapped.
    let (json, bare) = (reply.json(), String::from_utf8_lossy(&reply.body));
    let markdown = if json.is_object() { json["content"].as_str().unwrap_or("") } else { &bare };
    let opening: String = markdown.trim().chars().take(9).flat_map(char::to_lowercase).collect();
    if opening.is_empty() || opening == "<!doctype" || opening.starts_with("<html") {
        return Err(outage("its answer holds no Markdown"));
    }
    Ok(DECIMAL_POINT.replace_all(markdown.trim(), "$1.").into_owned())
}
