use bookwheel_resources::{resource, resource_router};

struct Notes;

#[resource_router]
impl Notes {
    #[resource("notes://next")]
    fn changes_state(&mut self) -> String { String::new() }

    #[resource("notes://nothing")]
    fn returns_nothing(&self) {}
}

#[resource_router]
impl Notes {
    fn not_a_resource(&self) {}
}

#[resource("notes://all")]
struct NotAFunction;

fn main() {}
