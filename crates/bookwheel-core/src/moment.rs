//! Moments as people type them.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::Result;
use crate::error::refuse;

/// Reads a date, a time, `today`, `yesterday`, or how long ago (`2h`, `3 days ago`, `week`).
/// Without an offset, the time is local.
pub fn parse_moment(text: &str) -> Result<Timestamp> {
    match parse_at(&text.trim().to_lowercase(), &ZonedDateTime::now()) {
        Some(moment) => Ok(moment),
        None => refuse!(
            "cannot tell what time `{text}` is. Write 2027-01-31, 2027-01-31T09:30:00Z, \
             `yesterday`, or how long ago, such as `2h` or `3 days`."
        ),
    }
}

fn parse_at(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let ago = |span: &str| now.checked_sub(span.parse::<Span>().ok()?.abs()).ok();
    let zoned = match text {
        "now" => now.clone(),
        "today" => now.start_of_day().ok()?,
        "yesterday" => now.yesterday().ok()?.start_of_day().ok()?,
        "hour" | "day" | "week" | "month" | "year" => ago(&format!("1 {text}"))?,
        _ => {
            if let Ok(moment) = text.parse() {
                return Some(moment);
            }
            match text.replace('/', "-").parse::<DateTime>() {
                Ok(local) => local.to_zoned_datetime(now.time_zone().clone()).ok()?,
                Err(_) => ago(text)?,
            }
        }
    };
    Some(zoned.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_times_and_spans_are_read_and_ambiguous_dates_are_not() {
        let now = "2027-03-10T12:00:00+02:00[+02:00]".parse().unwrap();
        let at = |text| parse_at(text, &now).map(|moment| moment.to_string());
        assert_eq!(at("2027-01-31").unwrap(), "2027-01-30T22:00:00Z");
        assert_eq!(at("2027/01/31 09:30").unwrap(), "2027-01-31T07:30:00Z");
        assert_eq!(at("2027-01-31t09:30:00z").unwrap(), "2027-01-31T09:30:00Z");
        assert_eq!(at("yesterday").unwrap(), "2027-03-08T22:00:00Z");
        assert_eq!(at("3 days ago"), at("3d"));
        assert_eq!(at("week").unwrap(), "2027-03-03T10:00:00Z");
        assert_eq!(at("01/02/2027"), None);
    }
}
