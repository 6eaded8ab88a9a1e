//! Meeting rooms. The lesson: typed placeholders, and a twin tool for hosts that show no resources.
//!
//! `cargo run -p bookwheel-resources --example rooms`

use bookwheel_resources::{ResourceError::Invalid, prelude::*};
use chrono::{NaiveDate, NaiveTime};
use parking_lot::Mutex;
use std::collections::BTreeMap;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Room {
    seats: u32,
    floor: u32,
}

#[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Booking {
    room_id: String,
    day: NaiveDate,
    start: NaiveTime,
    end: NaiveTime,
}

pub struct Rooms(Mutex<Vec<Booking>>);

#[resource_router]
#[tool_router]
impl Rooms {
    /// Every room, by its id.
    #[resource("rooms://catalog", tool = "get_room_catalog")]
    fn catalog() -> Json<BTreeMap<&'static str, Room>> {
        Json([("attic", Room { seats: 4, floor: 3 }), ("hall", Room { seats: 9, floor: 0 })].into())
    }

    /// One room's bookings for one day.
    #[resource("rooms://{room_id}/day/{day}", tool = "get_room_day")]
    fn room_day(&self, room_id: &str, day: NaiveDate) -> Answer<Json<Vec<Booking>>> {
        Ok(Json(that_day(&self.0.lock(), room_id, day)?))
    }

    /// When a booking can be cancelled.
    #[resource("policy://cancellation", mime_type = "text/markdown")]
    fn cancellation_policy() -> &'static str {
        "# Cancelling\n\nTell reception **an hour** before the start, or the room is charged.\n"
    }

    /// Books a room, unless it is taken for any part of that time.
    #[tool(annotations(destructive_hint = false))]
    fn book_room(&self, Parameters(new): Parameters<Booking>, notify: Notifier) -> Answer<String> {
        if new.start >= new.end {
            return Err(Invalid("`end` must be after `start`.".into()));
        }
        let mut bookings = self.0.lock();
        let others = that_day(&bookings, &new.room_id, new.day)?;
        if let Some(old) = others.iter().find(|old| old.start < new.end && new.start < old.end) {
            return Err(Invalid(format!("Taken from {} to {}. Move it.", old.start, old.end)));
        }
        let address = format!("rooms://{}/day/{}", new.room_id, new.day);
        bookings.push(new);
        notify.updated(&address);
        Ok(format!("Booked. See {address}."))
    }
}

fn that_day(bookings: &[Booking], room_id: &str, day: NaiveDate) -> Answer<Vec<Booking>> {
    if !Rooms::catalog().0.contains_key(room_id) {
        return Err(ResourceError::not_found(format!("No room `{room_id}`. See rooms://catalog.")));
    }
    Ok(bookings.iter().filter(|b| b.room_id == room_id && b.day == day).cloned().collect())
}

pub fn server() -> Result<Server<Rooms>, RouteError> {
    let builder = Server::builder("rooms", "1.0.0").with_tools(Rooms::tool_router());
    builder.with_resources(Rooms::resource_router()?).build(Rooms(Mutex::default()))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(server()?.serve_stdio().await?)
}
