use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Home, Session, assert_has, column, eventually, failed, succeeded};

/// A PDF with one line of text on each page.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: Vec<_> = (0..pages.len()).map(|page| format!("{} 0 R", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{}] /Count {} >>", kids.join(" "), pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for text in pages {
        let (contents, stream) =
            (objects.len() + 2, format!("BT /F1 12 Tf 72 600 Td ({text}) Tj ET"));
        let resources = "/Resources << /Font << /F1 3 0 R >> >> /MediaBox [0 0 612 792]";
        objects
            .push(format!("<< /Type /Page /Parent 2 0 R {resources} /Contents {contents} 0 R >>"));
        objects.push(format!("<< /Length {} >>\nstream\n{stream}\nendstream", stream.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n").into()
}

pub fn git(home: &Home, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(home.note("")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    succeeded(
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]).args(arguments),
    )
}

#[test]
fn a_pdf_is_found_and_read_by_page_watched_and_not_edited() {
    let home = Home::new();
    let report =
        pdf(&["The year began well for the firm.", "The gearbox was late again in spring."]);
    home.write("report.pdf", &report);
    let mut session = home.serve();
    eventually(|| session.find("gearbox") == ["report.pdf#page=2"]);
    let page = session.contents("doc://notes/report.pdf#page=2");
    assert_eq!(page["mimeType"], "text/markdown");
    assert!(
        page["text"]
            .as_str()
            .is_some_and(|text| text.contains("gearbox") && !text.contains("began"))
    );
    assert_eq!(session.contents("docs://original/notes/report.pdf")["mimeType"], "application/pdf");
    let edit = json!({"doc_id": "report.pdf", "old_str": "late", "new_str": "early"});
    assert_has(&session.refusal("edit_document", edit), &["cannot be edited"]);
    assert_eq!(std::fs::read(home.note("report.pdf")).unwrap(), report);

    home.write("report.pdf", pdf(&["The flywheel came on time this year."]));
    eventually(|| session.find("flywheel") == ["report.pdf#page=1"]);
    assert!(session.find("gearbox").is_empty());
}

#[test]
fn a_file_that_cannot_be_converted_costs_only_itself() {
    let home = Home::with(&[
        ("a.html", "<h1>Gears</h1>"),
        ("budget.docx", "PK\x03\x04 torn"),
        ("c.csv", "part\ngears\n"),
    ]);
    assert_has(&home.run(&["index"]), &["3 documents", "1 file"]);
    let mut session = home.serve();
    assert_eq!(session.find("gears").len(), 2);
    assert_has(
        &session.tool("search_knowledge", json!({"query": "budget"})),
        &["budget.docx", "damaged"],
    );
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": "budget.docx"})),
        &["damaged"],
    );
    assert_eq!(
        column(&session.read_json("docs://status")["folders"][0]["skipped"], "id"),
        ["notes/budget.docx"]
    );
    assert_has(&failed(&mut home.command(&["convert", "notes/budget.docx"]), 1), &["damaged"]);
    assert_eq!(home.run(&["convert", "notes/a.html"]), "# Gears\n");
}

#[test]
fn a_slice_of_a_long_table_keeps_its_header() {
    let rows: String = (0..2000).map(|number| format!("item{number};{number}\n")).collect();
    let home = Home::with(&[("stock.csv", &format!("part;count\n{rows}"))]);
    home.run(&["index"]);
    let mut session = home.serve();
    for exact in [false, true] {
        let hit = session.search(json!({"query": "item1500", "exact": exact}))["hits"][0].take();
        assert!(
            hit["snippet"].as_str().unwrap().starts_with("| part | count |\n| item1500 | 1500 |"),
            "{hit}"
        );
        let part = session.read(hit["uri"].as_str().unwrap());
        assert!(
            part.starts_with("| part | count |\n")
                && part.contains("item1500")
                && part.len() < 4000
        );
    }
    let stretch = session.tool(
        "read_doc_contents",
        json!({"doc_id": "stock.csv", "offset": 20_000, "max_chars": 100}),
    );
    assert!(stretch.starts_with("| part | count |\n"));
}

#[test]
fn an_image_is_found_by_name_and_read_as_an_image() {
    let home = Home::new();
    home.write("floor plan.png", b"\x89PNG\r\n\x1a\n");
    let mut session = home.serve();
    assert_eq!(session.find("floor plan"), ["floor%20plan.png"]);
    assert_eq!(session.contents("doc://notes/floor%20plan.png")["blob"], "iVBORw0KGgo=");
    let image =
        &session.call("read_doc_contents", json!({"doc_id": "floor plan.png"}))["content"][0];
    assert_eq!((&image["type"], &image["mimeType"]), (&json!("image"), &json!("image/png")));
}

#[test]
fn commits_are_read_without_what_the_rules_hide() {
    let home = Home::with(&[
        ("a.md", "gears\n"),
        (".env", "s3cret"),
        ("diary.md", "s3cret"),
        (".bookwheelignore", "diary.md"),
    ]);
    assert!(
        !column(&home.serve().result("tools/list", json!({}))["tools"], "name")
            .contains(&"read_commit".into())
    );
    for arguments in [
        &["init"][..],
        &["add", "."],
        &["commit", "-m", "Begin"],
        &["remote", "add", "origin", "git@github.com:o/r.git"],
    ] {
        git(&home, arguments);
    }
    let hash = git(&home, &["rev-parse", "HEAD"]).trim().to_owned();
    let mut session = home.serve();
    let commit = session.read("commit://notes/HEAD");
    assert_has(&commit, &["Begin", "Tester", "+gears"]);
    assert!(!commit.contains("s3cret"));
    for name in [hash[..8].to_owned(), format!("https://github.com/o/r/commit/{hash}")] {
        assert_eq!(session.tool("read_commit", json!({"commit": name})), commit);
    }
    assert_has(
        &session.tool("read_commit", json!({"commit": hash, "max_chars": 20})),
        &["offset="],
    );
    let prompt = session
        .result("prompts/get", json!({"name": "explain_commit", "arguments": {"commit": hash}}));
    assert_has(&prompt.to_string(), &[&hash, "read_commit"]);
}

#[test]
fn text_with_headings_of_its_own_kind_is_found_read_and_written_by_section() {
    let guide = "=====\nMills\n=====\n\nGears\n=====\n\nGrease the teeth.\n\nSluices\n=======\n\nClear the weeds.\n";
    let home = Home::with(&[("a.rst", guide), ("b.org", "* Week\n** Monday\nPay the miller.\n")]);
    let mut session = home.serve();
    let hit = &session.search(json!({"query": "weeds"}))["hits"][0];
    assert_eq!([&hit["uri"], &hit["title"]], ["doc://notes/a.rst#sluices", "Mills"]);
    assert_eq!(session.find("miller"), ["b.org#monday"]);
    let mut write = |arguments: serde_json::Value| session.tool("write_section", arguments);
    let answer = write(json!({"doc_id": "a.rst#gears", "content": "Weekly."}));
    assert_has(&home.text("a.rst"), &["teeth.\n\nWeekly.\n\nSluices"]);

    let version = answer
        .split(|it: char| !it.is_alphanumeric())
        .find(|it| it.len() == 9 && it.starts_with('v'));
    write(
        json!({"doc_id": "a.rst#gears", "content": "Teeth\n-----\n", "mode": "replace", "version": version}),
    );
    assert_has(&home.text("a.rst"), &["Gears\n=====\n\nTeeth\n-----\n\nSluices"]);
}

#[test]
fn minified_code_is_found_by_its_name_only() {
    let packed = "grease(teeth);".repeat(1000);
    let home =
        Home::with(&[("app.js", &packed), ("data.json", &packed), ("own.js", "grease();\n")]);
    let mut session = home.serve();
    assert!(session.find("grease").iter().map(|it| &it[..3]).all(|name| name != "app"));
    assert_eq!(session.find("grease").len(), 2);
    assert_has(&home.run(&["status"]), &["app.js: it is minified"]);
}

#[test]
fn a_shared_drive_is_searched_as_its_users_ask() {
    let rows: String = (0..900).map(|row| format!("Customer {row},standard terms\n")).collect();
    let sheet = format!("# Customers\n\n{rows}Nora Iqbal,900\n");
    let home = Home::with(&[
        (
            "Finance/Invoices/bank.csv",
            "what,account\nUK*2K4,DE89 3704 0044 0532 0130 00\ncall,020 7946 0958\n",
        ),
        ("long.md", &sheet),
        ("a.md", "Holiday: 25 days."),
        ("copy of a.md", "Holiday: 25 days."),
        ("old.md", "Holiday was 20 days, before the merger of the two firms."),
        (
            "stay.mhtml",
            "Subject: Stay\nContent-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n<p>K=C3=B6ln",
        ),
    ]);
    fs::rename(home.path("notes"), home.path("Shared Drive")).unwrap();
    let mut session =
        Session::start(home.bare_command().args(["serve", "--folder", "Shared Drive"]));
    let mut found =
        |arguments| session.found(arguments).join(" ").replace("doc://shared-drive/", "");
    for query in ["DE89370400440532013000", "02079460958"] {
        assert_eq!(found(json!({"query": query, "path": "invoices"})), "Finance/Invoices/bank.csv");
    }
    let exact = json!({"query": "UK*2K4", "exact": true, "path": "Shared Drive/Finance"});
    assert_eq!(found(exact), "Finance/Invoices/bank.csv");
    assert_eq!(found(json!({"query": "holiday"})), "a.md old.md copy%20of%20a.md");
    assert_has(&found(json!({"query": "Köln"})), &["stay.mhtml"]);
    let row = found(json!({"query": "Nora Iqbal"}));
    assert_has(&session.tool("read_doc_contents", json!({"doc_id": row})), &["Nora Iqbal,900"]);

    let added = session
        .tool("add_document", json!({"title": "T", "content": "x", "path": "infra\\main.tf"}));
    assert_eq!(added, "Created doc://shared-drive/infra/main.tf");
}
