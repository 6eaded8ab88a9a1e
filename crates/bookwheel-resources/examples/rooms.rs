//! Meeting rooms. The lesson: typed placeholders, and a twin tool for hosts that show no resources.
//!
//! `cargo run -p bookwheel-resources --example rooms`

use std::collections::BTreeMap;

use bookwheel_resources::{Json, Notifier, Parameters, ResourceError, Server};
use bookwheel_resources::{resource, resource_router};
use chrono::{NaiveDate, NaiveTime};
use parking_lot::Mutex;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, JsonSchema)]
pub struct Room {
    seats: u32,
    floor: u32,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Booking {
    room_id: String,
    day: NaiveDate,
    start: NaiveTime,
    end: NaiveTime,
}

pub struct Rooms {
    catalog: BTreeMap<&'static str, Room>,
    bookings: Mutex<Vec<Booking>>,
}

#[resource_router]
#[tool_router]
impl Rooms {
    /// Every room, by its id.
    #[resource("rooms://catalog", tool = "get_room_catalog")]
    fn catalog(&self) -> Json<&BTreeMap<&'static str, Room>> {
        Json(&self.catalog)
    }

    /// One room's bookings for one day.
    #[resource("rooms://{room_id}/day/{day}", tool = "get_room_day")]
    fn room_day(&self, room_id: &str, day: NaiveDate) -> Result<Json<Vec<Booking>>, ResourceError> {
        self.check_room(room_id)?;
        let bookings = self.bookings.lock();
        Ok(Json(
            bookings.iter().filter(|b| b.room_id == room_id && b.day == day).cloned().collect(),
        ))
    }

    /// When a booking can be cancelled.
    #[resource("policy://cancellation", mime_type = "text/markdown")]
    fn cancellation_policy() -> &'static str {
        "# Cancelling\n\nTell reception **an hour** before the start, or the room is charged.\n"
    }

    /// Books a room, unless it is taken for any part of that time.
    #[tool(annotations(destructive_hint = false))]
    fn book_room(
        &self,
        Parameters(new): Parameters<Booking>,
        notifier: Notifier,
    ) -> Result<Json<Booking>, ResourceError> {
        self.check_room(&new.room_id)?;
        if new.start >= new.end {
            return Err(ResourceError::invalid("`end` must be after `start`."));
        }
        let mut bookings = self.bookings.lock();
        let mut that_day = bookings.iter().filter(|b| b.room_id == new.room_id && b.day == new.day);
        if let Some(Booking { start, end, .. }) =
            that_day.find(|b| b.start < new.end && new.start < b.end)
        {
            return Err(ResourceError::invalid(format!(
                "Taken from {start} to {end}. Pick another time."
            )));
        }
        bookings.push(new.clone());
        notifier.updated(format!("rooms://{}/day/{}", new.room_id, new.day));
        Ok(Json(new))
    }

    fn check_room(&self, id: &str) -> Result<&Room, ResourceError> {
        let unknown = || ResourceError::not_found(format!("No room `{id}`. See rooms://catalog."));
        self.catalog.get(id).ok_or_else(unknown)
    }
}

pub fn server() -> Result<Server<Rooms>, bookwheel_resources::RouteError> {
    let catalog = [("attic", Room { seats: 4, floor: 3 }), ("hall", Room { seats: 30, floor: 0 })];
    Server::builder("rooms", "1.0.0")
        .with_resources(Rooms::resource_router()?)
        .with_tools(Rooms::tool_router())
        .build(Rooms { catalog: catalog.into(), bookings: Mutex::default() })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(server()?.serve_stdio().await?)
}
