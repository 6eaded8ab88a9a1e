use bookwheel_resources::resource;

#[resource("rooms://{room_id}")]
fn misspelled(room: String) -> String { room }

#[resource("rooms://{room_id}/day/{day}")]
fn missing(room_id: String) -> String { room_id }

#[resource("rooms://catalog")]
fn unfilled(floor: u8) -> String { floor.to_string() }

#[resource("rooms://free{?seats}")]
fn required_query(seats: u8) -> String { seats.to_string() }

fn main() {}
