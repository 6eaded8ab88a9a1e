use std::io::Write;

use serde_json::json;

use crate::support::{Home, Session, assert_has, eventually};

#[test]
fn the_surface_is_as_reviewed_and_small() {
    let home = Home::new();
    crate::formats::git(&home, &["init"]);
    let mut session = home.serve();
    for (method, field) in [
        ("tools/list", "tools"),
        ("resources/templates/list", "resourceTemplates"),
        ("prompts/list", "prompts"),
    ] {
        let mut list = session.result(method, json!({}))[field].take();
        list.sort_all_objects();
        assert!(list.to_string().len() < 8192, "{field} has {} bytes", list.to_string().len());
        insta::assert_snapshot!(field, serde_json::to_string_pretty(&list).unwrap());
    }
}

#[test]
fn bad_arguments_are_tool_errors_that_name_the_argument() {
    let home = Home::with(&[("b.md", "beta")]);
    let mut session = home.serve();
    for limit in [json!("4"), json!("4A"), json!(0), json!(-1), json!(1.5), json!(1e30)] {
        assert_has(
            &session.refusal("search_knowledge", json!({"query": "a", "limit": limit})),
            &["`limit`"],
        );
    }
    assert_has(&session.refusal("read_doc_contents", json!({"id": "a"})), &["`doc_id`", "`id`"]);
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": "a", "offset": "1"})),
        &["`offset`"],
    );
    assert_has(
        &session.refusal("write_section", json!({"doc_id": "a", "content": "", "mode": "top"})),
        &["\"append\""],
    );
    assert_has(
        &session.tool("search_knowledge", json!({"query": "a", "offset": u64::MAX})),
        &["No more"],
    );
}

#[test]
fn a_broken_line_does_not_end_the_server_but_closing_stdin_does() {
    let home = Home::with(&[("a.md", "gears")]);
    let mut session = home.serve();
    session.stdin.as_mut().unwrap().write_all(b"{\"jsonrpc\":\n\xff\xfe\n\n[]\n").unwrap();
    assert_eq!(session.find("gears"), ["a.md"]);
    session.stdin = None;
    eventually(|| session.child.try_wait().unwrap().is_some_and(|status| status.success()));
}

#[test]
fn an_old_client_gets_text_alone() {
    let home = Home::with(&[("a.md", "gears")]);
    let mut session = Session::start_as(&mut home.command(&["serve"]), "old", "2024-11-05");
    let result = session.call("search_knowledge", json!({"query": "gears"}));
    assert!(result["structuredContent"].is_null());
    assert_has(result["content"][0]["text"].as_str().unwrap(), &["doc://notes/a.md"]);
}

#[test]
fn a_stateless_client_listens_and_is_named_in_history() {
    let home = Home::with(&[("a.md", "one")]);
    let mut session = Session::spawn(&mut home.command(&["serve"]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
    });
    session.result("server/discover", json!({"_meta": meta}));
    session.ask(
        "subscriptions/listen",
        json!({"_meta": meta, "notifications": {"resourceSubscriptions": ["doc://notes/a.md"]}}),
    );
    session.notified("notifications/subscriptions/acknowledged", None);
    let arguments = json!({"doc_id": "a.md", "old_str": "one", "new_str": "two"});
    session.result(
        "tools/call",
        json!({"_meta": meta, "name": "edit_document", "arguments": arguments}),
    );
    session.updated("doc://notes/a.md");
    assert_eq!(home.json(&["history", "--json"])[0]["client"], "modern");
}

#[test]
fn the_prompt_asks_for_citations() {
    let home = Home::new();
    let prompt = home
        .serve()
        .result("prompts/get", json!({"name": "summarize_topic", "arguments": {"topic": "leave"}}));
    assert_has(
        prompt["messages"][0]["content"]["text"].as_str().unwrap(),
        &["leave", "search_knowledge", "doc://"],
    );
}
