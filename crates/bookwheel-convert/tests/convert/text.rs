use std::borrow::Cow;

use bookwheel_convert::text::{decode, read};
use bookwheel_convert::{Format, mime_type};

use crate::{assert_has, utf16};

#[test]
fn names_give_formats_and_true_mime_types() {
    assert_eq!(Format::of("Report.v2.PDF"), Some(Format::Pdf));
    assert_eq!(Format::of("Makefile"), None);
    assert_eq!(mime_type("app.ts"), Some("text/typescript"));
    assert!(!Format::of("photo.JPG").unwrap().is_converted());
}

#[test]
fn utf8_is_borrowed_without_its_mark() {
    let decoded = decode("\u{feff}façade\r\n".as_bytes()).unwrap();
    assert!(matches!(decoded.text, Cow::Borrowed("façade\r\n")));
}

#[test]
fn each_encoding_is_read_and_written_back_byte_for_byte() {
    let legacy = |encoding: &'static encoding_rs::Encoding, text| {
        (encoding.encode(text).0.into_owned(), text)
    };
    for (bytes, text) in [
        ("\u{feff}é".as_bytes().to_vec(), "é"),
        (utf16("\u{feff}한글 🙂\r\n"), "한글 🙂\r\n"),
        (b"\xFE\xFF\0h\0i".to_vec(), "hi"),
        legacy(encoding_rs::WINDOWS_1252, "La façade du café coûte 5 €."),
        legacy(encoding_rs::WINDOWS_1252, "The deposit is £200, and the rent £475.00 a month."),
        legacy(encoding_rs::WINDOWS_1250, "Ł. Kowalski mieszka w Łodzi i żąda zwrotu pieniędzy."),
        legacy(encoding_rs::WINDOWS_1251, "Завтра проверяем пожарное оборудование."),
        legacy(encoding_rs::SHIFT_JIS, "明日の午後に消防設備を点検します。"),
        legacy(encoding_rs::GBK, "明天下午检查消防设备，请大家准时参加。"),
    ] {
        let decoded = decode(&bytes).unwrap();
        assert_eq!(decoded.text, text);
        assert_eq!(decoded.encoding.encode(text).unwrap(), bytes);
    }
}

#[test]
fn a_character_that_the_encoding_lacks_is_named() {
    let encoding = decode(b"La fa\xE7ade du caf\xE9").unwrap().encoding;
    assert_has(
        &encoding.encode("café 한").unwrap_err().to_string(),
        "'한' cannot be written in windows-1252",
    );
}

#[test]
fn binary_data_is_not_text() {
    assert!(decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").is_none());
    assert!(decode(b"\xFF\xFE\0\0h\0\0\0").is_none());
}

#[test]
fn a_stray_byte_costs_only_itself_but_bars_an_edit() {
    let cut = ["Zoé à Orléans, été ".as_bytes(), b"\xE2\x82"].concat();
    assert_eq!(read(&cut).unwrap(), "Zoé à Orléans, été \u{fffd}");
    assert!(decode(&cut).is_none());
}
