//! The folders, and what Bookwheel keeps of them.

use std::fs;

use bookwheel_core::{Error, FolderStatus, ModelStatus, Settings, Shelf, Watching};

use super::findings::{Findings, quoted};
use crate::failure::Failure;
use crate::report::counted;

/// Says whether a server could start. `flags` choose the same folders in a fix's command.
pub fn check(findings: &mut Findings, mut settings: Settings, flags: &str) -> bool {
    if settings.database.is_some() {
        settings.folders.clear();
    }
    let wanted = settings.folders.len();
    settings.folders.retain(|folder| {
        let Err(cause) = fs::read_dir(&folder.path) else { return true };
        let path = folder.path.to_string_lossy();
        let fix = format!(
            "mount its disk, or correct the path. If it moved to another disk, its history \
             follows with: bookwheel relink {}",
            quoted(&path)
        );
        findings.fault("Folder", format!("cannot open {path}: {cause}"), fix);
        false
    });
    let has_all = settings.folders.len() == wanted;
    settings.inbox = settings.inbox.filter(|_| has_all);
    let opened = Shelf::open(&settings).and_then(|shelf| Ok((shelf.status()?, shelf)));
    let (status, shelf) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            explain(findings, &settings, error);
            return false;
        }
    };
    let is_team = shelf.team().is_some();
    if is_team {
        findings
            .ok("Database", format!("answers, with {}", counted(status.folders.len(), "folder")));
    }
    status.folders.iter().for_each(|folder| check_folder(findings, folder, is_team, flags));
    for (name, watching) in shelf.try_watching() {
        check_watching(findings, name, watching);
    }
    check_model(findings, &status.model, flags);
    for file in &status.damaged_history {
        let what = format!("a damaged history was set aside as {}", file.display());
        findings.note("History", what, "restore history.db from a backup, or delete that file.");
    }
    match shelf.stray_histories() {
        Ok(strays) => strays.into_iter().for_each(|stray| {
            let (old, name) = (stray.old_path.to_string_lossy(), stray.folder);
            let what = format!("`{name}` seems to have moved from {old}, without its history");
            findings.note(
                "History",
                what,
                format!("bookwheel relink {} {name}{flags}", quoted(&old)),
            );
        }),
        Err(error) => explain(findings, &settings, error),
    }
    has_all
}

fn explain(findings: &mut Findings, settings: &Settings, error: Error) {
    let (data, cache) = (settings.data_dir.display(), settings.cache_dir.display());
    let (subject, fix) = match error {
        Error::NewerFormat { .. } => ("History", "install the newest Bookwheel.".into()),
        Error::Index(_) => ("Index", format!("delete {cache}, which is only a cache.")),
        Error::State { .. } | Error::History(_) => (
            "Storage",
            format!("let Bookwheel write to {data} and {cache}, or set BOOKWHEEL_HOME."),
        ),
        _ if settings.database.is_some() => {
            ("Database", "start the database, or correct BOOKWHEEL_DATABASE_URL.".into())
        }
        _ => ("Folder", "correct the --folder flags, or config.toml.".into()),
    };
    findings.fault(subject, Failure::from(error), fix);
}

fn check_folder(findings: &mut Findings, folder: &FolderStatus, is_team: bool, flags: &str) {
    let FolderStatus { name, path, .. } = folder;
    let what = format!("`{name}`, {path}{}", if folder.read_only { ", read-only" } else { "" });
    match &folder.problem {
        Some(problem) if is_team => findings.fault("Folder", problem, "check the database's log."),
        Some(problem) => {
            findings.fault("Folder", problem, format!("check that {path} can be read."))
        }
        None if folder.documents + folder.pending == 0 => {
            let fix = match is_team {
                true => format!("bookwheel import {name}=PATH"),
                false => {
                    "put documents in it, or choose another with --folder or in config.toml.".into()
                }
            };
            findings.note("Folder", format!("{what}, has no documents"), fix);
        }
        None => findings.ok("Folder", what),
    }
    let indexed = format!("`{name}` has {}", counted(folder.documents, "document"));
    let index = format!("bookwheel index{flags}");
    match (folder.pending, folder.passages_without_vectors.unwrap_or(0)) {
        (0, 0) => findings.ok("Index", indexed),
        (0, waiting) => {
            let what = format!("{indexed}, with {} yet to embed", counted(waiting, "passage"));
            findings.note("Index", what, index);
        }
        (pending, _) => findings.note("Index", format!("{indexed}, and {pending} pending"), index),
    }
    if let Some(first) = folder.skipped.first() {
        let count = counted(folder.skipped.len(), "file");
        let what =
            format!("the text of {count} was skipped, such as {}: {}", first.id, first.reason);
        findings.note("Index", what, format!("see each cause with: bookwheel status{flags}"));
    }
}

fn check_watching(findings: &mut Findings, name: &str, watching: Watching) {
    /// Each of a host's windows takes its own watches.
    const SERVERS: usize = 16;
    match watching {
        Watching::Events => findings.ok("Watching", format!("`{name}` gives events")),
        Watching::Remote => {
            findings.ok("Watching", format!("`{name}` is remote, and so is polled"))
        }
        Watching::OverLimit { directories } => {
            let watches = (directories * SERVERS).max(1 << 20);
            let what = format!("the system has too few watches left for `{name}`, so it is polled");
            let fix = format!(
                "list large directories in its .bookwheelignore, or raise the limits with: sudo \
                 sysctl fs.inotify.max_user_watches={watches} fs.inotify.max_user_instances=1024"
            );
            findings.fault("Watching", what, fix);
        }
    }
}

fn check_model(findings: &mut Findings, model: &ModelStatus, flags: &str) {
    match (&model.name, &model.problem) {
        (_, Some(problem)) => {
            let fix = "correct `model` under [search] or BOOKWHEEL_MODEL; `none` does without one.";
            findings.fault("Model", problem, fix);
        }
        (None, _) => findings.ok("Model", "none, so search is by keywords only"),
        (Some(name), _) if model.state == "ready" => findings.ok("Model", format!("{name} loads")),
        (Some(name), _) => {
            let what = format!("{name} is {}, so search is by keywords only", model.state);
            findings.note("Model", what, format!("while online, run: bookwheel index{flags}"));
        }
    }
}
