use crate::{assert_has, convert, utf16};

const CLEAN: &str = "name,city,total\nZoé,\"Lyon, France\",12\nRené,Orléans,7\n";
const TABLE: &str = "| name | city | total |\n| --- | --- | --- |\n\
                     | Zoé | Lyon, France | 12 |\n| René | Orléans | 7 |\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let semicolons = "name;city;total\nZoé;Lyon, France;12\nRené;Orléans;7";
    for saved in [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', ",,\n,,,,\n\n").into(),
        CLEAN.replace("é,", "é, ").into(),
        semicolons.into(),
        format!("sep=;\n{semicolons}").into(),
        semicolons.replace(';', "|").into(),
        utf16(&format!("\u{feff}{}", semicolons.replace(';', "\t"))),
        encoding_rs::WINDOWS_1252.encode(CLEAN).0.into_owned(),
    ] {
        assert_eq!(convert("a.csv", &saved), TABLE, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn titles_above_the_header_become_paragraphs() {
    let saved = format!("# Sales\nAll regions,,\n\n{CLEAN}");
    assert_eq!(convert("a.csv", saved), format!("\\# Sales\n\nAll regions\n\n{TABLE}"));
}

#[test]
fn a_header_may_leave_its_index_unnamed() {
    assert_has(&convert("a.csv", ",total\n0,12\n1,7\n"), "|  | total |\n| --- | --- |\n");
}

#[test]
fn a_decimal_comma_is_no_separator() {
    assert_has(&convert("a.csv", "part;price\nbolt;1,50\nnut;0,25\n"), "| bolt | 1,50 |");
}

#[test]
fn values_stay_text() {
    let markdown =
        convert("a.tsv", "a\tb\tc\nx|y\t\"one\ntwo\"\t*on* <b> [l](u) snake_case\nx\\|y\t\t\n");
    assert_has(&markdown, r"| x\|y | one<br>two | \*on\* \<b> [l\](u) snake_case |");
    assert_has(&markdown, r"| x\\\|y |  |  |");
}

#[test]
fn a_stray_quote_is_text_and_costs_no_other_value() {
    let markdown = convert("a.tsv", "a\tb\n\"Best\" deal\t1\n\"open\t2\nlast\t3\n");
    assert_has(&markdown, "| \"Best\" deal | 1 |\n| \"open | 2 |\n| last | 3 |");
    assert_has(&convert("a.csv", "a,b\n\"Smith, J\" Jr,5\n"), "| \"Smith, J\" Jr | 5 |");
    let markdown = convert("a.csv", "a,b\n5\" pipe,1\nx, \"y, \"\"z\"\"\" \n");
    assert_has(&markdown, "| 5\" pipe | 1 |\n| x | y, \"z\" |");
}

#[test]
fn control_characters_glue_no_words_and_leave_no_codes() {
    let saved = "a,b\nHigh Street\x0bLondon,\x1b[?25lok\x1b]8;;file:///x\x07 é\nnext,row\n";
    assert_has(&convert("a.csv", saved), "| High Street London | ok é |\n| next | row |");
}
