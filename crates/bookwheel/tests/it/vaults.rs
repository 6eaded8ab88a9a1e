//! The habits of Obsidian, Hugo and Zola.

use serde_json::json;

use crate::support::{Home, assert_has, column};

#[test]
fn toml_front_matter_gives_titles_and_tags_and_keeps_its_bytes() {
    let hugo = "+++\r\n# draft settings\r\ntitle = 'Oven'\r\ntags = [\"baking\", \"old\"] # two\r\ncolor = \"a #blue\"\r\n+++\r\nHot.\r\n";
    let zola = "+++\ntitle = \"Rye\"\n[taxonomies]\nauthors = []\n+++\nDark.\n";
    let home = Home::with(&[("hugo.md", hugo), ("zola.md", zola)]);
    let mut session = home.serve();
    assert_eq!(column(&session.read_json("docs://tags"), "tag"), ["baking", "old"]);
    assert_eq!(column(&session.read_json("docs://tags/old"), "title"), ["Oven"]);

    session.tool(
        "tag_documents",
        json!({"doc_ids": ["hugo", "zola"], "add": ["new"], "remove": ["old"]}),
    );
    assert_eq!(home.text("hugo.md"), hugo.replace("\"old\"", "\"new\""));
    assert_eq!(home.text("zola.md"), zola.replace("authors", "tags = [\"new\"]\nauthors"));
    for (name, text) in
        [("c", "+++\ntags = [\n  'a', # why\n]\n+++\n"), ("u", "+++\nTags = ['a']\n+++\n")]
    {
        home.write(&format!("{name}.md"), text);
    }
    session.refusal("tag_documents", json!({"doc_ids": ["notes/c.md"], "add": ["b"]}));
    session.tool("tag_documents", json!({"doc_ids": ["notes/u.md"], "add": ["b"]}));
    assert_eq!(home.text("u.md"), "+++\nTags = [\"a\", \"b\"]\n+++\n");
    session.tool(
        "add_document",
        json!({"title": "Post", "content": "+++\ndraft = true\n+++\nBody\n", "tags": ["a"]}),
    );
    assert_eq!(
        home.text("Post.md"),
        "+++\ntags = [\"a\"]\ntitle = \"Post\"\ndraft = true\n+++\nBody\n"
    );
}

#[test]
fn a_renamed_tag_stays_with_its_task_and_nested_tags_are_named() {
    let home = Home::with(&[("a.md", "- [ ] Order tiles #todo\n"), ("b.md", "#todo/later\n")]);
    let answer = home
        .serve()
        .tool("tag_documents", json!({"with_tag": "todo", "add": ["task"], "remove": ["todo"]}));
    assert_has(&answer, &["Retagged 1 document", "todo/later"]);
    assert_eq!(home.text("a.md"), "- [ ] Order tiles #task\n");
}

#[test]
fn links_by_alias_and_to_blocks_read() {
    let maria =
        "---\naliases: [Mia]\n---\n# Facts\nAllergic to\npeanuts. ^food\n\n- one\n- two ^second\n";
    let home = Home::with(&[("People/Maria Keller.md", maria)]);
    let mut session = home.serve();
    for (link, start) in [
        ("[[Mia]]", maria),
        ("![[Maria Keller#^food|x]]", "Allergic to\npeanuts. ^food\n\n["),
        ("[[mia#^second]]", "- two ^second\n\n["),
    ] {
        let text = session.tool("read_doc_contents", json!({"doc_id": link}));
        assert!(text.starts_with(start), "{link}: {text}");
    }
    session.refusal("delete_document", json!({"doc_id": "[[Mia]]"}));
    assert_has(
        &session.refusal("delete_document", json!({"doc_id": "Mia"})),
        &["People/Maria Keller.md"],
    );
    assert_has(
        &session.refusal("move_document", json!({"doc_id": "notes/People/", "to": "x"})),
        &["is a directory"],
    );
}

#[test]
fn a_changelog_is_not_titled_by_its_first_entry_and_titles_complete() {
    let home = Home::with(&[
        ("CHANGES.md", "# 1.41.0 (May)\nNew.\n# 1.40.0 (April)\nOld.\n"),
        ("k.md", "# 2024 Kitchen renovation\n# 1 Summary\n"),
    ]);
    let mut session = home.serve();
    assert_eq!(session.search(json!({"query": "old"}))["hits"][0]["title"], "CHANGES");
    for (typed, value) in [("CHANGES.md#1.40.0", "CHANGES.md#1400-april"), ("renov", "notes/k.md")]
    {
        let template = json!({"type": "ref/resource", "uri": "doc://{+doc_id}"});
        let asked = json!({"ref": template, "argument": {"name": "doc_id", "value": typed}});
        assert_eq!(session.result("completion/complete", asked)["completion"]["values"][0], value);
    }
}

#[test]
fn reorganising_a_vault_leaves_no_broken_link_stray_word_or_twin_directory() {
    let health =
        "Blood group A. ^blood\n\nInsured for ten years. #done #old\n\n終。\u{3000}#done #old";
    let home = Home::with(&[("People/Health.md", health), ("Home.md", "![[Health#^blood]]")]);
    let mut session = home.serve();
    let moving = json!({"doc_id": "Health", "to": "Health [2027].md"});
    assert_has(&session.refusal("move_document", moving), &["notes/Home.md", "wiki link"]);

    let version = session.read_json("docs://outline/Health")["version"].take();
    let block = json!({"doc_id": "Health#^blood", "content": "Group O.", "mode": "replace", "version": version});
    session.tool("write_section", block);
    session.tool("tag_documents", json!({"doc_ids": ["Health"], "remove": ["done", "old"]}));
    assert_eq!(
        home.text("People/Health.md"),
        "Group O. ^blood\n\nInsured for ten years.\n\n終。\u{3000}"
    );

    let added =
        session.tool("add_document", json!({"title": "Kim", "content": "x", "path": "people"}));
    assert_eq!(added, "Created doc://notes/People/Kim.md");
    session.tool("move_document", json!({"doc_id": "Home.md", "to": "PEOPLE/"}));
    assert!(home.note("People/Home.md").exists());

    session.tool("add_document", json!({"title": "Health", "content": "x"}));
    session.tool("delete_document", json!({"doc_id": "notes/Health.md"}));
    let refusal = session.refusal("read_doc_contents", json!({"doc_id": "Health.md"}));
    assert_has(&refusal, &["no longer exists", "notes/People/Health.md"]);
}

#[test]
fn versions_days_and_codes_are_found_and_snippets_say_something() {
    let changelog = "# 1.5.0\n\nAdd a vectored write, and speed up the copying of long buffers.\n\n\
                     # 0.5.1\n\nFix 1 of 5 leaks.\n\n# 0.1.5 (December 30)\n\nFirst.\n";
    let home = Home::with(&[
        ("bytes.md", changelog),
        ("2026-12-30.md", "# 2026-12-30\n\n## Log\n\nSkated on the pond.\n"),
        ("Insurance.md", "# Insurance\n\nRenews on 3 May for LD19 XKP.\n\n#finance #car\n"),
        ("Cache.md", "# Cache\n\nKeeps tarballs.\n\n## See also\n\n- [clean install](ci.md)\n"),
        (
            "ci.md",
            "# CI\n\nA clean install removes what was there, and then follows the lock file.\n",
        ),
    ]);
    let mut session = home.serve();
    assert_eq!(session.find("bytes 1.5.0")[0], "bytes.md#150");
    assert_eq!(session.find("clean install")[0], "ci.md#ci");
    let mut snippet =
        |query| session.search(json!({"query": query}))["hits"][0]["snippet"].to_string();
    assert_has(&snippet("what happened on 30 December 2026"), &["Skated"]);
    assert_has(&snippet("car"), &["Renews on 3 May"]);
    assert_has(&snippet("LD19XKP"), &["LD19 XKP"]);
}
