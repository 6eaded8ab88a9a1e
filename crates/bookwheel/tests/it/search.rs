use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Home, Session, assert_has, column};

pub const LEAVE: &str = "---\ntags: [hr, policy/leave]\n---\n# Leave\n\nHow time off works here.\n\n\
    ## Parental leave\n\nNew parents get sixteen weeks at full pay.\n\n\
    ## Sick days\n\nTell your manager by ten. No doctor's note is needed.\n";

#[test]
fn a_hit_is_addressed_at_its_best_section_and_says_the_same_in_text() {
    let home = Home::with(&[("leave.md", LEAVE), ("other.md", "Nothing of note.")]);
    let mut session = home.serve();
    let result =
        session.call("search_knowledge", json!({"query": "How many weeks do new parents get?"}));
    let hit = json!({
        "uri": "doc://notes/leave.md#parental-leave", "title": "Leave", "line": 10,
        "section": "Leave > Parental leave", "snippet": "New parents get sixteen weeks at full pay.",
    });
    assert_eq!(result["structuredContent"]["hits"], json!([hit]));
    assert_eq!(result["structuredContent"]["pending"], 0);
    let text = result["content"][0]["text"].as_str().unwrap();
    assert_has(
        text,
        &["doc://notes/leave.md#parental-leave", "sixteen weeks", "Keyword search only"],
    );
}

#[test]
fn the_section_with_the_words_in_one_sentence_is_the_hit_and_its_snippet_opens_there() {
    let sentence =
        "After a long day in the cold of the northern sea, the pump loses pressure near the valve.";
    let filler = "Nothing else is of note here. ".repeat(30);
    let text = format!(
        "# A\n## Parts\nA pump. A valve. A pressure gauge.\n## Faults\n{filler}{sentence} {filler}"
    );
    let home = Home::with(&[("a.md", &text)]);
    let hit = home.serve().search(json!({"query": "pump valve pressure"}))["hits"][0].take();
    assert_eq!(hit["uri"], "doc://notes/a.md#faults");
    assert!(hit["snippet"].as_str().unwrap().starts_with(&format!("…{sentence}")), "{hit}");
}

#[test]
fn a_snippet_shows_front_matter_only_for_what_the_body_lacks() {
    let text =
        "---\ntitle: Fault E42\nowner: kim\n---\n# Fault E42\n\nSee **[the pump](../pump.md)**.\n";
    let home = Home::with(&[("a.md", text)]);
    let mut session = home.serve();
    let mut snippet =
        |query: &str| column(&session.search(json!({"query": query}))["hits"], "snippet").remove(0);
    assert_eq!(snippet("E42"), "Fault E42 See the pump.");
    assert!(snippet("kim").starts_with("owner: kim"));
}

#[test]
fn identifiers_paths_accents_and_unspaced_scripts_are_found() {
    let home = Home::with(&[
        ("src/user.rs", "fn get_user_id() -> HttpClient { todo!() }"),
        ("user.md", "To get an id, the user asks."),
        ("errors.md", "It fails with ERR-4012 in src/main.rs when x => y."),
        ("cafe.md", "Le cafe\u{301} de la Straße."),
        ("zh.md", "明天下午检查消防设备"),
        ("ko.md", "회의록을 정리했다"),
        ("ru.md", "Мы читали книги."),
    ]);
    let mut session = home.serve();
    for (query, best) in [
        ("get_user_id", "src/user.rs"),
        ("getUserId", "src/user.rs"),
        ("http client", "src/user.rs"),
        ("src/user.rs", "src/user.rs"),
        ("err-4012", "errors.md"),
        ("=>", "errors.md"),
        ("CAFÉ strasse", "cafe.md"),
        ("消防", "zh.md"),
        ("消", "zh.md"),
        ("회의록", "ko.md"),
        ("книга", "ru.md"),
    ] {
        assert_eq!(session.find(query).first().map(String::as_str), Some(best), "{query}");
    }
}

#[test]
fn a_quoted_phrase_must_be_there_word_for_word() {
    let home = Home::with(&[
        ("exact.md", "Buy new\n**running** shoes."),
        ("stems.md", "He runs shoe shops."),
        ("apart.md", "Shoes for running."),
        ("hamlet.md", "To be, or not to be."),
    ]);
    let mut session = home.serve();
    assert_eq!(session.find("\"Running shoes\""), ["exact.md"]);
    assert_eq!(session.find("running shoes").len(), 3);
    assert_eq!(session.find("“to be or not to be”"), ["hamlet.md"]);
}

#[test]
fn no_query_is_a_syntax_error_and_no_match_says_so() {
    let home = Home::with(&[("a.md", "gears")]);
    let mut session = home.serve();
    for query in
        ["gears AND (", "\"gears", "title:gears", "-gears*", "[gears TO", "gears\\", "gears\0\n"]
    {
        assert_eq!(session.find(query), ["a.md"], "{query}");
    }
    assert_has(&session.tool("search_knowledge", json!({"query": "zebra"})), &["No results"]);
    assert_has(&session.refusal("search_knowledge", json!({"query": " "})), &["`query`"]);
}

#[test]
fn filters_apply_before_the_cut() {
    let home = Home::new();
    for number in 0..150 {
        home.write(&format!("loud/{number}.md"), "budget budget budget");
    }
    home.write("quiet/plan.md", format!("#finance/q1 budget {}", "filler ".repeat(200)));
    let long_ago = SystemTime::now() - Duration::from_secs(90 * 86_400);
    for number in 0..150 {
        File::open(home.note(&format!("loud/{number}.md")))
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
    }
    let mut session = home.serve();
    for (name, value) in [
        ("path", json!("quiet")),
        ("path", json!("doc://notes/quiet/")),
        ("path", json!("pl*.md")),
        ("tags", json!(["#Finance"])),
        ("changed_after", json!("30d")),
    ] {
        assert_eq!(
            session.found(json!({"query": "budget", name: value})),
            ["quiet/plan.md"],
            "{name}"
        );
    }
    assert_has(
        &session.refusal("search_knowledge", json!({"query": "budget", "path": "nowhere"})),
        &["`path`"],
    );
    let arguments = json!({"query": "budget", "changed_after": "01/02/2027"});
    assert_has(&session.refusal("search_knowledge", arguments), &["2027-01-31"]);
}

#[test]
fn pages_of_hits_neither_repeat_nor_skip() {
    let home = Home::new();
    for number in 0..130 {
        home.write(&format!("{number}.md"), format!("gears {}", "filler ".repeat(number % 7)));
    }
    let mut session = home.serve();
    let mut all = Vec::new();
    for offset in [0, 50, 100] {
        all.extend(session.found(json!({"query": "gears", "limit": 50, "offset": offset})));
    }
    all.sort();
    all.dedup();
    assert_eq!(all.len(), 130);
}

#[test]
fn a_path_to_one_document_gives_its_best_sections() {
    let home = Home::with(&[
        ("a.md", "# One\ngears\n# Two\nnothing\n# Three\ngears and gears\n"),
        ("b.md", "gears"),
    ]);
    let mut found = home.serve().found(json!({"query": "gears", "path": "a.md"}));
    found.sort();
    assert_eq!(found, ["a.md#one", "a.md#three"]);
}

#[test]
fn an_exact_search_gives_every_line_and_a_total() {
    let home = Home::with(&[
        ("a.md", "# T\r\nTODO(kim): a TODO(\r\ntodo(\r\n## U\r\nxTODO(y\r\n"),
        ("b.py", "# TODO("),
    ]);
    let mut session = home.serve();
    let page = session.search(json!({"query": "TODO(", "exact": true, "limit": 2}));
    assert_eq!(
        (&page["total"], &page["next_offset"], &page["hits"][1]["line"]),
        (&json!(3), &json!(2), &json!(5))
    );
    assert_eq!(column(&page["hits"], "snippet"), ["TODO(kim): a TODO(", "xTODO(y"]);
    assert_eq!(column(&page["hits"], "uri"), ["doc://notes/a.md#t", "doc://notes/a.md#u"]);
    assert_eq!(session.found(json!({"query": "TODO(", "exact": true, "offset": 2})), ["b.py"]);
}

#[test]
fn a_hit_deep_in_a_long_file_shows_its_line_and_reads_as_lines() {
    let filler = "let nothing = to_see(here);\n".repeat(400);
    let home = Home::with(&[("big.rs", &format!("{filler}let needle = 1;\n{filler}"))]);
    let mut session = home.serve();
    let hit = &session.search(json!({"query": "needle"}))["hits"][0];
    assert_eq!(hit["line"], 401);
    assert!(hit["snippet"].as_str().unwrap().starts_with("let needle = 1;"));
    let part = session.read(hit["uri"].as_str().unwrap());
    assert!(part.contains("needle") && part.len() < 4000);
}

#[test]
fn files_are_found_however_they_were_saved() {
    let text = "---\ntitle: Façade\ntags: [déjà]\n---\n\n## Travaux prévus\n\nLa façade sera rénovée cet été, après les fenêtres.\n";
    let home = Home::new();
    home.write("plain.md", text);
    home.write("crlf-bom.MD", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    home.write("cr.md", text.replace('\n', "\r"));
    home.write("latin1.md", text.chars().map(|it| it as u8).collect::<Vec<_>>());
    home.write(
        "utf16.md",
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let hits = home.serve().search(json!({"query": "rénovée", "tags": ["déjà"]}))["hits"].take();
    assert_eq!(column(&hits, "title"), ["Façade"; 5]);
    assert_eq!(column(&hits, "section"), ["Travaux prévus"; 5]);
    assert!(hits.as_array().unwrap().iter().all(|hit| hit["line"] == 8));
}

#[test]
fn broken_front_matter_costs_only_itself() {
    let home =
        Home::with(&[("a.md", "---\nowner: [kim\ntitle: Plan: B\n---\nThe gearbox is late.\n")]);
    assert_eq!(
        column(&home.serve().search(json!({"query": "gearbox"}))["hits"], "title"),
        ["Plan: B"]
    );
}

#[test]
fn scores_compare_across_folders() {
    let home = Home::with(&[("weak.md", &format!("gears {}", "filler ".repeat(50)))]);
    (0..30).for_each(|number| home.write(&format!("{number}.md"), "other things"));
    home.write("../tiny/strong.md", "gears gears");
    let mut session = Session::start(&mut home.command(&["serve", "--folder", "tiny"]));
    assert_eq!(session.find("gears"), ["doc://tiny/strong.md", "weak.md"]);
}

#[test]
fn inflected_forms_match_in_german_spanish_russian_and_chinese() {
    let home = Home::with(&[
        ("de.md", "Die Verträge für beide Häuser laufen im Mai aus."),
        ("es.md", "Cantaron las canciones que escribió para los niños."),
        ("ru.md", "Мы подписали договоры с новыми поставщиками."),
        ("zh.md", "消防演习定在下周三。"),
        ("en.md", "The house band sang of the contract, and of nothing else."),
    ]);
    let mut session = home.serve();
    for (query, path) in [
        ("Vertrag", "de.md"),
        ("wann läuft der Vertrag für das Haus aus?", "de.md"),
        ("cantar", "es.md"),
        ("una canción para la niña", "es.md"),
        ("договор поставщика", "ru.md"),
        ("演习", "zh.md"),
        ("houses", "en.md"),
    ] {
        assert_eq!(session.find(query), [path], "{query}");
    }
}

#[test]
fn a_slip_is_mended_aloud_but_not_in_quotes_or_codes() {
    let home = Home::with(&[(
        "a.md",
        "# Parental leave\n\nSee reimbursement, form err_4012 and house rules.",
    )]);
    let mut session = home.serve();
    for slip in ["parnetal", "Parentl leav", "reimbersement"] {
        let found = session.search(json!({"query": slip}));
        assert_eq!(found["hits"][0]["title"], "Parental leave", "{slip}");
        assert_has(found["note"].as_str().unwrap(), &["No document has"]);
    }
    for other in ["\"parnetal\"", "4013", "horse"] {
        assert!(session.find(other).is_empty(), "{other}");
    }
}

#[test]
fn a_search_without_documents_says_how_to_get_some() {
    assert_has(&Home::new().run(&["search", "gears"]), &["No results", "--folder"]);
}

#[test]
fn a_snippet_of_a_table_keeps_its_header_and_rows() {
    let home = Home::with(&[(
        "a.md",
        "| Part | Cost |\n| - | - |\n| cog | 1 |\n| gear | 2 |\n| rod | 3 |\n",
    )]);
    let found = home.json(&["search", "--json", "gear"]);
    assert_eq!(found["hits"][0]["snippet"], "| Part | Cost |\n| gear | 2 |\n| rod | 3 |");
}

#[test]
fn words_in_one_sentence_and_a_sections_own_heading_come_first() {
    let filler = "Nothing else is said of it here. ".repeat(8);
    let home = Home::with(&[
        (
            "apart.md",
            &format!("The miller came. {filler} A sluice. {filler} It froze. Sluice, miller."),
        ),
        (
            "close.md",
            &format!(
                "{filler} The sluice froze while the miller slept. {filler} {filler} {filler}"
            ),
        ),
        (
            "guide.md",
            &format!(
                "# Guide\n\n## Lazy gears\n\n{filler}\n\n### Example\n\nLazy gears, lazy gears.\n"
            ),
        ),
    ]);
    let mut session = home.serve();
    assert_eq!(session.find("miller sluice froze"), ["close.md", "apart.md"]);
    assert_eq!(session.find("lazy gears"), ["guide.md#lazy-gears"]);
}
