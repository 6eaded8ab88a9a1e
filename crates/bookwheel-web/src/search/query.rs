//! What a search asks for, whichever provider answers it.

use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Country;
use crate::Result;
use crate::error::refuse;

pub const MAX_ROWS: usize = 100;
const MAX_QUERY_BYTES: usize = 2000;
const NEWS_ROWS: usize = 10;

#[derive(Debug, Clone)]
pub struct Query {
    /// Sent as it is.
    pub text: String,
    pub kind: Kind,
    pub rows: usize,
    pub country: Country,
    pub since: Option<Since>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Web,
    News,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Since {
    Day,
    Week,
    Month,
    Year,
}

impl Query {
    pub fn news(topic: String, since: Option<Since>) -> Self {
        Self { text: topic, kind: Kind::News, rows: NEWS_ROWS, country: Country::US, since }
    }

    pub(super) fn check(&self) -> Result<()> {
        if !(1..=MAX_ROWS).contains(&self.rows) {
            refuse!("ask for 1 to {MAX_ROWS} results.");
        }
        check_text(&self.text)
    }
}

pub(crate) fn check_text(text: &str) -> Result<()> {
    if text.trim().is_empty() || text.len() > MAX_QUERY_BYTES {
        refuse!("the query must hold some text, of up to {MAX_QUERY_BYTES} bytes.");
    }
    Ok(())
}

impl Since {
    pub const ALL: [Self; 4] = [Self::Day, Self::Week, Self::Month, Self::Year];

    pub fn name(self) -> &'static str {
        ["day", "week", "month", "year"][self as usize]
    }

    pub(super) fn initial(self) -> &'static str {
        &self.name()[..1]
    }

    pub(super) fn start(self) -> Timestamp {
        Timestamp::now() - SignedDuration::from_hours(24 * [1, 7, 31, 365][self as usize])
    }
}

impl FromStr for Since {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| "`since` must be day, week, month or year.".into())
    }
}
