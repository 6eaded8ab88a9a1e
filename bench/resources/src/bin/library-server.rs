//! The resource, through `bookwheel-resources`: `library-server TEMPLATES [PORT]`.

use bookwheel_resources::{Content, HttpOptions, Json, ResourceRouter, Route, Server, resource};
use resources_bench::{Failure, Item};

#[resource("bench://shelf/{shelf}/item/{item_id}")]
fn item(shelf: String, item_id: u32) -> Json<Item> {
    Json(Item { item_id, shelf })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let mut arguments = std::env::args().skip(1);
    let templates: usize =
        arguments.next().ok_or("usage: library-server TEMPLATES [PORT]")?.parse()?;
    let resources = ResourceRouter::new();
    // The others come first, and part from the real one as late as after its first placeholder.
    for n in 1..templates {
        let address = match n % 3 {
            0 => format!("bench{n}://shelf/{{shelf}}"),
            1 => format!("bench://shelf{n}/{{shelf}}"),
            _ => format!("bench://shelf/{{shelf}}/item{n}/{{item_id}}"),
        };
        resources.add_route(Route::constant("other", address, Content::text("other")))?;
    }
    resources.add_route(item_resource())?;
    let server = Server::builder("bench", "1").with_resources(resources).build(())?;
    let Some(port) = arguments.next() else { return Ok(server.serve_stdio().await?) };
    let _listening = server.serve_http(("127.0.0.1", port.parse()?), HttpOptions::new()).await?;
    std::future::pending().await
}
