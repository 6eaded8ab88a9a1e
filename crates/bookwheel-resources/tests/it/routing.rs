//! The plain router: which route wins, what is sent, and what is refused.

use bookwheel_resources::{
    Caller, Client, CompletionRequest, Completions, Content, Data, Json, MAX_URI_BYTES,
    ReadRequest, ResourceError, ResourceRouter, Route, RouteError,
};
use rmcp::model::{ErrorCode, ReadResourceRequestParams};
use serde_json::json;

use crate::support::*;

/// A route that answers with its own address or template.
fn named(address: &str) -> Route<()> {
    Route::constant("named", address, Content::text(address))
}

fn router(addresses: &[&str]) -> Result<ResourceRouter<()>, RouteError> {
    addresses
        .iter()
        .try_fold(ResourceRouter::new(), |router, address| router.with_route(named(address)))
}

async fn winner(router: &ResourceRouter<()>, uri: &str) -> Option<String> {
    let contents = router.read(&(), uri, &Caller::local()).await.ok()?;
    contents[0].as_text().map(str::to_owned)
}

#[tokio::test]
async fn the_most_specific_route_wins_in_whatever_order_they_came() {
    let cases = [
        ("doc://all", "doc://all"),
        ("doc://{name}", "doc://alloy"),
        ("doc://{name}.json", "doc://a.b.json"),
        ("doc://web/{url}", "doc://web/https%3A%2F%2Fexample.com"),
        ("doc://{+path}", "doc://web/a/b#part"),
        ("doc://{+path}/raw", "doc://a/raw/b/raw"),
        ("doc://café menu/{day}", "DOC://caf%c3%a9%20menu/é 1"),
        ("doc://my%20note", "Doc://my note"),
    ];
    let mut addresses = cases.map(|(address, _)| address);
    for _ in 0..2 {
        let router = router(&addresses).unwrap();
        for (address, uri) in cases {
            assert_eq!(winner(&router, uri).await.as_deref(), Some(address), "{uri}");
        }
        addresses.reverse();
    }
}

#[test]
fn a_placeholder_is_never_empty_and_a_simple_one_stops_at_a_delimiter() {
    let router = router(&["tag://of/{name}", "doc://{+path}"]).unwrap();
    for uri in [
        "tag://of/",
        "tag://of/a/b",
        "tag://of/a?b",
        "tag://of/a#b",
        "tag://OF/a",
        "tag://of%2Fa",
        "doc://",
        "",
    ] {
        assert!(!router.matches(uri), "{uri}");
    }
    assert!(router.matches("tag://of/a%2Fb"));
}

#[test]
fn routes_that_take_the_same_addresses_collide() {
    for pair in [["a://x", "A://%78"], ["a://{x}", "a://{y}"], ["a://{x}", "A://{x}{?q}"]] {
        let collision = RouteError::Collision { added: pair[1].into(), existing: pair[0].into() };
        assert_eq!(router(&pair).unwrap_err(), collision);
        let merged = router(&pair[..1]).unwrap().merge(router(&pair[1..]).unwrap());
        assert_eq!(merged.unwrap_err(), collision);
    }
}

#[test]
fn a_faulty_route_changes_nothing() {
    let router = ResourceRouter::new().with_route(named("a://x").with_tool("get")).unwrap();
    let complete = async |_: &(), _: CompletionRequest| Completions::default();
    for (route, message) in [
        (named("a://{y"), "is never closed"),
        (named("a://{y}").with_tool("get"), "two tools are named `get`"),
        (named("a://{y}").with_completer("z", complete), "has no placeholder `z`"),
    ] {
        assert_contains(&router.add_route(route).unwrap_err().to_string(), message);
    }
    assert!(!router.matches("a://y"));
}

#[tokio::test]
async fn removing_a_route_uncovers_the_next_best() {
    let router = router(&["a://x", "a://{name}", "a://{+path}"]).unwrap();
    for (removed, next) in
        [("a://x", Some("a://{name}")), ("a://{name}", Some("a://{+path}")), ("a://{+path}", None)]
    {
        assert!(router.remove_route(removed));
        assert!(!router.remove_route(removed));
        assert_eq!(winner(&router, "a://x").await.as_deref(), next);
    }
}

#[tokio::test]
async fn a_handler_can_tell_a_fragment_from_an_escaped_hash() {
    let both = async |_: &(), request: ReadRequest| {
        request.param::<String>("id").map(|id| json!([request.uri(), request.raw("id"), id]))
    };
    let client = connect(&serve(
        ResourceRouter::new().with_route(Route::new("doc", "doc://{+id}", both)).unwrap(),
        (),
    ))
    .await;
    assert_eq!(
        read_json(&client, "DOC://C%23 %2541.md#intro").await,
        json!(["DOC://C%23 %2541.md#intro", "C%23 %2541.md#intro", "C# %41.md#intro"])
    );
}

#[tokio::test]
async fn the_mime_type_comes_from_the_content_then_the_route_then_the_return_type() {
    let several = async |_: &(), _: ReadRequest| {
        vec![
            Content::text("a,b"),
            Content::blob(*b"[1]").with_mime_type("application/ld+json").with_uri("t://other"),
        ]
    };
    let router = ResourceRouter::new();
    for route in [
        Route::new("text", "t://text", async |_: &(), _: ReadRequest| "hi"),
        Route::new("json", "t://json", async |_: &(), _: ReadRequest| Json("hi")),
        Route::new("blob", "t://blob", async |_: &(), _: ReadRequest| vec![0, 255]),
        Route::new("several", "t://several", several).with_mime_type("text/csv"),
    ] {
        router.add_route(route).unwrap();
    }
    let client = connect(&serve(router, ())).await;
    let mut sent = Vec::new();
    for listed in client.list_all_resources().await.unwrap() {
        let read =
            (*client).read_resource(ReadResourceRequestParams::new(listed.uri)).await.unwrap();
        assert_eq!(json!(read.contents)[0]["mimeType"], json!(listed.mime_type));
        sent.extend(read.contents);
    }
    assert_eq!(
        json!(sent),
        json!([
            {"uri": "t://text", "mimeType": "text/plain", "text": "hi"},
            {"uri": "t://json", "mimeType": "application/json", "text": "\"hi\""},
            {"uri": "t://blob", "mimeType": "application/octet-stream", "blob": "AP8="},
            {"uri": "t://several", "mimeType": "text/csv", "text": "a,b"},
            {"uri": "t://other", "mimeType": "application/ld+json", "blob": "WzFd"},
        ])
    );
    assert_eq!(client.read_resource("t://blob").await.unwrap(), Data::Bytes(vec![0, 255]));
    assert_eq!(
        client.read_contents("t://several").await.unwrap(),
        [Data::Text("a,b".into()), Data::Json(json!([1]))]
    );
    assert_contains(
        &client.read_resource("t://several").await.unwrap_err().to_string(),
        "2 contents",
    );
}

#[tokio::test]
async fn failures_have_the_code_of_the_revision() {
    let fail = async |_: &(), request: ReadRequest| match request.param::<u8>("n")? {
        0 => Ok(None::<String>),
        1 => Err(ResourceError::not_found("No such page.")),
        2 => Err(ResourceError::failed("The disk is gone.")),
        _ => panic!("a bug in a handler"),
    };
    let server = serve(
        router(&["other://x"]).unwrap().with_route(Route::new("fail", "t://n/{n}", fail)).unwrap(),
        (),
    );
    let too_long = format!("t://n/{}", "1".repeat(MAX_URI_BYTES));
    for (revision, not_found) in
        [(OLDEST, ErrorCode::RESOURCE_NOT_FOUND), (STATELESS, ErrorCode::INVALID_PARAMS)]
    {
        let client = Client::connect_as(&server, revision).await.unwrap();
        for (uri, code, message) in [
            ("t://n/3", ErrorCode::INTERNAL_ERROR, "panicked"),
            ("t://n/0", not_found, "There is nothing at t://n/0."),
            ("t://n/1", not_found, "No such page."),
            ("t://n/2", ErrorCode::INTERNAL_ERROR, "The disk is gone."),
            ("t://n/256", ErrorCode::INVALID_PARAMS, "`256` is not a valid `n` in t://n/{n}"),
            ("t://m", not_found, "Addresses: `t://n/{n}`."),
            (&too_long, ErrorCode::INVALID_PARAMS, "at most 8192"),
        ] {
            let error = read_error(&client, uri).await;
            assert_eq!(error.code, code, "{uri}");
            assert_contains(&error.message, message);
        }
    }
}
