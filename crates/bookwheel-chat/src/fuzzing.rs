//! What holds for every input. `fuzz/run` looks for one that breaks it.

use crate::mention::{self, DOCUMENT_SCHEME, being_typed, decoded, written};

/// The input is both a message, and a name that a server offers.
pub fn mentions(input: &str) {
    let found = mention::mentions(input);
    assert!(found.len() <= input.matches('@').count());
    for mention in found {
        assert!(mention.readings.contains(&mention.name));
        assert!(mention.readings.iter().all(|it| !it.is_empty() && !it.contains('\n')));
    }
    if let Some(typed) = being_typed(input) {
        assert!(input[typed.start..].starts_with('@') && !typed.name.contains('\n'));
    }
    if !input.is_empty() {
        what_the_menu_writes_reads_back(input);
    }
}

fn what_the_menu_writes_reads_back(name: &str) {
    let text = written(name);
    assert!(!text.contains(char::is_control));
    let meant = if name.contains("://") { decoded(name) } else { [DOCUMENT_SCHEME, name].concat() };
    for message in [text.clone(), format!("See {text}. And {text}")] {
        let found = mention::mentions(&message);
        assert_eq!(found.len(), message.matches(&text).count(), "{message}");
        for read in found.into_iter().map(|it| it.name) {
            assert!(read == name || decoded(&read) == meant, "{message} names {read}");
        }
    }
}

#[test]
fn known_inputs_keep_the_properties() {
    for input in ["See @\"a b.md\"#c and `@d`", "a`b.md", "https://a.org/\""] {
        mentions(input);
    }
}
