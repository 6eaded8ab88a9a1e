//! The user's own SearXNG. <https://docs.searxng.org/dev/search_api.html>

use serde_json::Value;

use super::{Account, Batch, Contract, Layout, caveats};
use crate::network::{Call, Reply};
use crate::{Fault, Kind, Provider, Query, Since, text};

const ROW: Layout =
    Layout { link: "/url", snippet: &["/content"], source: &[], date: &["/publishedDate"] };

pub(super) struct Searxng;

impl Contract for Searxng {
    fn usual_url(&self) -> &'static str {
        ""
    }

    fn call(&self, account: &Account<'_>, query: &Query, page: usize) -> Result<Call, Fault> {
        let has_path = account.base.path().trim_end_matches('/').ends_with("/search");
        let locale = query.country.language().map(|it| format!("{it}-{}", query.country));
        Ok((Call::new(&account.base, if has_path { &[] } else { &["search"] }))
            .with("q", &query.text)
            .with("format", "json")
            .with("categories", if query.kind == Kind::Web { "general" } else { "news" })
            .with("pageno", page + 1)
            .with_some("language", locale)
            .with_some("time_range", query.since.map(Since::name)))
    }

    fn batch(&self, _: &Query, reply: &Value) -> Result<Batch, Fault> {
        let batch = Batch::read(&reply["results"], &ROW, true)?;
        let silent = reply["unresponsive_engines"].as_array().filter(|it| !it.is_empty());
        let Some(silent) = silent.filter(|_| batch.rows.is_empty()) else { return Ok(batch) };
        let names: Vec<_> = silent.iter().filter_map(|engine| engine[0].as_str()).collect();
        let names = text::plain(&names.join(", "), 200);
        Err(Fault::Outage(format!("some of its engines did not answer: {names}")))
    }

    fn fault(&self, reply: &Reply) -> Option<Fault> {
        match reply.status.as_u16() {
            // Its URL holds any password.
            401 => Some(Fault::BadKey),
            403 => Some(Fault::JsonIsOff),
            _ => None,
        }
    }

    fn caveats(&self, query: &Query) -> Vec<String> {
        caveats(Provider::Searxng, query, query.country.language().is_some(), None)
    }
}
