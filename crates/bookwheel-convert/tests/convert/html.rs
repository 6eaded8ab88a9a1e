use bookwheel_convert::ConvertError;

use crate::{assert_has, convert, try_convert};

#[test]
fn a_page_keeps_its_structure_and_loses_its_machinery() {
    let page = "<TITLE>Set-up</TITLE><style>p{}</style><script>track()</script><h2>Ke&shy;ys</h2>\
                <p>Set max_rows, <a href='/a b' title=t>see here</a>.<img src='data:image/png;base64,AA' alt='A plot'>\
                <ul><li>one<li>two</ul><pre>a\\_b\n  c</pre>";
    assert_eq!(
        convert("a.html", page),
        "# Set-up\n\n## Keys\n\nSet max_rows, [see here](/a%20b).A plot\n\n- one\n- two\n\n```\na\\_b\n  c\n```\n"
    );
}

#[test]
fn a_table_needs_no_header_cells_and_merged_cells_keep_the_columns() {
    let page = "<table><tr><td>Team<td>Q1<td>Q2<tr><td rowspan=2>A|B<td colspan=2>both\
                <tr><td>1<br>2<td><b>3</b></table>";
    assert_eq!(
        convert("a.html", page),
        "| Team | Q1 | Q2 |\n| --- | --- | --- |\n| A\\|B | both |  |\n|  | 1<br>2 | **3** |\n"
    );
}

#[test]
fn a_table_that_lays_out_a_page_is_no_table() {
    let page = "<table><tr><td>Menu<td><h1>News</h1><tr><td>Side<td><p>Story</table>";
    assert_eq!(convert("a.html", page), "Menu\n\n# News\n\nSide\n\nStory\n");
}

#[test]
fn a_declared_encoding_counts_unless_the_page_is_unicode() {
    assert_eq!(convert("a.html", b"<p>fa\xE7ade"), "façade\n");
    assert_eq!(convert("a.html", b"<META CHARSET='ISO-8859-15'><p>5 \xA4"), "5 €\n");
    assert_eq!(convert("a.html", "<meta charset=latin1><p>façade"), "façade\n");
    assert_eq!(convert("a.html", b"<meta charset=utf-8><p>fa\xE7ade"), "façade\n");
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_beyond() {
    let nested = |tag: &str, depth| format!("{}deep", tag.repeat(depth));
    assert_has(&convert("a.html", nested("<blockquote>", 990)), "deep");
    let error = try_convert("a.html", nested("<span>", 20_000)).unwrap_err();
    assert!(matches!(error, ConvertError::TooComplex(_)), "{error}");
}

#[test]
fn links_within_links_are_not_converted_twice() {
    assert_has(&convert("a.html", "<a href=x><table><tr><td>".repeat(60) + "deep"), "deep");
}

#[test]
fn a_page_without_text_is_refused() {
    assert_eq!(try_convert("a.html", "<script>draw()</script>"), Err(ConvertError::Empty));
}

#[test]
fn prices_and_powers_read_as_they_are_shown() {
    assert_eq!(
        convert("a.html", "<p>US$10 for 10<sup>6</sup>, 1<sup>st</sup>"),
        "US$10 for 10^6, 1st\n"
    );
    let struck = convert("a.html", "<del><h2>Old</h2><pre>code</pre></del><p>New");
    assert_eq!(struck, "## ~~Old~~\n\n```\ncode\n```\n\nNew\n");
    assert_eq!(convert("a.html", "<title>Order #</title><p>x"), "# Order \\#\n\nx\n");
}

#[test]
fn a_page_opens_with_its_own_name_and_not_the_sites() {
    let opening = |body: &str| {
        let markdown = convert("a.html", format!("<title>Gears - The Mill</title>{body}"));
        markdown.lines().next().unwrap().to_owned()
    };
    assert_eq!(opening("<h1>All about gears</h1>"), "# All about gears");
    assert_eq!(opening("<h1>The Mill</h1><h1>Gears</h1>"), "# Gears - The Mill");
    assert_eq!(opening("<h2>Menu</h2><h1>Gears</h1>"), "# Gears - The Mill");
}
