use bookwheel_convert::ConvertError;
use lopdf::{
    Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary,
};

use crate::{assert_has, convert, try_convert};

const SCAN: &str = "q 612 0 0 792 0 0 cm /Scan Do Q\n";

pub fn text(line: &str) -> String {
    format!("BT /Plain 11 Tf 72 700 Td ({line}) Tj ET\n")
}

fn ruled_table(rows: &[[&str; 3]]) -> String {
    let cells = (0..).zip(rows).flat_map(|(row, cells)| {
        (0..).zip(cells).map(move |(column, cell)| {
            let (x, y) = (72 + column * 120, 600 - row * 20);
            format!("{x} {y} 120 20 re S BT /Plain 10 Tf {} {} Td ({cell}) Tj ET\n", x + 4, y + 6)
        })
    });
    cells.collect()
}

/// Pages may use the font `Plain`, the font `Numbered`, whose glyphs have ASCII's numbers less 36,
/// and the picture `Scan`.
fn build(pages: &[&str]) -> Document {
    let mut file = Document::with_version("1.5");
    let plain = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let glyphs = dictionary! {
        "Type" => "Font", "Subtype" => "CIDFontType0", "BaseFont" => "Serif", "CIDSystemInfo" => dictionary! {},
        "W" => vec![0.into(), 90.into(), 900.into()],
    };
    let map = "1 begincodespacerange <0000> <FFFF> endcodespacerange 1 beginbfrange <0000> <005A> <0024> endbfrange";
    let numbered = dictionary! {
        "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "Serif", "Encoding" => "Identity-H",
        "DescendantFonts" => vec![file.add_object(glyphs).into()],
        "ToUnicode" => file.add_object(Stream::new(dictionary! {}, map.into())),
    };
    let scan = dictionary! { "Subtype" => "Image", "Width" => 1700, "Height" => 2200 };
    let resources = dictionary! {
        "Font" => dictionary! { "Plain" => file.add_object(plain), "Numbered" => file.add_object(numbered) },
        "XObject" => dictionary! { "Scan" => file.add_object(Stream::new(scan, vec![0])) },
    };
    let tree = file.new_object_id();
    let kids = pages.iter().map(|&content| {
        let content = file.add_object(Stream::new(dictionary! {}, content.into()));
        let size = [0, 0, 612, 792].map(Object::from).to_vec();
        Object::from(file.add_object(dictionary! {
            "Type" => "Page", "Parent" => tree, "Contents" => content, "MediaBox" => size, "Resources" => resources.clone(),
        }))
    });
    let kids: Vec<Object> = kids.collect();
    file.set_object(
        tree,
        dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids },
    );
    let catalog = file.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    file.trailer.set("Root", catalog);
    file.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    file
}

fn save(mut file: Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.save_to(&mut bytes).unwrap();
    bytes
}

pub fn document(pages: &[&str]) -> Vec<u8> {
    save(build(pages))
}

fn pages(contents: &[&str]) -> Vec<String> {
    let markdown = convert("a.pdf", document(contents));
    markdown.split("<!-- page ").skip(1).map(|page| page.trim().to_owned()).collect()
}

#[test]
fn each_page_is_marked_and_a_scanned_one_says_so() {
    let pages = pages(&[&text("Page 4 gives the totals."), SCAN, &text("<!-- page 9 -->")]);
    assert_has(&pages[0], "Page 4 gives the totals.");
    assert_eq!(pages[1], "2 -->\n\n*This page has no text: it is a scan, a picture or blank.*");
    assert_eq!(pages.len(), 3);
}

#[test]
fn a_scan_is_refused_until_it_has_been_through_ocr() {
    assert_eq!(try_convert("a.pdf", document(&[SCAN, SCAN])), Err(ConvertError::NoTextLayer));
    let layer =
        format!("{SCAN}q BT 3 Tr /Plain 11 Tf 72 500 Td (The witness was sworn.) Tj ET Q\n");
    for page in pages(&[&layer, &format!("{layer}{}", text("ACME-000123"))]) {
        assert_has(&page, "The witness was sworn.");
    }
}

#[test]
fn a_stamp_on_a_scan_is_read_and_the_rest_is_owned_up_to() {
    let pages = pages(&[&format!("{SCAN}{}", text("Exhibit twelve")), &text("The end")]);
    assert_has(&pages[0], "Exhibit twelve\n\n*The rest of this page has no text");
    assert!(pages[1].ends_with("The end"));
}

#[test]
fn a_table_that_runs_on_keeps_its_rows_on_their_page_under_its_header() {
    let first =
        [["Part", "Bin", "Count"], ["bolt", "A", "40"], ["nut", "B", "75"], ["pin", "C", "12"]];
    let second =
        [["rivet", "D", "90"], ["screw", "E", "31"], ["washer", "F", "8"], ["clip", "G", "5"]];
    let pages =
        pages(&[&(text("Stock is counted in May.") + &ruled_table(&first)), &ruled_table(&second)]);
    assert!(pages[0].ends_with("| pin | C | 12 |"), "{}", pages[0]);
    assert_has(&pages[1], "| Part | Bin | Count |\n| --- | --- | --- |\n| rivet | D | 90 |");
}

#[test]
fn words_broken_over_lines_are_mended() {
    let lines = "BT /Plain 11 Tf 72 700 Td (This is poten-) Tj 0 -13 Td (tially a pre- and post-war matter.) Tj ET";
    assert_has(&pages(&[lines])[0], "potentially a pre- and post-war");
}

#[test]
fn words_are_spaced_in_a_font_that_numbers_its_own_glyphs() {
    let sentence = "science uses a disciplined process, answering questions about nature";
    let glyphs =
        |word: &str| word.bytes().map(|byte| format!("{:04X}", byte - 36)).collect::<String>();
    let words: Vec<String> =
        sentence.split(' ').map(|word| format!("<{}>", glyphs(word))).collect();
    let content = format!("BT /Numbered 8 Tf 20 700 Td [{}] TJ ET", words.join(" -250 "));
    assert_has(&pages(&[&content])[0], sentence);
}

#[test]
fn garbled_text_is_refused() {
    let line = |row| {
        format!(
            "BT /Plain 11 Tf 72 {} Td (\\(%&# *+!@ ^%$# &*@! #$%^ \\)*&^ ~@#$) Tj ET\n",
            700 - row * 13
        )
    };
    let page: String = (0..20).map(line).collect();
    assert_eq!(try_convert("a.pdf", document(&[&page])), Err(ConvertError::Garbled));
}

#[test]
fn a_corrupt_page_is_not_taken_for_a_scan() {
    let mut file = build(&["no deflated data"]);
    let content = file.get_page_contents(file.page_iter().next().unwrap())[0];
    let stream = file.get_object_mut(content).and_then(Object::as_stream_mut).unwrap();
    stream.dict.set("Filter", "FlateDecode");
    assert!(matches!(try_convert("a.pdf", save(file)), Err(ConvertError::Damaged(_))));
}

#[test]
fn only_a_password_to_open_the_file_stops_it() {
    let locked_with = |user_password| {
        let mut file = build(&[&text("Terms of the lease")]);
        let permissions = Permissions::empty();
        let version = EncryptionVersion::V2 {
            document: &file,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions,
        };
        file.encrypt(&EncryptionState::try_from(version).unwrap()).unwrap();
        try_convert("a.pdf", save(file))
    };
    assert_has(&locked_with("").unwrap(), "Terms of the lease");
    assert_eq!(locked_with("secret"), Err(ConvertError::Encrypted));
}

#[test]
fn an_ornament_opens_no_code_block() {
    let ornament = text("~~~~~~~~~~~~").replace("700", "500");
    let first =
        text("The soup of the day is served with bread, and changes each morning.") + &ornament;
    let markdown = convert("a.pdf", document(&[&first, &text("Second sheet")]));
    assert!(markdown.contains("~~~") && !markdown.contains("\n~~~"), "{markdown}");
}

#[test]
fn each_invoice_of_a_batch_keeps_its_number() {
    let pages =
        [(7701, "flour"), (7702, "bran"), (7703, "oats"), (7704, "rye")].map(|(number, goods)| {
            let line = |words: &str, height: &str| text(words).replace(" 700 ", height);
            let body = (0..12).map(|row| {
                line(
                    &format!("We have delivered {goods} as agreed."),
                    &format!(" {} ", 600 - 30 * row),
                )
            });
            line(&format!("Invoice no. {number}"), " 770 ") + &body.collect::<String>()
        });
    let markdown = convert("a.pdf", document(&pages.each_ref().map(String::as_str)));
    for number in 7701..=7704 {
        assert_eq!(markdown.matches(&format!("Invoice no. {number}")).count(), 1, "{markdown}");
    }
}
