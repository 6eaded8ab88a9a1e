use bookwheel_resources::resource;

#[resource("notes://all", mime = "text/markdown")]
fn unknown_option() -> String { String::new() }

#[resource("notes://all", cache_scope = "shared")]
fn unknown_scope() -> String { String::new() }

#[resource("notes://all", list = list_notes)]
fn fixed_with_lister() -> String { String::new() }

#[resource("notes://{id}", complete(name = complete_name))]
fn completes_nothing(id: String) -> String { id }

fn main() {}
