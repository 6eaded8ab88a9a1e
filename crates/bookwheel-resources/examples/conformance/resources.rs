//! The suite's resources.

use bookwheel_resources::{resource, resource_router};
use serde_json::{Value, json};

use crate::{Fixture, PIXEL};

#[resource_router(vis = "pub(crate)")]
impl Fixture {
    /// A fixed text.
    #[resource("test://static-text")]
    fn static_text() -> &'static str {
        "This is the content of the static text resource."
    }

    /// A fixed image.
    #[resource("test://static-binary", mime_type = "image/png")]
    fn static_binary() -> &'static [u8] {
        PIXEL
    }

    /// JSON that holds its own placeholder.
    #[resource("test://template/{id}/data")]
    fn template(id: &str) -> Value {
        json!({"id": id, "templateTest": true, "data": format!("Data for ID: {id}")})
    }

    /// A text to subscribe to.
    #[resource("test://watched-resource")]
    fn watched() -> &'static str {
        "This resource can be watched."
    }
}
