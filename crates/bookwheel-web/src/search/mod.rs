//! One search: each provider in turn, a page at a time, until there are enough rows.

mod country;
mod providers;
mod query;
mod row;

use std::collections::HashSet;
use std::time::Instant;

pub use self::country::Country;
pub(crate) use self::providers::{Account, serply};
pub(crate) use self::query::check_text;
pub use self::query::{Kind, MAX_ROWS, Query, Since};
pub use self::row::Row;
use crate::error::refuse;
use crate::{Error, Fault, Provider, Result, Web};

/// Enough for [`MAX_ROWS`] from pages of ten that overlap.
const MAX_PAGES: usize = 15;

/// One provider's answer. No rows means that it knows of none.
#[derive(Debug, Clone)]
pub struct Found {
    pub provider: Provider,
    pub rows: Vec<Row>,
    /// Sentences on the providers that failed first, and on what was not done as asked.
    pub notes: Vec<String>,
}

impl Web {
    /// Always asks a provider: results are never cached or stored, as some terms forbid it.
    pub async fn search(&self, query: &Query) -> Result<Found> {
        query.check()?;
        let mut faults: Vec<(Provider, Fault)> = Vec::new();
        for choice in self.settings.choices() {
            match self.gather(choice.provider, query).await {
                Ok(mut found) => {
                    let before = faults.iter().map(|(it, fault)| fault.explain(*it) + ".");
                    found.notes.extend(before);
                    return Ok(found);
                }
                Err(fault) => faults.push((choice.provider, fault)),
            }
        }
        if faults.is_empty() {
            refuse!("`providers` under [web] in config.toml is empty. Name one to search the web.");
        }
        Err(Error::Providers(faults))
    }

    async fn gather(&self, provider: Provider, query: &Query) -> Result<Found, Fault> {
        let account = Account::of(&self.settings, provider)?;
        let contract = account.contract();
        let (mut rows, mut notes, mut seen) = (Vec::new(), contract.caveats(query), HashSet::new());
        let began = Instant::now();
        for page in 0..MAX_PAGES {
            let batch = match account.page(&self.network, query, page).await {
                Ok(batch) => batch,
                Err(fault) if rows.is_empty() => return Err(fault),
                Err(fault) => {
                    notes.push(format!("The list is cut short: {}.", fault.explain(provider)));
                    break;
                }
            };
            let before = rows.len();
            rows.extend(batch.rows.into_iter().filter(|row| seen.insert(row.identity())));
            if !batch.has_more || rows.len() == before || rows.len() >= query.rows {
                break;
            }
            if began.elapsed() > self.settings.timeout * 2 {
                notes.push(format!("The list is cut short, as {provider} is slow."));
                break;
            }
        }
        rows.truncate(query.rows);
        Ok(Found { provider, rows, notes })
    }
}
