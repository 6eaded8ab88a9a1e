//! Keenable, with a key or without. <https://docs.keenable.ai>

use serde_json::{Value, json};

use super::{Account, Batch, Contract, Layout, caveats};
use crate::network::Call;
use crate::{Fault, Kind, Provider, Query, Since};

const MAX_ROWS: usize = 50;
const ROW: Layout = Layout {
    link: "/url",
    snippet: &["/snippet", "/description"],
    source: &[],
    date: &["/published_at"],
};

pub(super) struct Keenable;

impl Contract for Keenable {
    fn usual_url(&self) -> &'static str {
        "https://api.keenable.ai/v1"
    }

    fn call(&self, account: &Account<'_>, query: &Query, _: usize) -> Result<Call, Fault> {
        let call = match account.key {
            Some(key) => Call::new(&account.base, &["search"]).with_header("x-api-key", key),
            None => Call::new(&account.base, &["search", "public"]),
        };
        // It has no search of news, so news is what was published lately.
        let since = query.since.or((query.kind == Kind::News).then_some(Since::Month));
        Ok(call.with_header("x-keenable-title", "Bookwheel").with_json(json!({
            "query": query.text,
            "max_results": query.rows.min(MAX_ROWS),
            "snippet_max_length": 500,
            "published_after": since.map(|since| since.start().strftime("%F").to_string()),
        })))
    }

    fn batch(&self, _: &Query, reply: &Value) -> Result<Batch, Fault> {
        Batch::read(&reply["results"], &ROW, false)
    }

    fn caveats(&self, query: &Query) -> Vec<String> {
        let mut all = caveats(Provider::Keenable, query, false, Some(MAX_ROWS));
        if query.kind == Kind::News {
            all.push("Keenable has no search of news, so these are any recent pages.".into());
        }
        all
    }
}
