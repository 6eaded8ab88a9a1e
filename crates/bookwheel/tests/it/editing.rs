use std::fs;

use serde_json::json;

use crate::support::{Home, Session, assert_has, column};

fn version(session: &mut Session, id: &str) -> String {
    let read = session.tool("read_doc_contents", json!({"doc_id": id}));
    read.rsplit_once("version: ").unwrap().1.trim_end_matches(']').to_owned()
}

#[test]
fn a_write_is_found_by_the_very_next_search_in_any_process() {
    let home = Home::new();
    let (mut writer, mut other) = (home.serve(), home.serve());
    assert!(other.find("gearbox").is_empty());
    let added = writer
        .tool("add_document", json!({"title": "Log", "content": "A gearbox.", "tags": ["shop"]}));
    assert_eq!(added, "Created doc://notes/Log.md");
    assert_eq!(home.text("Log.md"), "---\ntags: [shop]\n---\n# Log\n\nA gearbox.");
    assert_eq!(other.find("gearbox"), ["Log.md#log"]);
    assert_has(&writer.edit("Log.md", "gearbox", "flywheel"), &["-A gearbox.", "+A flywheel."]);
    assert_eq!(other.find("flywheel"), ["Log.md#log"]);
    assert!(writer.find("gearbox").is_empty());
}

#[test]
fn adding_never_overwrites() {
    let home = Home::new();
    let mut session = home.serve();
    session.tool("add_document", json!({"title": "Log", "content": "first"}));
    assert_eq!(
        session.tool("add_document", json!({"title": "Log", "content": "second"})),
        "Created doc://notes/Log-2.md"
    );
    let refusal = session
        .refusal("add_document", json!({"title": "X", "content": "third", "path": "notes/Log.md"}));
    assert_has(&refusal, &["already exists"]);
    assert_eq!(home.text("Log.md"), "# Log\n\nfirst");
    assert_eq!(
        session.tool("add_document", json!({"title": "A", "content": "", "path": "new/dir"})),
        "Created doc://notes/new/dir/A.md"
    );
}

#[test]
fn any_title_gives_a_safe_name_and_reads_back() {
    let home = Home::new();
    let mut session = home.serve();
    let long = "한".repeat(300);
    for title in [
        "../x: \"y\"",
        "CON",
        &long,
        ".hidden",
        "a\n---\ntags: [evil]",
        "*bold* #tag [[link]]",
        "???",
    ] {
        for content in ["body", "# Another\nbody", "---\nowner: kim\ntitle: Old\n---\nbody"] {
            let added = session.tool("add_document", json!({"title": title, "content": content}));
            let outline = session.read_json(&added.replace("Created doc://", "docs://outline/"));
            assert_eq!((&outline["title"], &outline["tags"]), (&json!(title), &json!([])));
        }
    }
    let names: Vec<_> =
        fs::read_dir(home.note("")).unwrap().map(|it| it.unwrap().file_name()).collect();
    assert_eq!(names.len(), 21);
    assert!(names.iter().all(|name| name.len() < 140 && name != "CON.md"));
}

#[test]
fn an_edit_changes_only_its_own_bytes() {
    let home = Home::with(&[
        ("crlf.md", "\u{feff}one\r\ntwo\r\nthree"),
        ("mixed.md", "a\r\nb\nc\r\n"),
        ("meta.md", "---\n# who\nowner:   kim  # for now\nlist: [ a,b ]\n---\n"),
    ]);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    home.write("utf16.txt", utf16("\u{feff}naïve plan"));
    home.write("latin1.txt", b"la fa\xe7ade est tr\xe8s \xe9l\xe9gante");
    let mut session = home.serve();
    session.edit("crlf.md", "one\ntwo", "1\n1.5\n2");
    assert_eq!(home.text("crlf.md"), "\u{feff}1\r\n1.5\r\n2\r\nthree");
    session.edit("mixed.md", "a\nb\nc", "a\nb\nC");
    assert_eq!(home.text("mixed.md"), "a\r\nb\nC\r\n");
    session.edit("meta.md", "kim", "lee");
    assert_eq!(home.text("meta.md"), "---\n# who\nowner:   lee  # for now\nlist: [ a,b ]\n---\n");
    session.edit("utf16.txt", "plan", "계획");
    assert_eq!(fs::read(home.note("utf16.txt")).unwrap(), utf16("\u{feff}naïve 계획"));
    session.edit("latin1.txt", "très", "déjà");
    let refusal = session.refusal(
        "edit_document",
        json!({"doc_id": "latin1.txt", "old_str": "est", "new_str": "是"}),
    );
    assert_has(&refusal, &["windows-1252"]);
    assert_eq!(
        fs::read(home.note("latin1.txt")).unwrap(),
        b"la fa\xe7ade est d\xe9j\xe0 \xe9l\xe9gante"
    );
}

#[cfg(unix)]
#[test]
fn an_edit_keeps_the_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::with(&[("run.sh", "echo a")]);
    fs::set_permissions(home.note("run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    let mut session = home.serve();
    session.edit("run.sh", "a", "b");
    session.tool("delete_document", json!({"doc_id": "run.sh"}));
    session.tool("restore_document", json!({"doc_id": "run.sh"}));
    assert_eq!(fs::metadata(home.note("run.sh")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn an_edit_that_is_unclear_is_refused_with_a_way_on() {
    let text = "# A\nthe cat sat\n# B\nthe cat ran, aaa\n";
    let home = Home::with(&[("plan-a.md", text)]);
    let mut session = home.serve();
    let mut refusal = |id: &str, old: &str| {
        session.refusal("edit_document", json!({"doc_id": id, "old_str": old, "new_str": "x"}))
    };
    assert_has(&refusal("plan-c.md", "cat"), &["notes/plan-a.md"]);
    assert_has(&refusal("plan-a.md", "cat"), &["lines 2, 4", "replace_all"]);
    assert_has(&refusal("plan-a.md", "aa"), &["2 times"]);
    assert_has(&refusal("plan-a.md", "the  cat sits"), &["line 2: the cat sat"]);
    assert_has(&refusal("plan-a.md", ""), &["empty"]);
    assert_eq!((home.text("plan-a.md").as_str(), home.note("plan-c.md").exists()), (text, false));

    session.edit("plan-a.md#b", "cat", "dog");
    session.tool(
        "edit_document",
        json!({"doc_id": "plan-a.md", "old_str": "the", "new_str": "$1", "replace_all": true}),
    );
    assert_eq!(home.text("plan-a.md"), "# A\n$1 cat sat\n# B\n$1 dog ran, aaa\n");
}

#[test]
fn appending_fits_in_with_what_is_there() {
    let home = Home::with(&[
        ("a.md", "# Todo\r\n\r\n- one\r\n\r\n# Notes\r\nText"),
        ("app.log", "started\n"),
    ]);
    let mut session = home.serve();
    let mut append = |id: &str, content: &str| {
        session.tool("write_section", json!({"doc_id": id, "content": content}))
    };
    append("a.md#todo", "- two");
    append("a.md", "More\ntext");
    append("app.log", "stopped");
    assert_eq!(
        home.text("a.md"),
        "# Todo\r\n\r\n- one\r\n- two\r\n\r\n# Notes\r\nText\r\n\r\nMore\r\ntext\r\n"
    );
    assert_eq!(home.text("app.log"), "started\nstopped\n");
}

#[test]
fn a_document_or_section_is_made_only_when_asked() {
    let home = Home::new();
    let mut session = home.serve();
    assert_has(
        &session.refusal("write_section", json!({"doc_id": "notes/day/log.md", "content": "a"})),
        &["`create`"],
    );
    session.tool(
        "write_section",
        json!({"doc_id": "notes/day/log.md", "content": "a", "create": true}),
    );
    assert_has(
        &session.refusal("write_section", json!({"doc_id": "log.md#Later", "content": "b"})),
        &["no sections"],
    );
    session
        .tool("write_section", json!({"doc_id": "log.md#Later", "content": "b", "create": true}));
    assert_eq!(home.text("day/log.md"), "a\n\n## Later\n\nb\n");
}

#[test]
fn replacing_needs_the_version_that_a_read_showed() {
    let home = Home::with(&[("a.md", "---\nk: v\n---\n# A\n\nold\n## A1\nold\n\n# B\nkept\n")]);
    let mut session = home.serve();
    let replace = |id: &str, content: &str, version: &str| json!({"doc_id": id, "content": content, "mode": "replace", "version": version});
    assert_has(
        &session.refusal(
            "write_section",
            json!({"doc_id": "a.md#a", "content": "x", "mode": "replace"}),
        ),
        &["`version`"],
    );
    let first = version(&mut session, "a.md#a");
    session.tool("write_section", replace("a.md#a", "new", &first));
    assert_eq!(home.text("a.md"), "---\nk: v\n---\n# A\n\nnew\n\n# B\nkept\n");
    assert_has(
        &session.refusal("write_section", replace("a.md#a", "stale", &first)),
        &["Read it again"],
    );

    let second = version(&mut session, "a.md");
    session.tool("write_section", replace("a.md#b", "# C\nrenamed\n", &second));
    assert_eq!(home.text("a.md"), "---\nk: v\n---\n# A\n\nnew\n\n# C\nrenamed\n");
    let third = version(&mut session, "a.md");
    session.tool("write_section", replace("a.md", "all\n", &third));
    assert_eq!(home.text("a.md"), "---\nk: v\n---\nall\n");
}

#[test]
fn retagging_keeps_each_document_s_style_and_is_undone_as_one() {
    let before = [
        ("block.md", "---\ntags:\n  - old # why\n  - keep\n# note\nowner: kim\n---\nbody\n"),
        ("flow.md", "---\r\ntags: [Old, keep]\r\n---\r\n"),
        ("inline.md", "About #old things.\n\n#old #keep\n"),
        ("none.md", "Untagged.\n"),
    ];
    let home = Home::with(&before);
    let mut session = home.serve();
    assert_has(
        &session.tool(
            "tag_documents",
            json!({"with_tag": "old", "add": ["new: one"], "remove": ["old"]}),
        ),
        &["3 documents"],
    );
    assert_eq!(
        home.text("block.md"),
        "---\ntags:\n  - keep\n  - \"new: one\"\n# note\nowner: kim\n---\nbody\n"
    );
    assert_eq!(home.text("flow.md"), "---\r\ntags: [keep, \"new: one\"]\r\n---\r\n");
    assert_eq!(
        home.text("inline.md"),
        "---\ntags: [\"new: one\"]\n---\nAbout old things.\n\n#keep\n"
    );
    assert_eq!(column(&session.read_json("docs://tags"), "tag"), ["keep", "new: one"]);

    session.tool("restore_document", json!({"doc_id": "flow.md"}));
    before.iter().for_each(|(path, text)| assert_eq!(home.text(path), *text));
    assert_has(&session.refusal("tag_documents", json!({"add": ["x"]})), &["`doc_ids`"]);
}

#[test]
fn a_move_mends_links_in_both_directions_and_is_undone_as_one() {
    let before = [
        (
            "a/plan.md",
            "[up](../index.md#top) [pic](pic.png) [dir](../b/) [[index]] [web](https://example.org/plan.md)\n",
        ),
        ("a/pic.png", "x"),
        ("b/plan.md", "Another plan, which [this](plan.md) means.\n"),
        (
            "index.md",
            "[p](a/plan.md#x \"t\") [[a/plan|P]] `[[a/plan]]` [r] [d](doc://notes/a/plan.md)\r\n\r\n[r]: ./a/plan.md\r\n",
        ),
        ("a/near.md", "[[Plan#Goals]] ![[plan]]"),
    ];
    let home = Home::with(&before);
    let mut session = home.serve();
    assert_has(
        &session.refusal("move_document", json!({"doc_id": "a/plan.md", "to": "b/"})),
        &["already exists"],
    );
    session.tool("move_document", json!({"doc_id": "a/plan.md", "to": "notes/x/y/Big (new) plan"}));
    assert_eq!(
        home.text("x/y/Big (new) plan.md"),
        "[up](../../index.md#top) [pic](../../a/pic.png) [dir](../../b) [[index]] [web](https://example.org/plan.md)\n"
    );
    let path = "x/y/Big%20%28new%29%20plan.md";
    assert_eq!(
        home.text("index.md"),
        format!(
            "[p]({path}#x \"t\") [[x/y/Big (new) plan|P]] `[[a/plan]]` [r] [d](doc://notes/{path})\r\n\r\n[r]: ./{path}\r\n"
        )
    );
    assert_eq!(home.text("a/near.md"), "[[Big (new) plan#Goals]] ![[Big (new) plan]]");
    assert_eq!(home.text("b/plan.md"), before[2].1);

    session.tool("restore_document", json!({"doc_id": "notes/a/plan.md"}));
    before.iter().for_each(|(path, text)| assert_eq!(home.text(path), *text));
    assert!(!home.note("x/y/Big (new) plan.md").exists());
}

#[test]
fn a_former_name_never_comes_to_mean_a_lookalike() {
    let home =
        Home::with(&[("K.md", "big"), ("k.md", "small"), ("x.md", "top"), ("sub/x.md", "deep")]);
    let mut session = home.serve();
    session.tool("delete_document", json!({"doc_id": "notes/K.md"}));
    session.refusal("delete_document", json!({"doc_id": "notes/K.md"}));
    session.tool("restore_document", json!({"doc_id": "notes/K.md"}));
    assert_eq!([home.text("K.md"), home.text("k.md")], ["big", "small"]);
    session.tool("move_document", json!({"doc_id": "notes/x.md", "to": "y.md"}));
    assert_has(&session.tool("read_doc_contents", json!({"doc_id": "x.md"})), &["top", "y.md"]);
    session.tool("delete_document", json!({"doc_id": "y.md"}));
    session.refusal("delete_document", json!({"doc_id": "x.md"}));
    assert_eq!(home.text("sub/x.md"), "deep");
}

#[test]
fn a_change_that_would_spoil_a_file_is_refused_or_steered_clear() {
    let toml = "+++\ntags = [\"a\"\n+++\n";
    let home = Home::with(&[("Log.md", "It’s “so”\u{a0}here"), ("hugo.md", toml)]);
    let mut session = home.serve();
    assert_has(
        &session.refusal("tag_documents", json!({"doc_ids": ["hugo"], "add": ["b"]})),
        &["TOML"],
    );
    assert_has(
        &session.refusal("move_document", json!({"doc_id": "Log", "to": "a.pdf"})),
        &["convert"],
    );
    assert_has(
        &session.tool("add_document", json!({"title": "log", "content": ""})),
        &["log-2.md"],
    );
    let straight = json!({"doc_id": "Log.md", "old_str": "It's \"so\" here", "new_str": ""});
    assert_has(&session.refusal("edit_document", straight), &["line 1: It’s"]);
}

#[test]
fn appended_text_stays_with_its_heading_and_a_new_subsection_goes_last() {
    let home = Home::with(&[("a.md", "## Tasks\n- one\n\n### Sub\nsub\n")]);
    let mut session = home.serve();
    for content in ["- two", "### More"] {
        session.tool("write_section", json!({"doc_id": "a.md#tasks", "content": content}));
    }
    assert_eq!(home.text("a.md"), "## Tasks\n- one\n- two\n\n### Sub\nsub\n\n### More\n");
}

#[test]
fn a_move_mends_links_written_in_html() {
    let links = |to| format!("<img alt=\"a=b\" src='{to}'>\n\nSee <a href=\"{to}#top\">it</a>.\n");
    let home = Home::with(&[("a.md", &links("b.md")), ("b.md", "b")]);
    home.serve().tool("move_document", json!({"doc_id": "b.md", "to": "d/c.md"}));
    assert_eq!(home.text("a.md"), links("d/c.md"));
}
