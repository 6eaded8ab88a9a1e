use bookwheel_convert::{ConvertError, MAX_FILE_BYTES};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::{mail, notebook, office, pdf, try_convert};

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a.pdf", pdf::document(&[&pdf::text("Terms of the lease")])),
        ("a.docx", office::word_sample()),
        ("a.doc", office::binary_word_sample()),
        ("a.pptx", office::slides_sample()),
        ("a.ppt", office::binary_slides_sample()),
        ("a.xlsx", office::workbook_sample()),
        ("a.ipynb", notebook::sample().into()),
        ("a.msg", mail::outlook_sample()),
        ("a.eml", mail::internet_sample()),
    ]
}

#[test]
fn empty_and_foreign_files_are_refused() {
    for (name, _) in samples() {
        assert_eq!(try_convert(name, ""), Err(ConvertError::Empty), "{name}");
        let foreign = try_convert(name, "not what the name says");
        assert!(matches!(foreign, Err(ConvertError::Damaged(_))), "{name}: {foreign:?}");
    }
}

#[test]
fn an_oversized_file_is_refused() {
    assert_eq!(
        try_convert("a.pdf", vec![0; MAX_FILE_BYTES as usize + 1]),
        Err(ConvertError::TooLarge)
    );
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_corrupt_file_gives_text_or_a_cause(
        (name, mut bytes) in select(samples()),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..8),
        cut in any::<Option<Index>>(),
    ) {
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(bytes.len(), |place| place.index(bytes.len())));
        match try_convert(name, bytes) {
            Ok(markdown) => prop_assert!(!markdown.trim().is_empty() && !markdown.contains(['\r', '\0'])),
            Err(error) => prop_assert!(!matches!(error, ConvertError::Crashed(_)), "{}", error),
        }
    }
}
