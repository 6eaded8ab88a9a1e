//! Changes reach those who asked, in every revision.

use bookwheel_resources::{Change, Client, Content, ResourceRouter, Route, Server};
use rmcp::model::{ProtocolVersion, UnsubscribeRequestParams};
use serde_json::json;

use crate::{stdio::Wire, support::*};

pub fn server() -> Server<()> {
    serve(
        ResourceRouter::new()
            .with_route(Route::constant("doc", "doc://{+id}", Content::text("text")))
            .unwrap(),
        (),
    )
}

/// One client for each revision, watching `uris` and `doc://zzz`, which is sent last in its round.
async fn watchers(server: &Server<()>, uris: &[&str]) -> Vec<Client> {
    let mut clients = Vec::new();
    for revision in ProtocolVersion::KNOWN_VERSIONS {
        let mut client = Client::connect_as(server, revision.clone()).await.unwrap();
        client.watch(&[uris, &["doc://zzz"]].concat()).await.unwrap();
        clients.push(client);
    }
    clients
}

/// Checks that each client hears `expected` and no more, by sending a last change after them.
async fn assert_heard(server: &Server<()>, clients: &mut [Client], expected: &[Change]) {
    server.notifier().updated("doc://zzz");
    for client in clients {
        for change in expected.iter().chain([&updated("doc://zzz")]) {
            assert_eq!(&next_change(client).await, change);
        }
    }
}

#[tokio::test]
async fn an_update_from_a_plain_thread_arrives_once_in_the_subscribers_spelling() {
    let server = server();
    let mut clients = watchers(&server, &["DOC://my note", "doc://quiet"]).await;
    let notifier = server.notifier().clone();
    let burst = move || {
        (0..100).for_each(|_| {
            ["doc://my%20note", "doc://unwatched"].into_iter().for_each(|uri| notifier.updated(uri))
        })
    };
    std::thread::spawn(burst).join().unwrap();
    assert_heard(&server, &mut clients, &[updated("DOC://my note")]).await;
}

#[tokio::test]
async fn a_predicate_reaches_every_address_of_one_thing() {
    let server = server();
    let mut clients = watchers(&server, &["doc://a.md", "doc://a.md#top", "doc://b.md"]).await;
    server.notifier().updated_where(|uri| uri.starts_with("doc://a.md"));
    assert_heard(&server, &mut clients, &[updated("doc://a.md"), updated("doc://a.md#top")]).await;
}

#[tokio::test]
async fn routes_that_come_and_go_are_announced_with_their_twins() {
    let server = server();
    let mut clients = watchers(&server, &[]).await;
    let both = [Change::ResourceList, Change::ToolList];

    let route =
        Route::constant("news", "news://today", Content::text("Rain")).with_tool("get_news");
    server.resources().add_route(route).unwrap();
    assert_heard(&server, &mut clients, &both).await;
    assert_eq!(text_of(&call(&clients[0], "get_news", json!({})).await), "Rain");

    server.resources().remove_route("news://today");
    assert_heard(&server, &mut clients, &both).await;
    assert!(clients[0].list_all_tools().await.unwrap().is_empty());
}

#[tokio::test]
#[expect(deprecated, reason = "the older revisions have no other way")]
async fn unsubscribing_stops_the_updates() {
    let server = server();
    let mut client = Client::connect_as(&server, WITH_SESSIONS).await.unwrap();
    client.watch(&["doc://a", "doc://zzz"]).await.unwrap();
    client.unsubscribe(UnsubscribeRequestParams::new("DOC://a")).await.unwrap();
    server.notifier().updated("doc://a");
    assert_heard(&server, &mut [client], &[]).await;
}

#[tokio::test]
async fn an_address_that_no_route_takes_cannot_be_watched() {
    for revision in [WITH_SESSIONS, STATELESS] {
        let mut client = Client::connect_as(&server(), revision).await.unwrap();
        assert_contains(&client.watch(&["dco://a"]).await.unwrap_err().to_string(), "dco://a");
    }
}

#[tokio::test]
async fn a_subscriber_that_never_reads_holds_up_nobody_and_piles_up_nothing() {
    const UPDATES: usize = 500;
    let server = server();
    let mut stalled = Wire::initialized(&server).await;
    stalled.ask(1, "resources/subscribe", json!({"uri": "doc://a"})).await;
    let mut prompt = connect(&server).await;
    prompt.watch(&["doc://a"]).await.unwrap();

    for _ in 0..UPDATES {
        server.notifier().updated("doc://a");
        assert_eq!(next_change(&mut prompt).await, updated("doc://a"));
    }
    let backlog = stalled.finish().await;
    assert!((1..UPDATES / 10).contains(&backlog.len()), "{}", backlog.len());
}
