//! Mixed use leaves a server's memory, open files and threads flat.

use std::fs;
use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use super::{Call, Save, found, prose};
use crate::formats::pdf;
use crate::meaning::with_model;
use crate::support::{Home, Session, eventually};

#[test]
fn mixed_use_leaves_memory_and_open_files_flat() {
    let home = Home::new();
    let mut user = User::start(&home, 10, Home::serve);
    assert_flat(&(0..12).map(|_| user.round()).collect::<Vec<_>>());
}

#[test]
#[ignore = "bench/soak runs it"]
fn long_mixed_use() {
    let minutes: u64 = std::env::var("SOAK_MINUTES").map_or(60, |it| it.parse().unwrap());
    let home = Home::new();
    let mut user =
        User::start(&home, 200, |home| Session::start(&mut with_model(home, &["serve"])));
    let (began, mut samples) = (Instant::now(), Vec::new());
    while began.elapsed().as_secs() < minutes * 60 || samples.len() < 4 {
        let (round_began, spent) = (Instant::now(), user.usage().processor);
        samples.push(user.round());
        // A tenth of one core, so that the machine stays usable.
        let due = user.usage().processor.saturating_sub(spent) * 10;
        thread::sleep(due.saturating_sub(round_began.elapsed()));
    }
    println!("mixed use: {} rounds in {} minutes", samples.len(), began.elapsed().as_secs() / 60);
    for (quarter, usage) in (1..).zip(quarters(&samples)) {
        let Usage { kilobytes, files, threads, .. } = usage;
        let megabytes = kilobytes as f64 / 1024.0;
        println!("  quarter {quarter}: {megabytes:.1} MB, {files} open files, {threads} threads");
    }
    assert_flat(&samples);
}

/// The first quarter is the warm-up.
fn assert_flat(samples: &[Usage]) {
    let [_, early, _, late] = quarters(samples);
    assert!(late.kilobytes <= early.kilobytes * 5 / 4, "{early:?} grew to {late:?}");
    // The index's files rise and fall as its segments are merged.
    let other_files = |usage: &Usage| usage.files - usage.index_files;
    assert!(late.index_files < 100, "{late:?}");
    // The least of each half leaves out what a commit under way holds.
    let (before, after) = samples.split_at(samples.len() / 2);
    let [before, after] = [before, after].map(|it| it.iter().map(other_files).min().unwrap());
    assert!(after <= before + 3, "{before} other files grew to {after}");
    assert!(late.threads <= early.threads + 2, "{early:?} grew to {late:?}");
}

/// The medians, which leave out what a commit under way holds.
fn quarters(samples: &[Usage]) -> [Usage; 4] {
    let median = |range: Range<usize>, field: fn(&Usage) -> usize| {
        let mut values: Vec<_> = samples[range].iter().map(field).collect();
        values.sort_unstable();
        values[values.len() / 2]
    };
    [0, 1, 2, 3].map(|at| at * samples.len() / 4..(at + 1) * samples.len() / 4).map(|range| Usage {
        kilobytes: median(range.clone(), |it| it.kilobytes),
        files: median(range.clone(), |it| it.files),
        index_files: median(range.clone(), |it| it.index_files),
        threads: median(range, |it| it.threads),
        ..Usage::default()
    })
}

/// Of a process with its children.
#[derive(Debug, Default)]
struct Usage {
    /// Resident.
    kilobytes: usize,
    files: usize,
    /// Of those.
    index_files: usize,
    threads: usize,
    processor: Duration,
}

impl Usage {
    fn of(process: u32) -> Self {
        let mut usage = Self::default();
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            let read = |name: &str| fs::read_to_string(entry.path().join(name)).unwrap_or_default();
            let stat = read("stat");
            let Some((_, fields)) = stat.rsplit_once(") ") else { continue };
            // By its number in proc_pid_stat(5).
            let field = |number: usize| -> usize {
                fields.split(' ').nth(number - 3).unwrap().parse().unwrap()
            };
            if entry.file_name() != *process.to_string() && field(4) != process as usize {
                continue;
            }
            let status = read("status");
            let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
            usage.kilobytes +=
                resident.map_or(0, |it| it.trim_end_matches("kB").trim().parse().unwrap());
            for file in fs::read_dir(entry.path().join("fd")).into_iter().flatten().flatten() {
                let path = fs::read_link(file.path()).unwrap_or_default();
                usage.files += 1;
                usage.index_files += usize::from(path.to_string_lossy().contains("/index."));
            }
            usage.threads += field(20);
            usage.processor +=
                Duration::from_millis(10) * (14..=17).map(field).sum::<usize>() as u32;
        }
        assert!(usage.kilobytes > 0, "the server has ended");
        usage
    }
}

/// Keeps the folder at one size, so that any growth is the server's.
struct User<'a> {
    home: &'a Home,
    session: Session,
    rng: Rng,
    notes: Vec<String>,
    rounds: usize,
}

impl<'a> User<'a> {
    fn start(home: &'a Home, notes: usize, serve: impl FnOnce(&Home) -> Session) -> Self {
        let mut rng = Rng::with_seed(1);
        let notes: Vec<_> = (0..notes).map(|number| format!("note{number}.md")).collect();
        notes.iter().for_each(|path| home.write(path, note(&mut rng, "blank")));
        home.write("links.md", notes.iter().map(|it| format!("[a]({it})\n")).collect::<String>());
        let mut session = serve(home);
        ["docs://status", "docs://outline/notes/links.md"]
            .iter()
            .for_each(|it| session.subscribe(it));
        Self { home, session, rng, notes, rounds: 0 }
    }

    fn usage(&self) -> Usage {
        Usage::of(self.session.child.id())
    }

    /// Each word and each name is new, which a cache without a bound would show.
    fn round(&mut self) -> Usage {
        self.rounds += 1;
        let word = |kind: &str| format!("{kind}{:06}", self.rounds);
        let [saved, edited, printed, moved] = ["saved", "edited", "printed", "moved"].map(word);
        let at = self.rng.usize(..self.notes.len());
        let path = std::mem::replace(&mut self.notes[at], format!("{moved}.md"));

        Save::BOTH[self.rounds % 2].write(self.home, &path, note(&mut self.rng, &saved));
        let page = format!("The report is {printed} on this page of it.");
        Save::ByRename.write(self.home, "report.pdf", pdf(&[&page]));
        self.await_hit(&saved, &path);
        self.await_hit(&printed, "report.pdf");
        Call::edit(&path, &saved, &edited).make(&mut self.session);
        Call::rename(&path, &self.notes[at]).make(&mut self.session);
        if self.rounds.is_multiple_of(3) {
            Call::delete(&self.notes[at]).make(&mut self.session);
            Call::undo(&self.notes[at]).make(&mut self.session);
        }
        self.await_hit(&edited, &format!("{moved}.md"));
        assert!(self.session.read(&format!("doc://notes/{path}")).contains(&edited));
        (0..3).for_each(|_| self.browse());
        self.session.notifications.clear();
        self.usage()
    }

    fn await_hit(&mut self, word: &str, path: &str) {
        eventually(|| found(&mut self.session, word, "notes").contains(path));
    }

    fn browse(&mut self) {
        let query = prose(&mut self.rng, 1);
        self.session.find(&query);
        self.session.search(json!({"query": &query[..6], "exact": true}));
        let path = &self.notes[self.rng.usize(..self.notes.len())];
        self.session.tool("read_doc_contents", json!({"doc_id": path}));
        self.session.read(&format!("docs://outline/notes/{path}"));
        self.session.read(&format!("docs://history/notes/{path}"));
        self.session.tool("list_documents", json!({}));
    }
}

fn note(rng: &mut Rng, word: &str) -> String {
    format!("# Note\n\n{word}\n\n{}\n## More\n\n{}", prose(rng, 4), prose(rng, 4))
}
