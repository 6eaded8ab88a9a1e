//! What `#[resource]` expands to, seen through a client.

use std::sync::atomic::{AtomicUsize, Ordering};

use bookwheel_resources::{
    Caller, Client, Json, Raw, ReadRequest, RouteError, Server, resource, resource_router,
};
use rmcp::model::ReadResourceRequestParams;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::*;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Order {
    /// A doc comment gives the enum's schema another shape.
    NewestFirst,
    OldestFirst,
}

#[derive(Serialize, JsonSchema)]
struct Query {
    shelf: u8,
    order: Option<Order>,
    unread: Option<bool>,
}

/// It has no schema, and needs none without a twin.
#[derive(Deserialize)]
struct Slug(String);

#[derive(Default)]
struct Shelves {
    motto: String,
    searches: AtomicUsize,
}

#[resource_router]
impl Shelves {
    /// The motto.
    ///
    /// It never changes.
    #[resource(
        "shelf://motto",
        name = "the-motto",
        title = "Motto",
        size = 9,
        icon = "https://example.com/motto.png",
        audience = "user",
        audience = "assistant",
        priority = 0.5,
        last_modified = "2027-01-02T00:00:00Z",
        ttl_ms = 60_000,
        cache_scope = "public"
    )]
    async fn motto(&self) -> &str {
        &self.motto
    }

    /// Searches a shelf.
    #[resource("shelf://{shelf}/books{?order,unread}", tool = "search_shelf", open_world)]
    fn books(
        &self,
        unread: Option<bool>,
        /// From the left.
        shelf: u8,
        order: Option<Order>,
    ) -> Option<Json<Query>> {
        self.searches.fetch_add(1, Ordering::Relaxed);
        (shelf > 0).then_some(Json(Query { shelf, order, unread }))
    }

    #[resource("shelf://file/{type}/{+path}")]
    fn file(r#type: Slug, path: Raw, caller: &Caller, request: ReadRequest) -> String {
        format!("{} {} {:?} {}", r#type.0, path.0, caller.client_name(), request.uri())
    }

    #[cfg(any())]
    #[resource("shelf://motto")]
    fn left_out_by_cfg(&self) -> String {}
}

#[resource_router(router = colliding)]
impl Shelves {
    #[resource("shelf://tag/{name}")]
    fn by_name(name: String) -> String {
        name
    }

    #[resource("shelf://tag/{id}")]
    fn by_id(id: String) -> String {
        id
    }
}

#[resource("echo://{+text}", tool = "echo")]
async fn echo(text: &str) -> String {
    text.to_owned()
}

fn server() -> Server<Shelves> {
    let router = Shelves::resource_router().unwrap().with_route(echo_resource()).unwrap();
    serve(router, Shelves { motto: "Read more".into(), ..Shelves::default() })
}

#[tokio::test]
async fn the_lists_show_what_was_declared() {
    let client = connect(&server()).await;
    assert_eq!(
        json!(client.list_all_resources().await.unwrap()),
        json!([{
            "uri": "shelf://motto", "name": "the-motto", "title": "Motto", "size": 9,
            "description": "The motto.\n\nIt never changes.", "mimeType": "text/plain",
            "icons": [{"src": "https://example.com/motto.png"}],
            "annotations": {"audience": ["user", "assistant"], "priority": 0.5, "lastModified": "2027-01-02T00:00:00Z"},
        }])
    );
    assert_eq!(
        json!(client.list_all_resource_templates().await.unwrap()),
        json!([
            {"uriTemplate": "shelf://{shelf}/books{?order,unread}", "name": "books", "description": "Searches a shelf.", "mimeType": "application/json"},
            {"uriTemplate": "shelf://file/{type}/{+path}", "name": "file", "mimeType": "text/plain"},
            {"uriTemplate": "echo://{+text}", "name": "echo", "mimeType": "text/plain"},
        ])
    );
}

#[tokio::test]
async fn only_the_revision_that_has_cache_hints_gets_them() {
    for (revision, hints) in
        [(STATELESS, json!([60_000, "public"])), (WITH_SESSIONS, json!([null, null]))]
    {
        let client = Client::connect_as(&server(), revision).await.unwrap();
        let read =
            (*client).read_resource(ReadResourceRequestParams::new("shelf://motto")).await.unwrap();
        assert_eq!(json!([read.ttl_ms, read.cache_scope]), hints);
        assert_eq!(read_text(&client, "shelf://motto").await, "Read more");
    }
}

#[tokio::test]
async fn parameters_are_filled_by_name_and_checked_before_the_function_runs() {
    let server = server();
    let client = connect(&server).await;
    for (uri, name) in [
        ("shelf://x/books", "`shelf`"),
        ("shelf://1/books?order=up", "`order`"),
        ("shelf://1/books?unread=2", "`unread`"),
    ] {
        assert_contains(&read_error(&client, uri).await.message, name);
    }
    assert_eq!(server.state().searches.load(Ordering::Relaxed), 0);
    assert_eq!(
        read_json(&client, "shelf://7/books?order=oldest-first").await,
        json!({"shelf": 7, "order": "oldest-first", "unread": null})
    );
    assert_eq!(
        read_text(&client, "shelf://file/a%20b/c%23#d").await,
        r#"a b c%23#d Some("bookwheel-resources") shelf://file/a%20b/c%23#d"#
    );
}

#[tokio::test]
async fn enums_and_booleans_complete_by_themselves() {
    let client = connect(&server()).await;
    let complete = |name, typed| {
        client.complete_resource_simple("shelf://{shelf}/books{?order,unread}", name, typed)
    };
    assert_eq!(complete("order", "new").await.unwrap(), ["newest-first"]);
    assert_eq!(complete("order", "old").await.unwrap(), ["oldest-first"]);
    assert_eq!(complete("unread", "").await.unwrap(), ["true", "false"]);
}

#[tokio::test]
async fn a_twin_has_the_schema_the_hints_and_the_answer_of_its_resource() {
    let client = connect(&server()).await;
    let twin = listed_tool(&client, "search_shelf").await;
    assert_eq!(twin["description"], "Searches a shelf.");
    assert_eq!(
        twin["annotations"],
        json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": true})
    );
    assert_eq!(twin["inputSchema"]["required"], json!(["shelf"]));
    assert_eq!(
        twin["inputSchema"]["properties"]["shelf"],
        json!({"type": "integer", "minimum": 0, "maximum": 255, "description": "From the left."})
    );
    assert_eq!(twin["outputSchema"]["type"], "object");

    let found =
        call(&client, "search_shelf", json!({"shelf": 7, "unread": true, "order": null})).await;
    assert_eq!(text_of(&found), r#"{"shelf":7,"order":null,"unread":true}"#);
    assert_eq!(
        found.structured_content,
        Some(read_json(&client, "shelf://7/books?unread=true").await)
    );
    assert_eq!(
        tool_error(&client, "search_shelf", json!({"shelf": 0})).await,
        "There is nothing at shelf://0/books."
    );
    assert_contains(
        &tool_error(&client, "search_shelf", json!({"shelf": 1, "order": "up"})).await,
        "`order` must be one of",
    );
}

#[tokio::test]
async fn a_twin_passes_any_text_through_unchanged() {
    let client = connect(&server()).await;
    let text = "a/%41 ?#é";
    let echoed = call(&client, "echo", json!({"text": text})).await;
    assert_eq!((text_of(&echoed), echoed.structured_content), (text.to_owned(), None));
    assert_contains(&tool_error(&client, "echo", json!({"text": ""})).await, "`text` is empty");
}

#[test]
fn colliding_functions_fail_at_start() {
    assert!(matches!(Shelves::colliding(), Err(RouteError::Collision { .. })));
}

struct Echo;

#[resource_router]
impl Echo {
    #[resource("echo://it{?word}")]
    fn echo(word: Option<Raw>) -> String {
        word.map_or("nothing".into(), |it| it.0)
    }
}

#[tokio::test]
async fn a_query_may_be_raw_too() {
    let resources = Echo::resource_router().unwrap();
    let server = Server::builder("echo", "1").with_resources(resources).build(Echo).unwrap();
    let client = Client::connect(&server).await.unwrap();
    assert_eq!(read_text(&client, "echo://it?word=a%20b").await, "a%20b");
    assert_eq!(read_text(&client, "echo://it").await, "nothing");
}
