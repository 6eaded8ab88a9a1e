use serde_json::json;

use crate::search::LEAVE;
use crate::support::{Home, assert_has, column};

const NESTED: &str =
    "## A\none\n### A1\ntwo\n## B\n```sh\n# comment\n```\n## B\nagain\n## Tasks (May)\nx\n";

#[test]
fn fragments_read_sections_and_lines() {
    let home = Home::with(&[("n.md", NESTED)]);
    let mut session = home.serve();
    assert_eq!(session.read("doc://notes/n.md"), NESTED);
    assert_eq!(session.read("doc://notes/n.md#a"), "## A\none\n### A1\ntwo\n");
    assert_eq!(session.read("docs://documents/notes/n.md#b-1"), "## B\nagain\n");
    assert_eq!(session.read("doc://notes/n.md#Tasks%20(May)"), "## Tasks (May)\nx\n");
    assert_eq!(session.read("doc://notes/n.md#L2-L3"), "one\n### A1\n");
    assert_eq!(session.read("doc://notes/n.md#L12-L99"), "x\n");
    let mut refusal = |id: &str| session.refusal("read_doc_contents", json!({"doc_id": id}));
    assert_has(&refusal("n.md#tasks"), &["#tasks-may, #a, #a1, #b, #b-1"]);
    assert_has(&refusal("n.md#L40"), &["#L1-L12"]);
    assert_has(&refusal("n.md#page=2"), &["no pages"]);
}

#[test]
fn a_document_answers_to_every_spelling_of_its_name() {
    let home =
        Home::with(&[("policies/AI security.md", "body"), ("a/same.md", ""), ("b/same.md", "")]);
    let mut session = home.serve();
    let absolute = home.note("policies/AI security.md").canonicalize().unwrap();
    for id in [
        "notes/policies/AI security.md",
        "doc://notes/policies/AI%20security.md",
        "doc://notes%2Fpolicies%2FAI%20security.md",
        "DOC://NOTES/policies/AI security.md",
        "policies/AI security.md",
        "ai security",
        absolute.to_str().unwrap(),
    ] {
        assert!(
            session.tool("read_doc_contents", json!({"doc_id": id})).starts_with("body\n"),
            "{id}"
        );
    }
    let mut refusal = |id: &str| session.refusal("read_doc_contents", json!({"doc_id": id}));
    assert_has(&refusal("same.md"), &["notes/a/same.md, notes/b/same.md"]);
    assert_has(&refusal("notes/AI secruity.md"), &["notes/policies/AI security.md"]);
    let missing = session.request("resources/read", json!({"uri": "doc://notes/zzz.md"}));
    assert_eq!(missing["error"]["code"], -32002);
}

#[test]
fn awkward_names_read_by_their_addresses() {
    let names =
        ["C# notes.md", "why?.md", "100%.md", "a%20b.md", "a b.md", "cafe\u{301}.md", "a+b.md"];
    let home = Home::with(&names.map(|name| (name, name)));
    let mut session = home.serve();
    let listed = session.result("resources/list", json!({}))["resources"].take();
    let documents = column(&listed, "uri").into_iter().zip(column(&listed, "name")).skip(3);
    for (uri, id) in documents {
        assert_eq!(format!("notes/{}", session.read(&uri)), id);
        assert!(session.tool("read_doc_contents", json!({"doc_id": id})).starts_with(&id[6..]));
    }
    assert_eq!(listed.as_array().unwrap().len(), 3 + names.len());
    assert_eq!(session.read("doc://notes/caf%C3%A9.md"), "cafe\u{301}.md");
}

#[test]
fn a_cut_answer_gives_the_outline_and_goes_on_without_loss() {
    let text = format!("# Top\n{}## Later\n{}", "한글 words\n".repeat(30), "more\n".repeat(30));
    let home = Home::with(&[("long.md", &text)]);
    let mut session = home.serve();
    let first = session.tool("read_doc_contents", json!({"doc_id": "long.md", "max_chars": 100}));
    assert_has(&first, &["of 435", "offset=96", "#later"]);
    let rest = session.tool("read_doc_contents", json!({"doc_id": "long.md", "offset": 96}));
    let body = |answer: &str| answer.split_once("\n[doc://").unwrap().0.to_owned();
    assert_eq!(body(&first) + &body(&rest), text);
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": "long.md", "offset": 999})),
        &["435"],
    );
}

#[test]
fn the_list_has_fixed_resources_then_the_newest_documents_in_pages() {
    let home = Home::new();
    (0..600).for_each(|number| home.write(&format!("{number}.txt"), "x"));
    home.write("leave.md", LEAVE);
    let tomorrow = std::time::SystemTime::now() + std::time::Duration::from_secs(86_400);
    std::fs::File::open(home.note("leave.md")).unwrap().set_modified(tomorrow).unwrap();
    let mut session = home.serve();
    let first = session.result("resources/list", json!({}));
    let uris = column(&first["resources"], "uri");
    assert_eq!(
        uris[..4],
        ["docs://documents", "docs://tags", "docs://status", "doc://notes/leave.md"]
    );
    let leave = &first["resources"][3];
    assert_eq!((&leave["title"], &leave["mimeType"]), (&json!("Leave"), &json!("text/markdown")));
    assert_eq!(leave["size"], LEAVE.len());
    assert!(leave["annotations"]["lastModified"].is_string());
    let second = session.result("resources/list", json!({"cursor": first["nextCursor"]}));
    assert_eq!(uris.len() + column(&second["resources"], "uri").len(), 604);
    assert_eq!(
        session.request("resources/list", json!({"cursor": "nonsense"}))["error"]["code"],
        -32602
    );

    let page = session.tool("list_documents", json!({}));
    assert_has(&page, &["50 of 601 documents"]);
    let cursor = page.split('"').nth(1).unwrap();
    let next = session.tool("list_documents", json!({"cursor": cursor}));
    assert!(next.lines().skip(1).all(|line| !page.contains(line)));
    assert_has(&session.tool("list_documents", json!({"tag": "policy"})), &["1 of 1", "leave.md"]);
    assert_eq!(session.read_json("docs://documents").as_array().unwrap().len(), 601);
}

#[test]
fn an_outline_has_headings_tags_and_links_both_ways() {
    let home = Home::with(&[
        (
            "hr/Leave.md",
            &format!("{LEAVE}See [pay](../pay%20scale.md#top), [[Nowhere]] and #urgent.\n"),
        ),
        ("pay scale.md", "[[leave#Sick days|off]]"),
        ("index.md", "[leave][l]\n\n[l]: /hr/Leave.md"),
        ("other/Leave.md", "Another."),
        ("other/near.md", "[[Leave]]"),
    ]);
    let mut session = home.serve();
    let outline = session.read_json("docs://outline/notes/hr/Leave.md");
    assert_eq!(column(&outline["headings"], "uri")[1], "doc://notes/hr/Leave.md#parental-leave");
    assert_eq!(outline["headings"][1]["size"], 63);
    assert_eq!(outline["tags"], json!(["hr", "policy/leave", "urgent"]));
    assert_eq!(outline["links_out"], json!(["doc://notes/pay%20scale.md"]));
    assert_eq!(outline["links_in"], json!(["doc://notes/index.md", "doc://notes/pay%20scale.md"]));
    assert_eq!(outline["unresolved_links"], json!(["Nowhere"]));
    assert_eq!(session.read_json("docs://tags")[0], json!({"tag": "hr", "count": 1}));
    assert_eq!(
        column(&session.read_json("docs://tags/policy%2Fleave"), "id"),
        ["notes/hr/Leave.md"]
    );
    assert_has(
        &session.tool("read_doc_contents", json!({"doc_id": "docs://tags"})),
        &["\"urgent\""],
    );
}

#[test]
fn mime_types_are_true_and_the_original_is_the_bytes() {
    let home = Home::with(&[("a.ts", "let a"), ("Makefile", "all:"), ("b.md", "\u{feff}hi")]);
    let mut session = home.serve();
    assert_eq!(session.contents("doc://notes/a.ts")["mimeType"], "text/typescript");
    assert_eq!(session.contents("doc://notes/Makefile")["mimeType"], "text/plain");
    let original = session.contents("docs://original/notes/b.md");
    assert_eq!(
        (&original["blob"], &original["mimeType"]),
        (&json!("77u/aGk="), &json!("text/markdown"))
    );
}

#[test]
fn ids_sections_and_tags_complete_fuzzily() {
    let home = Home::with(&[("policies/leave.md", LEAVE), ("plan.md", "")]);
    let mut session = home.serve();
    let mut complete = |template: &str, name: &str, value: &str| {
        let params = json!({"ref": {"type": "ref/resource", "uri": template}, "argument": {"name": name, "value": value}});
        session.result("completion/complete", params)["completion"]["values"].take()
    };
    assert_eq!(complete("doc://{+doc_id}", "doc_id", "polLve"), json!(["notes/policies/leave.md"]));
    assert_eq!(complete("docs://outline/{+doc_id}", "doc_id", "").as_array().unwrap().len(), 2);
    assert_eq!(
        complete("doc://{+doc_id}", "doc_id", "leave.md#sck"),
        json!(["leave.md#sick-days"])
    );
    assert_eq!(complete("docs://tags/{tag}", "tag", "plv"), json!(["policy/leave"]));
}

#[test]
fn a_wiki_link_a_file_url_and_a_windows_path_name_a_document_but_a_backup_is_none() {
    let home =
        Home::with(&[("d/My plan.md", "# Top\nwords"), ("d/My plan.md~", "old"), ("~$x.docx", "")]);
    let url = bookwheel_core::file_url(&home.note("d/My plan.md").canonicalize().unwrap());
    for name in ["[[My plan#Top|label]]", &url, "notes\\d\\My plan.md"] {
        assert_eq!(home.run(&["read", name]), "# Top\nwords", "{name}");
    }
    assert_eq!(home.json(&["read", "docs://documents"]), json!(["notes/d/My plan.md"]));
}
