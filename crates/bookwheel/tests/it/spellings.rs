//! One thing written in several ways, by the document and by the query.

use serde_json::json;

use crate::support::{Home, assert_has};

#[test]
fn amounts_codes_and_hyphens_match_however_the_words_break() {
    let home = Home::with(&[
        ("a.md", "The sofa was $1,299 and the flat 1.250.000 euros."),
        ("b.md", "Rent is 2450 from May."),
        ("c.md", "Flight LH1234 leaves at noon."),
        ("d.md", "Train ICE 578 is late."),
        ("e.md", "Send an e-mail about the Wi-Fi."),
        ("g.md", "We're tired, i.e. quality fell. The co-author will reflect."),
        ("h.md", "# Coauthar\n"),
        ("f.md", "Our nonprofit has 299 members and 1 cat."),
    ]);
    let mut session = home.serve();
    for (query, only) in [
        ("1299", "a.md"),
        ("1250000", "a.md"),
        ("2,450", "b.md"),
        ("LH 1234", "c.md"),
        ("ice578", "d.md"),
        ("email", "e.md"),
        ("wifi", "e.md"),
        ("non-profit", "f.md"),
    ] {
        assert_eq!(session.find(query), [only], "{query}");
    }
    assert_eq!(session.find("coauthor"), ["g.md"]);
    assert_eq!(session.find("retire equality"), [""; 0]);
}

#[test]
fn a_word_finds_the_longer_words_that_it_starts() {
    let home = Home::with(&[
        ("a.md", "Die Kündigungsfrist ist lang, und die Nebenkostenabrechnung kommt im Mai."),
        ("b.md", "Die Kündigung ist in der Post."),
        ("c.md", "Kubernetes runs the shop."),
        ("e.md", "The plantation is sold."),
    ]);
    let mut session = home.serve();
    assert_eq!(session.find("Kündigung"), ["b.md", "a.md"]);
    assert_eq!(session.find("Nebenkosten"), ["a.md"]);
    assert_eq!(session.find("kubern*"), ["c.md"]);
    assert_eq!(session.find("plant"), [""; 0]);
}

#[test]
fn a_slip_is_mended_only_where_it_is_a_whole_word() {
    let home = Home::with(&[("a.md", "# Budget\n"), ("b.md", "The budgetxy flag.")]);
    let answer = home.serve().search(json!({"query": "budgex budgexy"}));
    assert_has(answer["note"].as_str().unwrap(), &["`budgex`", "`budget`"]);
    assert_eq!(answer["hits"].as_array().unwrap().len(), 1);
}

#[test]
fn a_title_or_an_alias_comes_before_any_mention() {
    let filler = "She works on the second floor and likes long walks. ".repeat(20);
    let home = Home::with(&[
        ("Maria Keller.md", &format!("---\naliases: [Mia]\n---\n{filler}")),
        ("mia and maria keller.md", "Mia, Mia. Maria Keller, Maria Keller."),
    ]);
    let mut session = home.serve();
    for query in ["mia", "Maria Keller"] {
        assert_eq!(session.find(query)[0], "Maria%20Keller.md", "{query}");
    }
}

#[test]
fn quoted_punctuation_is_found_in_the_files() {
    let home = Home::with(&[("a.md", "- [x] done\n- [ ] open\n")]);
    assert_eq!(home.serve().search(json!({"query": "\"- [ ]\""}))["hits"][0]["line"], 2);
}
