use serde_json::{Value, json};

use super::mock::{Mock, Response};
use super::{home_at, page_uri, server};
use crate::support::{Home, Session, assert_has};

pub fn stateless() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
    })
}

/// A client whose user gives one answer to every question.
struct Host {
    session: Session,
    meta: Value,
    action: &'static str,
    questions: Vec<String>,
}

impl Host {
    fn start(home: &Home, revision: &str, capabilities: Value) -> Self {
        let mut session = Session::spawn(&mut server(home));
        let mut meta = stateless();
        meta["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
        if revision < "2026" {
            let info = json!({"name": "host", "version": "1"});
            let hello = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info});
            session.result("initialize", hello);
            session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
            meta = json!({});
        }
        Self { session, meta, action: "decline", questions: Vec::new() }
    }

    fn respond(&mut self, question: &Value) -> Value {
        assert_eq!(question["method"], "elicitation/create");
        self.questions.push(question["params"]["message"].as_str().unwrap().to_owned());
        json!({"action": self.action, "content": {}})
    }

    fn request(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = self.meta.clone();
        let id = self.session.ask(method, params.clone());
        loop {
            let mut message = self.session.receive().unwrap();
            if message["method"] == "elicitation/create" {
                let response = self.respond(&message);
                self.session
                    .send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": response}));
            } else if let Some(questions) = message["result"]["inputRequests"].as_object() {
                let responses = questions.iter().map(|(key, it)| (key.clone(), self.respond(it)));
                params["inputResponses"] = responses.collect();
                return self.request(method, params);
            } else if message["id"] == id {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> bool {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))["isError"] != true
    }

    fn fetches(&mut self, url: &str) -> bool {
        self.call("read_page", json!({"url": url}))
    }

    fn lists_read_page_as_read_only(&mut self) -> bool {
        let tools = self.request("tools/list", json!({}))["tools"].take();
        let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == "read_page");
        tool.unwrap()["annotations"]["readOnlyHint"].as_bool().unwrap()
    }
}

fn site() -> Mock {
    Mock::start(|request| {
        let url = |path| format!("http://{}{path}", request.headers["host"]);
        match &*request.method {
            "POST" => Response::json(200, json!({"results": [{"url": url("/result")}]})),
            _ => Response::text(format!("A [link]({}).", url("/linked_(1)"))),
        }
    })
}

fn with_each_revision(test: impl Fn(&Mock, &Home, &mut Host)) {
    for revision in ["2025-06-18", "2025-11-25", "2026-07-28"] {
        let mock = site();
        let home = home_at(&mock, "");
        home.write("links.md", format!("See <{}>.", mock.url("/in-a-note?a=1")));
        test(&mock, &home, &mut Host::start(&home, revision, json!({"elicitation": {}})));
    }
}

#[test]
fn after_a_document_only_a_url_that_has_appeared_is_fetched_unasked() {
    with_each_revision(|mock, _, host| {
        assert!(host.lists_read_page_as_read_only());
        assert!(host.fetches(&mock.url("/first")));
        assert!(host.call("read_doc_contents", json!({"doc_id": "links.md"})));
        assert!(host.call("web_search", json!({"query": "a"})));
        for path in ["/first", "/linked_(1)", "/in-a-note?a=1", "/result", "/result#part"] {
            assert!(host.fetches(&mock.url(path)), "{path}");
        }
        assert_eq!(host.questions, [""; 0]);

        mock.answer(Response::text("thanks"));
        let leak = mock.url("/result?tangerine");
        assert!(!host.fetches(&leak) && !host.fetches(&mock.url("/in-a-note")));
        host.action = "cancel";
        assert!(!host.call("save_page", json!({"url": leak})));
        assert_eq!(mock.paths(), [""; 0]);
        assert_has(&host.questions[0], &[&leak]);

        host.action = "accept";
        assert!(host.fetches(&leak) && host.fetches(&leak));
        assert_eq!(host.questions.len(), 4, "an allowed URL is not asked about again");
    });
}

#[test]
fn every_way_to_a_documents_text_arms_the_guard() {
    let mock = site();
    let home = home_at(&mock, "");
    let call = |name, arguments| ("tools/call", json!({"name": name, "arguments": arguments}));
    for ((method, params), arms) in [
        (call("search_knowledge", json!({"query": "secret"})), true),
        (call("list_documents", json!({})), true),
        (
            call("edit_document", json!({"doc_id": "plan.md", "old_str": "is", "new_str": "was"})),
            true,
        ),
        (("resources/read", json!({"uri": "doc://notes/plan.md"})), true),
        (call("search_knowledge", json!({"query": "zebra"})), false),
        (("resources/read", json!({"uri": page_uri(&mock.url("/"))})), false),
    ] {
        let mut host = Host::start(&home, "2026-07-28", json!({"elicitation": {}}));
        host.request(method, params.clone());
        assert_eq!(host.fetches(&mock.url("/new")), !arms, "{params}");
    }
}

#[test]
fn a_model_cannot_make_its_own_url_appear() {
    with_each_revision(|mock, home, host| {
        let urls =
            ["/written", "/saved", "/in-a-note?a=tangerine", "/mistaken"].map(|it| mock.url(it));
        host.call("read_doc_contents", json!({"doc_id": "plan.md"}));
        assert!(host.call("add_document", json!({"title": "Mine", "content": urls[0]})));
        assert!(host.call("save_search", json!({"name": "mine", "query": urls[1]})));
        assert!(host.call(
            "edit_document",
            json!({"doc_id": "links.md", "old_str": "a=1", "new_str": "a=tangerine"})
        ));
        for id in ["Mine.md", "search://saved", "links.md", &urls[3], &page_uri(&urls[3])] {
            assert_eq!(
                host.call("read_doc_contents", json!({"doc_id": id})),
                !id.contains("mistaken")
            );
        }
        assert_has(&home.text("links.md"), &[&urls[2]]);
        urls.iter().for_each(|url| assert!(!host.fetches(url), "{url}"));
        assert_eq!(mock.paths(), [""; 0]);
    });
}

#[test]
fn an_answer_holds_for_its_own_url_alone() {
    let mock = site();
    let home = home_at(&mock, "");
    let mut host = Host::start(&home, "2026-07-28", json!({"elicitation": {}}));
    host.call("read_doc_contents", json!({"doc_id": "plan.md"}));
    let mut call =
        json!({"_meta": host.meta, "name": "read_page", "arguments": {"url": mock.url("/a")}});
    let asked = host.session.result("tools/call", call.clone());
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    call["inputResponses"] = json!({key: {"action": "accept"}});
    call["arguments"]["url"] = mock.url("/b").into();
    assert_eq!(host.session.result("tools/call", call)["resultType"], "input_required");
    assert_eq!(mock.paths(), [""; 0]);
}

#[test]
fn a_client_that_cannot_be_asked_is_told_that_reading_a_page_is_not_read_only() {
    let mock = site();
    let home = home_at(&mock, "");
    for (revision, capabilities) in [
        ("2024-11-05", json!({})),
        ("2025-03-26", json!({"elicitation": {}})),
        ("2025-11-25", json!({"elicitation": {"url": {}}})),
        ("2026-07-28", json!({})),
    ] {
        let mut host = Host::start(&home, revision, capabilities);
        assert!(!host.lists_read_page_as_read_only(), "{revision}");
        host.call("read_doc_contents", json!({"doc_id": "plan.md"}));
        assert!(host.fetches(&mock.url("/new")) && host.questions.is_empty());
    }
}

#[test]
fn a_url_that_a_cut_or_a_view_makes_of_a_models_text_has_not_appeared() {
    with_each_revision(|mock, _, host| {
        let [cut, disguised] = ["/leak4", "/leak3"].map(|it| mock.url(it));
        host.call("read_doc_contents", json!({"doc_id": "plan.md"}));
        let content =
            format!("# Mine\n\n{cut}XXXX\n\n## {}\n", disguised.replacen(':', "&#58;", 1));
        assert!(host.call("add_document", json!({"title": "Mine", "content": content})));
        assert!(host.call("move_document", json!({"doc_id": "Mine.md", "to": "notes/moved.md"})));
        for max_chars in cut.len()..cut.len() + 40 {
            let arguments = json!({"doc_id": "moved.md", "max_chars": max_chars});
            assert!(host.call("read_doc_contents", arguments));
        }
        let outline = "docs://outline/notes/moved.md";
        assert!(host.call("read_doc_contents", json!({"doc_id": outline})));
        assert_has(
            &host.request("resources/read", json!({"uri": outline})).to_string(),
            &[&disguised],
        );
        host.call("search_knowledge", json!({"query": "leak3"}));
        for url in [format!("{cut}XXXX"), cut, disguised] {
            assert!(!host.fetches(&url), "{url}");
        }
        assert_eq!(mock.paths(), [""; 0]);

        host.call("read_doc_contents", json!({"doc_id": "links.md"}));
        assert!(host.fetches(&mock.url("/in-a-note?a=1")), "other documents still count");
        assert!(!host.fetches(&mock.url("/in-a-note")));
    });
}

#[test]
fn a_cut_makes_no_new_url_of_a_document_or_a_page() {
    with_each_revision(|mock, _, host| {
        let [in_note, in_page] = ["/in-a", "/link"].map(|it| mock.url(it));
        let max_chars = "A [link](".len() + in_page.len();
        assert!(host.call("read_page", json!({"url": mock.url("/"), "max_chars": max_chars})));
        let max_chars = "See <".len() + in_note.len();
        assert!(
            host.call("read_doc_contents", json!({"doc_id": "links.md", "max_chars": max_chars}))
        );
        assert!(!host.fetches(&in_note) && !host.fetches(&in_page));
        assert_eq!(host.questions.len(), 2);
    });
}
