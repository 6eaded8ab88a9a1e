use std::fs;
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::json;

use super::mock::{Mock, Response};
use super::providers::by_contract;
use super::{article, home_at, page_uri, serve};
use crate::support::{Session, assert_has, column, eventually};

const RIVALS: &str = "[saved_searches]\nrivals = \"product launches\"";

#[test]
fn saved_searches_are_listed_completed_run_afresh_and_removed() {
    let mock = Mock::start(|request| by_contract(request, 99));
    let home = home_at(&mock, RIVALS);
    let mut session = serve(&home);
    let saved = session
        .tool("save_search", json!({"name": "Sea/tides", "query": "a & b", "since": "week"}));
    assert_eq!(saved, "Saved search://saved/Sea%2Ftides");
    session.notified("notifications/resources/list_changed", None);

    let mut other = serve(&home);
    other.find("tangerine");
    let uris = column(&other.result("resources/list", json!({}))["resources"], "uri");
    assert_eq!(
        uris[4..],
        ["search://saved/Sea%2Ftides", "search://saved/rivals", "doc://notes/plan.md"]
    );
    let listed = other.tool("read_doc_contents", json!({"doc_id": "search://saved"}));
    assert_eq!(listed, other.read("search://saved"));
    assert_has(&listed, &["a & b", "week", "product launches"]);
    let template = json!({"type": "ref/resource", "uri": "search://saved/{name}"});
    let typed = json!({"ref": template, "argument": {"name": "name", "value": "riv"}});
    assert_eq!(
        other.result("completion/complete", typed)["completion"]["values"],
        json!(["rivals"])
    );
    let prompt = other.result("prompts/get", json!({"name": "briefing"})).to_string();
    assert_has(&prompt, &["Sea/tides", "rivals", "last day", "list_documents", "doc://"]);
    assert_eq!(mock.paths(), [""; 0]);

    let results = other.read("search://saved/sea%2Ftides");
    assert!(results.contains("\n15. ") && !results.contains("\n16. "));
    assert_eq!(other.tool("web_search", json!({"saved": "Sea/tides"})), results);
    for request in [&mock.requests()[0], &mock.requests()[1]] {
        assert!(
            request.fields["query"] == "a & b" && request.fields["published_after"].is_string()
        );
    }
    assert_has(&other.refusal("web_search", json!({"saved": "nope"})), &["Sea/tides, rivals"]);
    assert_has(&other.refusal("delete_search", json!({"name": "RIVALS"})), &["config.toml"]);
    assert_has(&other.refusal("save_search", json!({"name": "..", "query": "a"})), &["name"]);
    assert_has(&other.tool("delete_search", json!({"name": "sea/tides"})), &["a & b"]);
    assert_eq!(column(&session.read_json("search://saved"), "name"), ["rivals"]);
}

#[test]
fn servers_that_save_at_once_lose_nothing() {
    let home = home_at(&Mock::always(Response::status(500)), "");
    thread::scope(|scope| {
        for server in 0..4 {
            let mut session = serve(&home);
            scope.spawn(move || {
                for at in 0..10 {
                    session.tool(
                        "save_search",
                        json!({"name": format!("{server}-{at}"), "query": "a"}),
                    );
                }
            });
        }
    });
    assert_eq!(column(&home.json(&["read", "search://saved"]), "name").len(), 40);
}

#[test]
fn a_newer_or_damaged_file_is_left_untouched_and_hides_nothing_else() {
    let home = home_at(&Mock::always(Response::status(500)), RIVALS);
    let mut session = serve(&home);
    session.find("tangerine");
    let file = home.path("home/data/saved-searches.json");
    for (stored, expected) in
        [(r#"{"version": 2, "searches": []}"#, "newer Bookwheel"), ("{", "damaged")]
    {
        fs::write(&file, stored).unwrap();
        assert_has(
            &session.refusal("save_search", json!({"name": "a", "query": "b"})),
            &[expected],
        );
        assert_eq!(fs::read_to_string(&file).unwrap(), stored);
        assert_has(
            &session.result("resources/list", json!({})).to_string(),
            &["rivals", "plan.md"],
        );
    }
}

/// Lets two checks of the mock's new answer pass, and asserts that the client heard nothing.
fn assert_quiet(session: &mut Session, mock: &Mock) {
    eventually(|| mock.requests().len() >= 2);
    session.result("ping", json!({}));
    let updates = session.notifications.iter().filter(|it| it["params"]["uri"].is_string());
    assert_eq!(updates.count(), 0);
}

#[test]
fn a_page_is_checked_only_while_subscribed_and_only_its_main_text_counts() {
    let mut visits = 0;
    let mock = Mock::start(move |_| {
        visits += 1;
        Response::html(article("Tides", &format!("<script>visit({visits})</script>")))
    });
    let home = home_at(&mock, "poll_seconds = 1");
    let (mut session, uri) = (serve(&home), page_uri(&mock.url("/")));
    session.subscribe(&uri);
    assert_quiet(&mut session, &mock);
    mock.answer(Response::status(500));
    assert_quiet(&mut session, &mock);
    mock.answer(Response::html(article("Tides", "<p>The tables have been corrected today.</p>")));
    session.updated(&uri);

    session.result("resources/unsubscribe", json!({"uri": uri}));
    let checks = mock.requests().len();
    sleep(Duration::from_millis(2500));
    assert!(mock.requests().len() <= checks + 1, "one check may have been under way");
}

#[test]
fn a_topic_or_saved_search_notifies_of_a_new_link_alone() {
    let rows = |links: &[u8]| {
        let rows: Vec<_> =
            links.iter().map(|at| json!({"url": format!("https://example.org/{at}")})).collect();
        Response::json(200, json!({"results": rows}))
    };
    let mock = Mock::always(rows(&[1, 2]));
    let home = home_at(&mock, &format!("poll_seconds = 1\n{RIVALS}"));
    let mut session = serve(&home);
    let uris = ["news://Tides", "search://saved/rivals", "search://saved"];
    for uri in uris {
        session.read(uri);
        session.subscribe(uri);
    }
    mock.answer(rows(&[2, 1]));
    assert_quiet(&mut session, &mock);
    mock.answer(rows(&[3, 1, 2]));
    serve(&home).tool("save_search", json!({"name": "a", "query": "b"}));
    uris.iter().for_each(|uri| session.updated(uri));
}

#[test]
fn a_stateless_client_hears_of_a_page_too() {
    let mock = Mock::always(Response::text("one"));
    let home = home_at(&mock, "poll_seconds = 1");
    let (mut session, uri) = (Session::spawn(&mut super::server(&home)), page_uri(&mock.url("/")));
    let filter = json!({"resourceSubscriptions": [uri]});
    session.ask(
        "subscriptions/listen",
        json!({"_meta": super::leaks::stateless(), "notifications": filter}),
    );
    eventually(|| !mock.requests().is_empty());
    mock.answer(Response::status(410));
    session.updated(&uri);
}
