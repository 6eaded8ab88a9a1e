//! Tavily, with a key or without. <https://docs.tavily.com>

use serde_json::{Value, json};

use super::{Account, Batch, Contract, Layout, caveats};
use crate::network::Call;
use crate::{Fault, Kind, Provider, Query};

const MAX_ROWS: usize = 20;
const ROW: Layout =
    Layout { link: "/url", snippet: &["/content"], source: &[], date: &["/published_date"] };

pub(super) struct Tavily;

impl Contract for Tavily {
    fn usual_url(&self) -> &'static str {
        "https://api.tavily.com"
    }

    fn call(&self, account: &Account<'_>, query: &Query, _: usize) -> Result<Call, Fault> {
        let call = Call::new(&account.base, &["search"]).with_json(json!({
            "query": query.text,
            "max_results": query.rows.min(MAX_ROWS),
            "topic": if query.kind == Kind::Web { "general" } else { "news" },
            "search_depth": "basic",
            "time_range": query.since,
            "country": country(query),
        }));
        Ok(match account.key {
            Some(key) => call.with_header("authorization", format!("Bearer {key}")),
            None => call.with_header("x-tavily-access-mode", "keyless"),
        })
    }

    fn batch(&self, _: &Query, reply: &Value) -> Result<Batch, Fault> {
        Batch::read(&reply["results"], &ROW, false)
    }

    fn caveats(&self, query: &Query) -> Vec<String> {
        caveats(Provider::Tavily, query, country(query).is_some(), Some(MAX_ROWS))
    }
}

fn country(query: &Query) -> Option<&'static str> {
    query.country.name().filter(|_| query.kind == Kind::Web)
}
