//! Small edits of a large note take little room, and all read back.

use std::fs;

use fastrand::Rng;

use super::{paths_under, prose, revisions};
use crate::support::Home;

#[test]
fn small_edits_of_a_large_note_take_less_room_than_the_note() {
    assert!(edit_often(200_000, 12) < 200_000);
}

#[test]
#[ignore = "bench/soak runs it"]
fn long_run_of_small_edits() {
    let bytes = edit_often(1_000_000, 1000);
    println!("compactness: 1000 edits of a 1 MB note take {:.2} MB", bytes as f64 / 1e6);
    assert!(bytes < 10_000_000);
}

/// Gives the size of the data directory.
fn edit_often(size: usize, edits: usize) -> u64 {
    let mut rng = Rng::with_seed(1);
    let original = prose(&mut rng, size / 50)[..size].to_owned();
    let home = Home::with(&[("large.md", &original)]);
    let mut session = home.serve();
    let (mut text, mut replacements) = (original.clone(), Vec::new());
    for number in 0..edits {
        let at = rng.usize(..size - 60);
        let old = text[at..at + 60].to_owned();
        let new = format!("{} edit {number} {}", &old[..30], &old[30..]);
        session.edit("large.md", &old, &new);
        text.replace_range(at..at + 60, &new);
        replacements.push((at, new));
    }
    assert!(home.text("large.md") == text);

    let mut uris = revisions(&mut session, "large.md");
    assert_eq!(uris.len(), edits + 1);
    let mut text = original;
    assert!(session.read(&uris.pop().unwrap()) == text);
    for (uri, (at, new)) in uris.iter().rev().zip(replacements) {
        text.replace_range(at..at + 60, &new);
        assert!(session.read(uri) == text, "{uri}");
    }
    paths_under(&home.path("home/data")).iter().map(|it| fs::metadata(it).unwrap().len()).sum()
}
