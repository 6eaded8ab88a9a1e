use bookwheel_resources::resource;

struct Note;

#[resource("notes://latest")]
fn unsendable() -> Note { Note }

fn main() {}
