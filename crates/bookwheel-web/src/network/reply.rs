//! An answer that has been read whole.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use reqwest::Response;
use serde_json::Value;

use super::Trouble;
use crate::text;

pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    /// Stops as soon as the unpacked body has more than `limit` bytes.
    pub async fn read(mut response: Response, limit: usize) -> Result<Self, Trouble> {
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(Trouble::TooLarge(limit));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(Trouble::TooLarge(limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Self { status: response.status(), headers: response.headers().clone(), body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok().map(str::trim)
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// `Retry-After` is a number of seconds or a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        let until = || Some(Timestamp::now().duration_until(text::moment(value)?).as_secs_f64());
        seconds(value.parse().ok().or_else(until)?)
    }
}

pub(crate) fn seconds(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count.max(0.0)).ok()
}
