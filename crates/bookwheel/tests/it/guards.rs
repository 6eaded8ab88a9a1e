use std::fs;

use serde_json::json;

use crate::support::{Home, Session, assert_has, column, failed};

fn assert_out_of_reach(session: &mut Session, id: &str) {
    for (tool, arguments) in [
        ("read_doc_contents", json!({"doc_id": id})),
        ("edit_document", json!({"doc_id": id, "old_str": "s3cret", "new_str": "x"})),
        ("write_section", json!({"doc_id": id, "content": "x", "create": true})),
        ("add_document", json!({"title": "x", "content": "x", "path": id})),
        ("move_document", json!({"doc_id": "notes/open.md", "to": id})),
        ("move_document", json!({"doc_id": id, "to": "notes/stolen.md"})),
        ("delete_document", json!({"doc_id": id})),
    ] {
        let answer = session.try_tool(tool, arguments);
        assert!(answer.as_ref().is_err_and(|it| !it.contains("s3cret")), "{tool} {id}: {answer:?}");
    }
    for view in ["doc://", "docs://original/", "docs://outline/", "docs://history/"] {
        assert!(
            session.request("resources/read", json!({"uri": format!("{view}{id}")}))["error"]
                .is_object()
        );
    }
}

#[test]
fn nothing_reaches_outside_or_to_what_the_rules_hide() {
    let home = Home::with(&[
        ("open.md", "open"),
        (".gitignore", "\u{feff}build/\r\n*.key.md\r\n"),
        ("sub/.ignore", "local.md"),
        (".bookwheelignore", "diary.md"),
    ]);
    let hidden = [
        "../outside.md",
        ".env.md",
        ".git/config.md",
        "build/out.md",
        "a.key.md",
        "sub/local.md",
        "sub/diary.md",
    ];
    hidden.iter().for_each(|path| home.write(path, "s3cret"));
    let mut session = home.serve();
    for path in hidden.iter().chain(&["sub/../../outside.md", "sub/../.env.md", "./.env.md"]) {
        assert_out_of_reach(&mut session, &format!("notes/{path}"));
    }
    assert_out_of_reach(&mut session, "doc://notes/%2E%2E/outside.md");
    assert_out_of_reach(&mut session, home.path("outside.md").to_str().unwrap());
    assert!(session.find("s3cret").is_empty());
    assert_eq!(session.search(json!({"query": "s3cret", "exact": true}))["total"], 0);
    assert_eq!(session.read_json("docs://documents"), json!(["notes/open.md"]));
    let left_out = json!({"hidden": 5, "gitignore": 2, "ignore": 1, "bookwheelignore": 1});
    assert_eq!(session.read_json("docs://status")["folders"][0]["left_out"], left_out);
    hidden.iter().for_each(|path| assert_eq!(home.text(path), "s3cret"));
}

#[cfg(unix)]
#[test]
fn links_lead_only_to_documents_and_a_pipe_holds_up_nothing() {
    use std::os::unix::fs::symlink;
    let home =
        Home::with(&[("open.md", "open"), (".env", "s3cret"), ("../out/secret.md", "s3cret")]);
    for (target, link) in [
        ("../out/secret.md", "out.md"),
        ("../out", "dir"),
        (".env", "env.md"),
        ("open.md", "alias.md"),
        ("loop.md", "loop.md"),
    ] {
        symlink(target, home.note(link)).unwrap();
    }
    assert!(
        std::process::Command::new("mkfifo").arg(home.note("pipe.md")).status().unwrap().success()
    );
    let mut session = home.serve();
    for path in ["out.md", "dir/secret.md", "dir/new.md", "env.md", "loop.md", "pipe.md"] {
        assert_out_of_reach(&mut session, &format!("notes/{path}"));
    }
    assert!(session.find("s3cret").is_empty());
    session.edit("notes/alias.md", "open", "edited");
    assert!(home.text("open.md") == "edited" && home.note("alias.md").is_symlink());
}

#[test]
fn an_exception_brings_back_hidden_and_ignored_files() {
    let home = Home::with(&[
        (".gitignore", "build/\n*.log\n!.env"),
        (".bookwheelignore", "!.github/\n!build/report.md\n!keep.log"),
        (".github/ci.yml", "x"),
        (".env", "x"),
        ("build/report.md", "x"),
        ("build/other.md", "x"),
        ("keep.log", "x"),
    ]);
    let ids = json!(["notes/.github/ci.yml", "notes/build/report.md", "notes/keep.log"]);
    assert_eq!(home.serve().read_json("docs://documents"), ids);
}

#[test]
fn our_own_state_inside_a_folder_is_no_document() {
    let home = Home::with(&[("a.md", "one")]);
    let mut session =
        Session::start(home.command(&["serve"]).env("BOOKWHEEL_HOME", home.note("state")));
    session.edit("a.md", "one", "two");
    assert_eq!(session.read_json("docs://documents"), json!(["notes/a.md"]));
}

#[test]
fn files_that_cannot_be_read_are_named_in_status() {
    let home =
        Home::with(&[("good.md", "gears"), ("binary.md", "a\0b"), ("program", "\0\x01\x02")]);
    fs::File::create(home.note("huge.txt"))
        .unwrap()
        .set_len(bookwheel_convert::MAX_FILE_BYTES + 1)
        .unwrap();
    let mut session = home.serve();
    assert_eq!(session.find("gears"), ["good.md"]);
    let skipped = session.read_json("docs://status")["folders"][0]["skipped"].take();
    assert_eq!(column(&skipped, "id"), ["notes/binary.md", "notes/huge.txt", "notes/program"]);
    assert_has(&column(&skipped, "reason").concat(), &["not text", "too large"]);
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": "huge.txt"})),
        &["too large"],
    );
}

#[test]
fn read_only_holds_for_tools_commands_and_the_way_round() {
    let home = Home::with(&[("a.md", "[[b]]"), ("b.md", "b"), ("book/c.md", "[[b]]")]);
    home.serve().edit("book/c.md", "]]", "]]!");
    home.write(
        "../home/config.toml",
        "[folders]\nnotes = '../notes'\nbook = { path = '../notes/book', read_only = true }",
    );
    let mut session = Session::start(home.bare_command().arg("serve"));
    for id in ["book/c.md", "notes/book/c.md"] {
        assert_has(&session.refusal("delete_document", json!({"doc_id": id})), &["read-only"]);
        assert_has(
            &session.refusal(
                "move_document",
                json!({"doc_id": "a.md", "to": id.replace("c.md", "a.md")}),
            ),
            &["read-only"],
        );
        assert_has(&failed(home.bare_command().args(["restore", id]), 1), &["read-only"]);
    }
    assert_has(
        &session.tool("move_document", json!({"doc_id": "b.md", "to": "z.md"})),
        &["read-only", "book/c.md"],
    );
    let mut by_flag = home.serve();
    assert_has(
        &by_flag.refusal("delete_document", json!({"doc_id": "notes/book/c.md"})),
        &["read-only"],
    );
    assert_eq!((home.text("a.md"), home.text("book/c.md")), ("[[z]]".into(), "[[b]]!".into()));

    let mut session = Session::start(&mut home.command(&["serve", "--read-only"]));
    let tools = column(&session.result("tools/list", json!({}))["tools"], "name");
    assert_eq!(tools, ["list_documents", "read_doc_contents", "search_knowledge"]);
}

#[test]
fn indexing_changes_nothing_in_the_folder() {
    let home = Home::with(&[("a.md", "---\nbroken: [\n---\ntext\r\n")]);
    let before = fs::metadata(home.note("a.md")).unwrap().modified().unwrap();
    home.run(&["index"]);
    assert_eq!(fs::metadata(home.note("a.md")).unwrap().modified().unwrap(), before);
    assert_eq!(fs::read_dir(home.note("")).unwrap().count(), 1);
}
