use bookwheel_resources::resource;

#[resource]
fn no_address() -> String { String::new() }

#[resource(title = "Notes")]
fn option_before_address() -> String { String::new() }

#[resource("notes/{id}")]
fn no_scheme(id: String) -> String { id }

#[resource("notes://{id")]
fn unclosed(id: String) -> String { id }

#[resource("notes://{#id}")]
fn unsupported_operator(id: String) -> String { id }

#[resource("notes://all{?tag}/recent")]
fn query_in_the_middle(tag: Option<String>) -> Option<String> { tag }

fn main() {}
