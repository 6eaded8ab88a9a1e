//! Brave Search. <https://api-dashboard.search.brave.com/documentation>

use serde_json::Value;

use super::{Account, Batch, Contract, Layout, caveats};
use crate::network::{Call, Reply, seconds};
use crate::{Fault, Kind, Provider, Query};

const LAST_PAGE: usize = 9;
/// Any other country is refused as a bad parameter.
const COUNTRIES: &str = "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL \
    NO NZ PH PL PT RU SA SE TR TW US ZA";
const ROW: Layout = Layout {
    link: "/url",
    snippet: &["/description"],
    source: &["/meta_url/hostname"],
    date: &["/page_age", "/age"],
};

pub(super) struct Brave;

impl Contract for Brave {
    fn usual_url(&self) -> &'static str {
        "https://api.search.brave.com/res/v1"
    }

    fn call(&self, account: &Account<'_>, query: &Query, page: usize) -> Result<Call, Fault> {
        let key = account.required_key()?;
        if query.text.chars().count() > 400 || query.text.split_whitespace().count() > 50 {
            return Err(Fault::Refused("a query may have 400 characters and 50 words".into()));
        }
        let (section, most) = if query.kind == Kind::Web { ("web", 20) } else { ("news", 50) };
        Ok((Call::new(&account.base, &[section, "search"]).with("q", &query.text))
            .with("count", query.rows.min(most))
            // Asked again, the last page adds nothing, which ends the search.
            .with("offset", page.min(LAST_PAGE))
            .with("country", country(query).unwrap_or("ALL"))
            .with_some("freshness", query.since.map(|since| format!("p{}", since.initial())))
            .with_some("text_decorations", (query.kind == Kind::Web).then_some(false))
            .with_header("x-subscription-token", key))
    }

    fn batch(&self, query: &Query, reply: &Value) -> Result<Batch, Fault> {
        let (list, reply_type) = match query.kind {
            Kind::Web => (&reply["web"]["results"], "search"),
            Kind::News => (&reply["results"], "news"),
        };
        if list.is_null() && reply["type"] == reply_type {
            return Ok(Batch { rows: Vec::new(), has_more: false });
        }
        Batch::read(list, &ROW, reply["query"]["more_results_available"] != false)
    }

    fn fault(&self, reply: &Reply) -> Option<Fault> {
        let json = reply.json();
        let code = json["error"]["code"].as_str().or(json["errors"][0]["code"].as_str());
        match code {
            Some("SUBSCRIPTION_TOKEN_INVALID") => Some(Fault::BadKey),
            Some("QUOTA_LIMITED") => Some(Fault::QuotaSpent),
            _ if reply.status == 429 => {
                // Each header has a figure for the second, then one for the month.
                let figure = |name: &str, at: usize| {
                    let both = reply.header(&format!("x-ratelimit-{name}"))?;
                    both.split(',').nth(at)?.trim().parse::<f64>().ok()
                };
                let has_quota = figure("limit", 1).is_some_and(|limit| limit > 0.0);
                if has_quota && figure("remaining", 1) == Some(0.0) {
                    return Some(Fault::QuotaSpent);
                }
                let wait = reply.retry_after().or_else(|| seconds(figure("reset", 0)?));
                Some(Fault::RateLimited { wait })
            }
            _ => None,
        }
    }

    fn caveats(&self, query: &Query) -> Vec<String> {
        caveats(Provider::Brave, query, country(query).is_some(), None)
    }
}

fn country(query: &Query) -> Option<&'static str> {
    let code = query.country.to_string();
    COUNTRIES.split(' ').find(|known| *known == code)
}
