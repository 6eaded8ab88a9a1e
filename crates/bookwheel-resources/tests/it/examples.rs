//! The example servers, through a client.

#![allow(dead_code, reason = "each example brings its `main`")]

#[path = "../../examples/cafe.rs"]
mod cafe;
#[path = "../../examples/library.rs"]
mod library;
#[path = "../../examples/rooms.rs"]
mod rooms;
#[path = "../../examples/users.rs"]
mod users;

use bookwheel_resources::{Change, Client, Data};
use rmcp::model::{GetPromptRequestParams, object};
use serde_json::{Value, json};

use crate::support::*;

fn item_ids(menu: &Value) -> Vec<&str> {
    menu.as_array().unwrap().iter().map(|item| item["item_id"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_cafe_shows_its_menus_and_plans_a_meal() {
    let client = connect(&cafe::server().unwrap()).await;
    assert_eq!(item_ids(&read_json(&client, "cafe://menu/today").await).len(), 6);
    let breakfast = read_json(&client, "cafe://menu/breakfast").await;
    assert_eq!(item_ids(&breakfast), ["irani-chai", "osmania-biscuit", "bun-maska", "dilkush"]);
    assert_eq!(read_json(&client, "cafe://item/irani-chai").await["rupees"], 25);
    assert_contains(&read_text(&client, "cafe://hours").await, "05:00");
    assert_contains(&read_error(&client, "cafe://menu/brunch").await.message, "`breakfast`");
    assert_eq!(
        client.complete_resource_simple("cafe://menu/{meal}", "meal", "d").await.unwrap(),
        ["dinner"]
    );
    let biryanis =
        client.complete_resource_simple("cafe://item/{item_id}", "item_id", "biry").await;
    assert_eq!(biryanis.unwrap(), ["veg-biryani", "mutton-biryani"]);
    let plan =
        GetPromptRequestParams::new("plan_meal").with_arguments(object(json!({"rupees": "150"})));
    assert_contains(
        &json!(client.get_prompt(plan).await.unwrap()).to_string(),
        "at most 150 rupees",
    );
}

#[tokio::test]
async fn the_cafe_sells_out_and_restocks_on_cancellation() {
    let mut client = connect(&cafe::server().unwrap()).await;
    client.watch(&["cafe://menu/today"]).await.unwrap();
    let biryani = |quantity: Value| json!({"item_id": "mutton-biryani", "quantity": quantity});
    for (quantity, message) in [
        (json!("4A"), "`quantity` must be an integer"),
        (json!(0), "at least 1"),
        (json!(9), "8 left"),
    ] {
        assert_contains(&tool_error(&client, "place_order", biryani(quantity)).await, message);
    }

    let order = call(&client, "place_order", biryani(json!(8))).await.structured_content.unwrap();
    assert_eq!(order["total_rupees"], 2560);
    assert_eq!(next_change(&mut client).await, updated("cafe://menu/today"));
    assert!(!item_ids(&read_json(&client, "cafe://menu/today").await).contains(&"mutton-biryani"));

    let id = json!({"order_id": order["order_id"]});
    for _ in 0..2 {
        call(&client, "cancel_order", id.clone()).await;
    }
    assert_eq!(read_json(&client, "cafe://item/mutton-biryani").await["portions_left"], 8);
    assert_eq!(
        call(&client, "order_status", id).await.structured_content.unwrap()["status"],
        "cancelled"
    );
    assert_eq!(listed_tool(&client, "cancel_order").await["annotations"]["destructiveHint"], true);
    assert_eq!(listed_tool(&client, "order_status").await["annotations"]["readOnlyHint"], true);
}

#[tokio::test]
async fn rooms_are_booked_without_overlaps() {
    let mut client = connect(&rooms::server().unwrap()).await;
    let catalog = read_json(&client, "rooms://catalog").await;
    assert_eq!(catalog["hall"]["seats"], 9);
    assert_eq!(
        call(&client, "get_room_catalog", json!({})).await.structured_content,
        Some(catalog)
    );
    assert_contains(&read_text(&client, "policy://cancellation").await, "# Cancelling");
    assert_contains(&read_error(&client, "rooms://hall/day/2027-02-29").await.message, "`day`");
    assert_contains(
        &read_error(&client, "rooms://cellar/day/2027-03-01").await.message,
        "No room `cellar`",
    );

    const DAY: &str = "rooms://hall/day/2027-03-01";
    client.watch(&[DAY]).await.unwrap();
    let slot =
        |start, end| json!({"room_id": "hall", "day": "2027-03-01", "start": start, "end": end});
    call(&client, "book_room", slot("09:00:00", "10:00:00")).await;
    assert_eq!(next_change(&mut client).await, updated(DAY));
    call(&client, "book_room", slot("10:00", "11:00")).await;
    assert_contains(
        &tool_error(&client, "book_room", slot("08:00", "09:01")).await,
        "Taken from 09:00",
    );
    assert_contains(
        &tool_error(&client, "book_room", slot("13:00", "12:00")).await,
        "`end` must be after",
    );
    assert_eq!(
        read_json(&client, DAY).await,
        json!([slot("09:00:00", "10:00:00"), slot("10:00:00", "11:00:00")])
    );
}

#[tokio::test]
async fn the_library_checks_isbns_draws_covers_and_queues_reservations() {
    const BOOK: &str = "library://bookinfo/979-0-00-000001-8";
    let mut client = connect(&library::server().unwrap()).await;
    assert_contains(&read_text(&client, "library://policies/return").await, "21 days");
    assert_eq!(read_json(&client, BOOK).await["title"], "The Salt Road");
    for (isbn, message) in [
        ("9790000000019", "check digit is 9 but should be 8"),
        ("12", "13 digits"),
        ("9790000000032", "does not hold"),
    ] {
        assert_contains(
            &read_error(&client, &format!("library://bookinfo/{isbn}")).await.message,
            message,
        );
        assert_contains(
            &tool_error(&client, "reserve_book", json!({"isbn": isbn, "member": "Ana"})).await,
            message,
        );
    }

    let Data::Bytes(cover) = client.read_resource("library://cover/9790000000025").await.unwrap()
    else {
        panic!("the cover is no blob");
    };
    assert_eq!(
        png::Decoder::new(std::io::Cursor::new(cover)).read_info().unwrap().info().size(),
        (100, 156)
    );

    client.watch(&[BOOK]).await.unwrap();
    for (member, answer) in
        [("Ana", "at the desk"), ("Bo", "number 1 in the queue"), ("Ana", "at the desk")]
    {
        let reserved =
            call(&client, "reserve_book", json!({"isbn": "9790000000018", "member": member})).await;
        assert_contains(&text_of(&reserved), answer);
    }
    assert_eq!(next_change(&mut client).await, updated(BOOK));
    assert_eq!(read_json(&client, BOOK).await["reservations"], 2);
}

#[tokio::test]
async fn updating_a_user_tells_another_clients_subscription() {
    let server = users::server().unwrap();
    let editor = connect(&server).await;
    let mut watcher = Client::connect_as(&server, WITH_SESSIONS).await.unwrap();
    watcher.watch(&["user://123"]).await.unwrap();
    assert_eq!(watcher.list_all_resources().await.unwrap()[0].uri, "user://123");
    assert_eq!(
        watcher.complete_resource_simple("user://{user_id}", "user_id", "12").await.unwrap(),
        ["123", "124"]
    );
    assert_contains(&read_error(&watcher, "user://abc").await.message, "`user_id`");

    for (arguments, message) in [
        (json!({"user_id": 123}), "Give a `name`"),
        (json!({"user_id": 123, "name": "X", "email": "nope"}), "`email`"),
        (json!({"user_id": 9, "name": "X"}), "no user 9"),
    ] {
        assert_contains(&tool_error(&editor, "update_user", arguments).await, message);
    }
    call(&editor, "update_user", json!({"user_id": 123, "name": "Amara Obi"})).await;
    assert_eq!(
        [next_change(&mut watcher).await, next_change(&mut watcher).await],
        [Change::ResourceList, updated("user://123")]
    );
    assert_eq!(
        read_json(&watcher, "user://123").await,
        json!({"user_id": 123, "name": "Amara Obi", "email": "amara@example.com"})
    );
}
