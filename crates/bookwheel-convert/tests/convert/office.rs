use bookwheel_convert::ConvertError;

use crate::{assert_has, compound_file, convert, try_convert, zip};

const OOXML: &str = "http://schemas.openxmlformats.org";

fn relationships(targets: &[(&str, &str)]) -> String {
    let each = targets.iter().enumerate().map(|(id, (kind, target))| {
        format!(r#"<Relationship Id="r{id}" Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#)
    });
    format!(
        r#"<Relationships xmlns="{OOXML}/package/2006/relationships">{}</Relationships>"#,
        each.collect::<String>()
    )
}

fn word_document(body: &str) -> Vec<u8> {
    let xml = format!(
        r#"<document xmlns="{OOXML}/wordprocessingml/2006/main"><body>{body}</body></document>"#
    );
    zip(&[("word/document.xml", xml)])
}

pub fn word_sample() -> Vec<u8> {
    let cell = |text| format!("<tc><p><r><t>{text}</t></r></p></tc>");
    let [header, row] = [["Who", "Role"], ["Kim", "a|b"]].map(|cells| cells.map(cell).concat());
    word_document(&format!(
        "<p><r><t>Staff</t></r></p><tbl><tr>{header}</tr><tr/><tr>{row}</tr></tbl>"
    ))
}

#[test]
fn a_word_table_has_a_header_row() {
    assert_eq!(
        convert("a.docx", word_sample()),
        "Staff\n\n| Who | Role |\n| --- | --- |\n| Kim | a\\|b |\n"
    );
}

#[test]
fn headers_footers_and_comments_follow_the_body() {
    let part = |text| format!("<part><p><r><t>{text}</t></r></p></part>");
    let body = format!(
        r#"<document xmlns="{OOXML}/wordprocessingml/2006/main"><body><p><r><t>Terms</t></r></p></body></document>"#
    );
    let file = zip(&[
        ("word/document.xml", body),
        ("word/header1.xml", part("R&amp;D draft")),
        ("word/header2.xml", part("R&amp;D draft")),
        ("word/footer1.xml", part("7")),
        ("word/comments.xml", part("Too short?")),
    ]);
    assert_eq!(
        convert("a.docx", file),
        "Terms\n\n## Headers and footers\n\nR&D draft\n\n## Comments\n\nToo short?\n"
    );
}

pub fn slides_sample() -> Vec<u8> {
    let namespaces = format!(
        r#"xmlns="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships""#
    );
    let shape = |kind, text| {
        format!(
            r#"<sp><nvSpPr><nvPr><ph type="{kind}"/></nvPr></nvSpPr><txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></txBody></sp>"#
        )
    };
    let slide = |shapes: &str| {
        format!("\u{feff}<sld {namespaces}><cSld><spTree>{shapes}</spTree></cSld></sld>")
    };
    let order = r#"<sldIdLst><sldId r:id="r1"/><sldId r:id="r2"/><sldId r:id="r0"/></sldIdLst>"#;
    let slides = ["slides/a.xml", "slides/b.xml", "slides/c.xml"].map(|part| ("slide", part));
    zip(&[
        ("ppt/presentation.xml", format!("<presentation {namespaces}>{order}</presentation>")),
        ("ppt/_rels/presentation.xml.rels", relationships(&slides)),
        ("ppt/slides/a.xml", slide(&shape("body", "Thanks"))),
        ("ppt/slides/b.xml", slide(&(shape("body", "Up by half") + &shape("title", "Sales")))),
        ("ppt/slides/c.xml", slide("")),
        ("ppt/slides/_rels/b.xml.rels", relationships(&[("notesSlide", "../notes.xml")])),
        ("ppt/notes.xml", slide(&shape("body", "Pause here"))),
    ])
}

#[test]
fn slides_are_numbered_in_the_order_shown_with_their_notes() {
    assert_eq!(
        convert("a.pptx", slides_sample()),
        "<!-- page 1 -->\n\n## Slide 1: Sales\n\nUp by half\n\nSpeaker notes:\n\n> Pause here\n\n\
         <!-- page 2 -->\n\n## Slide 2\n\n<!-- page 3 -->\n\n## Slide 3\n\nThanks\n"
    );
}

fn open_document(kind: &str, body: &str) -> Vec<u8> {
    let namespaces = ["office", "text", "table", "drawing"]
        .map(|name| format!(r#" xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#))
        .concat();
    let body = format!("<office:body><office:{kind}>{body}</office:{kind}></office:body>");
    zip(&[
        ("mimetype", format!("application/vnd.oasis.opendocument.{kind}")),
        (
            "content.xml",
            format!("<office:document-content{namespaces}>{body}</office:document-content>"),
        ),
    ])
}

#[test]
fn open_document_slides_are_numbered_even_when_blank() {
    let pages = "<drawing:page/><drawing:page><drawing:rect><text:p>Hello</text:p></drawing:rect></drawing:page>";
    assert_eq!(
        convert("a.odp", open_document("presentation", pages)),
        "<!-- page 1 -->\n\n## Slide 1\n\n<!-- page 2 -->\n\n## Slide 2\n\nHello\n"
    );
    assert_eq!(
        try_convert("a.odp", open_document("presentation", "<drawing:page/>")),
        Err(ConvertError::Empty)
    );
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn binary_slides_sample() -> Vec<u8> {
    let record = |kind_and_options, body: &[u8]| {
        [&words(&[kind_and_options, body.len() as u32]), body].concat()
    };
    let slide = |id, title: &str| {
        let start = record(0x03F3_0000, &words(&[9, 0, 0, id, 0]));
        [start, record(0x0F9F_0000, &words(&[0])), record(0x0FA8_0000, title.as_bytes())].concat()
    };
    let document =
        record(0x03E8_000F, &record(0x0FF0_000F, &[slide(256, "Why"), slide(257, "How")].concat()));
    let directory = record(0x1772_0000, &words(&[1 << 20 | 1, 0]));
    let edit = record(0x0FF5_0000, &words(&[0, 0, 0, document.len() as u32, 1]));
    let user = words(&[0, 0, 0, 0, (document.len() + directory.len()) as u32]);
    compound_file(&[
        ("PowerPoint Document", [document, directory, edit].concat()),
        ("Current User", user),
    ])
}

#[test]
fn binary_slides_are_numbered() {
    assert_eq!(
        convert("a.ppt", binary_slides_sample()),
        "<!-- page 1 -->\n\n## Slide 1: Why\n\n<!-- page 2 -->\n\n## Slide 2: How\n"
    );
}

pub fn binary_word_sample() -> Vec<u8> {
    let (body, header, text_box) = ("Body\r", "Header\r", "Boxed\r");
    let text = [body, header, text_box].concat();
    let mut main = vec![0; 1024];
    let fields = [
        (0, 0xA5EC),
        (0x18, 1024),
        (0x1C, 1024 + text.len()),
        (0x4C, body.len()),
        (0x54, header.len()),
        (0x64, text_box.len()),
    ];
    for (offset, value) in fields {
        main[offset..offset + 4].copy_from_slice(&words(&[value as u32]));
    }
    main.extend(text.bytes());
    compound_file(&[("WordDocument", main)])
}

#[test]
fn a_binary_word_file_keeps_its_text_boxes_and_headers() {
    assert_eq!(
        convert("a.doc", binary_word_sample()),
        "Body\n\nBoxed\n\n## Headers and footers\n\nHeader\n"
    );
}

pub fn workbook_sample() -> Vec<u8> {
    workbook("yyyy-mm-dd", "45418")
}

#[test]
fn a_loss_keeps_its_sign_without_its_colour() {
    for (format, shown) in [
        ("#,##0;[Red]#,##0", "| -500 |"),
        ("0;[Red]-0", "| -500 |"),
        ("0;[Red]\\(0\\)", "| (500) |"),
    ] {
        assert_has(&convert("a.xlsx", workbook(format, "-500")), shown);
    }
}

#[test]
fn hyphens_ticks_and_a_forms_answers_are_text() {
    let field = |data| {
        format!(
            r#"<r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></r>
        <r><fldChar w:fldCharType="end"/></r>"#
        )
    };
    let runs = [
        r#"<r><t>9</t><noBreakHyphen/><t>5</t><sym w:font="Wingdings" w:char="F0FE"/></r>"#.into(),
        field(r#"<checkBox><default w:val="0"/></checkBox>"#),
        field(r#"<checkBox><default w:val="0"/><checked/></checkBox>"#),
        field(
            r#"<ddList><result w:val="1"/><listEntry w:val="Cash"/><listEntry w:val="B&amp;B"/></ddList>"#,
        ),
    ];
    let body = format!(r#"<p xmlns:w="{OOXML}/wordprocessingml/2006/main">{}</p>"#, runs.concat());
    assert_has(&convert("a.docx", word_document(&body)).replace('\\', ""), "9-5☑☐☒B&B");
}

fn workbook(number_format: &str, value: &str) -> Vec<u8> {
    let namespaces = format!(
        r#"xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships""#
    );
    let text = |cell, text| format!(r#"<c r="{cell}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let rows = format!(
        r#"<row r="1">{}</row><row r="3">{}{}</row><row r="5"><c r="B5" s="1"><v>{value}</v></c><c r="D5" s="2"><v>0.256</v></c></row>"#,
        text("B1", "Budget"),
        text("B3", "Day"),
        text("D3", "Share")
    );
    let sheets = r#"<sheet name="Old" state="hidden" r:id="r0"/><sheet name="R&amp;D" r:id="r0"/>"#;
    let styles = format!(
        r#"<numFmts><numFmt numFmtId="164" formatCode="{number_format}"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="10"/></cellXfs>"#
    );
    zip(&[
        ("xl/workbook.xml", format!("<workbook {namespaces}><sheets>{sheets}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels", relationships(&[("worksheet", "sheet.xml")])),
        (
            "xl/sheet.xml",
            format!("<worksheet {namespaces}><sheetData>{rows}</sheetData></worksheet>"),
        ),
        ("xl/styles.xml", format!("<styleSheet {namespaces}>{styles}</styleSheet>")),
    ])
}

#[test]
fn a_sheet_has_its_name_its_title_and_its_values_as_shown() {
    assert_eq!(
        convert("a.xlsx", workbook_sample()),
        "## R&D\n\nBudget\n\n| Day | Share |\n| --- | --- |\n| 2024-05-06 | 25.60% |\n"
    );
    let sheet = r#"<table:table table:name="Stock"><table:table-row><table:table-cell>
        <text:p>bolts</text:p></table:table-cell></table:table-row></table:table>"#;
    assert_eq!(convert("a.ods", open_document("spreadsheet", sheet)), "## Stock\n\nbolts\n");
}

fn book(encrypted_part: &str) -> Vec<u8> {
    let package = r#"<package><item id="c" href="c.xhtml"/><itemref idref="c"/></package>"#;
    zip(&[
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", r#"<container><rootfile full-path="book.opf"/></container>"#),
        (
            "META-INF/encryption.xml",
            &format!(r#"<e><CipherReference URI="{encrypted_part}"/></e>"#),
        ),
        ("book.opf", package),
        (
            "c.xhtml",
            r##"<html><body><h1>One</h1><p>It <a id="x"/>began <a href="#x">so</a></p></body></html>"##,
        ),
    ])
}

#[test]
fn a_book_is_read_unless_its_chapters_are_encrypted() {
    assert_has(&convert("a.epub", book("font.otf")), "# One\n\nIt began [so]");
    assert_eq!(try_convert("a.epub", book("c.xhtml")), Err(ConvertError::Encrypted));
}

#[test]
fn content_counts_for_more_than_the_name() {
    let table = "| a | b |\n| --- | --- |\n| 1 | 2 |\n";
    assert_eq!(convert("a.doc", r"{\rtf1 Plain words\par}"), "Plain words\n");
    assert_eq!(convert("a.xls", "<table><tr><td>a<td>b<tr><td>1<td>2</table>"), table);
    assert_eq!(convert("a.xls", "a\tb\r\n1\t2\r\n"), table);
    assert_eq!(convert("a.csv", workbook_sample()), convert("a.xlsx", workbook_sample()));
    assert_has(&convert("a.csv", "note,x\n%PDF-1.4,2\n"), "| %PDF-1.4 | 2 |");
}

#[test]
fn an_encrypted_package_is_refused() {
    let file = compound_file(&[("EncryptionInfo", vec![4]), ("EncryptedPackage", vec![7])]);
    assert_eq!(try_convert("a.xlsx", file), Err(ConvertError::Encrypted));
}

#[test]
fn a_package_that_nests_too_deeply_or_unpacks_too_far_is_refused() {
    let deep = word_document(&("<sdt>".repeat(300) + &"</sdt>".repeat(300)));
    let mut huge = word_sample();
    let directory = huge.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let unpacked_size = directory + 24;
    huge[unpacked_size..unpacked_size + 4].copy_from_slice(&words(&[1 << 30]));
    for file in [deep, huge] {
        let error = try_convert("a.docx", file).unwrap_err();
        assert!(matches!(error, ConvertError::TooComplex(_)), "{error}");
    }
}
