//! Switching between git branches under a running server.

use std::collections::BTreeSet;
use std::fs;
use std::time::Instant;

use super::{files, found, holding, lists};
use crate::formats::git;
use crate::support::{Home, eventually};

const DIRECTORIES: usize = 10;
const BRANCHES: [&str; 2] = ["maple", "birch"];

#[test]
fn a_switch_of_branches_ends_in_a_right_index_and_few_notifications() {
    switch_branches(300);
}

#[test]
#[ignore = "bench/soak runs it"]
fn long_switch_of_branches() {
    switch_branches(5000);
}

/// Of the files that differ, half are on both branches and half on just one.
fn switch_branches(differing: usize) {
    let home = Home::new();
    git(&home, &["init", "--quiet"]);
    for branch in BRANCHES {
        git(&home, &["checkout", "--quiet", "--orphan", branch]);
        files(&home).keys().for_each(|path| fs::remove_file(home.note(path)).unwrap());
        for number in 0..differing * 3 / 4 {
            let own = if number < differing / 2 { 0 } else { branch.as_bytes()[0] };
            let path = format!("d{}/{own}-{number}.md", number % DIRECTORIES);
            home.write(&path, format!("Leaf {number} of the {branch} tree.\n"));
        }
        git(&home, &["add", "--all"]);
        git(&home, &["commit", "--quiet", "--message", branch]);
    }
    let names = git(&home, &["diff", "--no-renames", "--name-only", BRANCHES[0], BRANCHES[1]]);
    assert_eq!(names.lines().count(), differing);

    let mut session = home.serve();
    eventually(|| lists(&mut session, &files(&home)));
    ["docs://documents", "doc://notes/d0/0-0.md"].iter().for_each(|uri| session.subscribe(uri));
    for branch in BRANCHES {
        session.notifications.clear();
        let began = Instant::now();
        git(&home, &["checkout", "--quiet", branch]);
        let files = files(&home);
        eventually(|| lists(&mut session, &files));
        for word in BRANCHES {
            let mut hits = || -> BTreeSet<_> {
                (0..DIRECTORIES)
                    .flat_map(|it| found(&mut session, word, &format!("notes/d{it}")))
                    .collect()
            };
            eventually(|| hits() == holding(&files, word));
        }
        let (seconds, notifications) = (began.elapsed().as_secs_f64(), session.notifications.len());
        session.updated("doc://notes/d0/0-0.md");
        println!(
            "branches: {differing} files, right after {seconds:.1} s, {notifications} notifications"
        );
        assert!(notifications < differing / 10, "{notifications}");
    }
}
