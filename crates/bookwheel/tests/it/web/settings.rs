use serde_json::json;

use super::mock::{Mock, Response};
use super::{configure, home_at, serve, server};
use crate::support::{Home, Session, assert_has, column, failed};

fn tools(session: &mut Session) -> Vec<String> {
    column(&session.result("tools/list", json!({}))["tools"], "name")
}

#[test]
fn what_the_web_adds_is_as_reviewed_and_small() {
    let mock = Mock::always(Response::status(500));
    let home = home_at(&mock, "");
    let (mut off, mut on) = (home.serve(), serve(&home));
    for (method, field) in
        [("tools/list", "tools"), ("resources/templates/list", "resourceTemplates")]
    {
        let [before, mut added] = [&mut off, &mut on]
            .map(|it| it.result(method, json!({}))[field].as_array().unwrap().clone());
        added.retain(|item| !before.contains(item));
        assert!(json!(added).to_string().len() < 4096, "{}", json!(added).to_string().len());
        added.iter_mut().for_each(serde_json::Value::sort_all_objects);
        insta::assert_snapshot!(field, serde_json::to_string_pretty(&added).unwrap());
    }
    assert_eq!(mock.paths(), [""; 0], "a start asks nothing of anyone");
}

#[test]
fn the_config_turns_it_on_and_read_only_saves_nothing() {
    let home = home_at(&Mock::always(Response::status(500)), "enabled = true");
    let expected = "list_documents read_commit read_doc_contents read_page search_knowledge \
        search_news web_search";
    let mut session = Session::start(&mut home.command(&["serve", "--read-only"]));
    assert_eq!(tools(&mut session).join(" "), expected);
}

#[test]
fn a_wrong_setting_stops_the_start_and_is_named() {
    let home = Home::new();
    for (config, expected) in [
        ("[web]\nallow_host = []", "`web.allow_hosts`"),
        ("[web]\nproviders = [\"bing\"]", "serply, brave"),
        ("[web]\nbase_urls.serpy = \"\"", "`web.base_urls.serply`"),
        ("[web]\nbase_urls.brave = \"nowhere\"", "`web.base_urls.brave`"),
        ("[web]\nallow_hosts = [\"http://wiki.lan/\"]", "`allow_hosts`"),
        ("[web]\npoll_seconds = 0", "`web.poll_seconds`"),
        ("[saved_searches]\na = 1", "`saved_searches.a`"),
        ("[saved_searches]\na = \" \"", "`saved_searches.a`"),
        ("[saved_searches]\na = { qery = \"b\" }", "`saved_searches.a.query`"),
    ] {
        configure(&home, config);
        assert_has(&failed(&mut server(&home), 1), &[expected]);
    }
}

#[test]
fn bad_arguments_are_refused_before_any_request() {
    let mock = Mock::always(Response::status(500));
    let home = home_at(&mock, "");
    let mut session = serve(&home);
    for (arguments, expected) in [
        (json!({}), "`query`"),
        (json!({"query": "a", "saved": "b"}), "`saved`"),
        (json!({"query": "a".repeat(2001)}), "2000 bytes"),
        (json!({"query": "a", "num": 101}), "`num`"),
        (json!({"query": "a", "num": "4"}), "`num`"),
        (json!({"query": "a", "since": "hour"}), "\"week\""),
        (json!({"query": "a", "country": "U&S"}), "`country`"),
    ] {
        assert_has(&session.refusal("web_search", arguments), &[expected]);
    }
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": "news://a"})),
        &["search_news"],
    );
    assert_eq!(mock.paths(), [""; 0]);
}

#[test]
fn research_starts_with_the_documents_and_names_only_tools_that_are_there() {
    let home = home_at(&Mock::always(Response::status(500)), "");
    let asked = json!({"name": "research", "arguments": {"question": "Why tides?"}});
    let [off, on] = [home.serve(), serve(&home)]
        .map(|mut it| it.result("prompts/get", asked.clone()).to_string());
    assert_has(&on, &["Why tides?", "doc://", "URLs", "search_knowledge"]);
    assert!(on.find("search_knowledge") < on.find("web_search") && !off.contains("web_search"));
}
