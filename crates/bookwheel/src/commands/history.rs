//! `bookwheel history`, `restore`, `purge` and `relink`.

use std::io::{self, Write};
use std::path::Path;

use bookwheel_core::{Extent, LoggedRevision, Restore, Shelf};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::cli;
use crate::failure::{Failure, Outcome};
use crate::report;
use crate::terminal::{self, ADDRESS, FAINT, STRONG, harmless};

/// The client of what these commands change.
const CLIENT: &str = "cli";
/// A list of all folders' changes is for finding one, so its diffs are kept short.
const OVERVIEW_DIFF_LINES: usize = 12;

pub fn show(shelf: &Shelf, given: &cli::History) -> Outcome {
    let revisions = shelf
        .history(given.id.as_deref(), Extent { revisions: given.limit, diffs: given.limit })?;
    if given.json {
        return Ok(terminal::print_json(&revisions)?);
    }
    let mut out = terminal::styled();
    let most_lines = if given.id.is_some() { usize::MAX } else { OVERVIEW_DIFF_LINES };
    revisions.iter().try_for_each(|revision| print(&mut out, revision, most_lines))?;
    match revisions.len() {
        0 => writeln!(out, "No changes have been made through Bookwheel.")?,
        count if count == given.limit => {
            terminal::note("There may be older revisions; --limit shows more.")
        }
        _ => {}
    }
    Ok(())
}

fn print(out: &mut impl Write, it: &LoggedRevision, most_lines: usize) -> io::Result<()> {
    let time = it.time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string();
    let (id, client) = (harmless(&it.id), harmless(&it.client));
    write!(out, "{STRONG}revision {}{STRONG:#}  {time}  {} by {client}", it.revision, it.action)?;
    writeln!(out, "  {ADDRESS}{id}{ADDRESS:#}  {FAINT}change {}{FAINT:#}", it.change)?;
    let diff = harmless(it.diff.as_deref().unwrap_or(""));
    if diff.is_empty() {
        writeln!(out, "  {}", harmless(&it.summary))?;
    }
    for line in diff.lines().take(most_lines) {
        let style = terminal::diff_style(line);
        writeln!(out, "{style}{line}{style:#}")?;
    }
    if let more @ 1.. = diff.lines().count().saturating_sub(most_lines) {
        writeln!(out, "{FAINT}… and {}{FAINT:#}", report::counted(more, "more line"))?;
    }
    writeln!(out)
}

pub fn restore(shelf: &Shelf, given: &cli::Restore) -> Outcome {
    let document = given.id.as_deref().unwrap_or("");
    let restore = match (given.since, given.change, given.revision) {
        (Some(moment), ..) => Restore::Since { moment, client: given.client.as_deref() },
        (_, Some(change), _) => Restore::Change(change),
        (.., Some(revision)) => Restore::Revision { document, revision },
        (None, None, None) => Restore::Last { document },
    };
    let restored = if given.dry_run {
        shelf.preview_restore(&restore)
    } else {
        shelf.restore(CLIENT, &restore)
    }?;
    let undo = |change| format!("bookwheel restore --change {change}");
    writeln!(
        terminal::styled(),
        "{}",
        harmless(&report::restored(&restored, given.dry_run, undo))
    )?;
    match restored.left.len() {
        0 => Ok(()),
        _ => Err(Failure::new(
            "some of it could not be undone. `bookwheel history` shows the revisions.",
        )),
    }
}

pub fn purge(shelf: &Shelf, given: &cli::Purge) -> Outcome {
    let erased = shelf.purge(given.id.as_deref(), given.before.unwrap_or(Timestamp::MAX))?;
    Ok(writeln!(terminal::styled(), "Erased {}.", report::counted(erased, "revision"))?)
}

pub fn relink(shelf: &Shelf, old_path: &Path, name: Option<&str>) -> Outcome {
    let names = shelf.folder_names();
    let name = match (name, &names[..]) {
        (Some(name), _) | (None, &[name]) => name,
        _ => {
            return Err(Failure::new(format!("name the folder too: one of {}.", names.join(", "))));
        }
    };
    shelf.relink(
        name,
        &std::path::absolute(old_path)?.components().collect::<std::path::PathBuf>(),
    )?;
    Ok(writeln!(terminal::styled(), "`{name}` now has the history of {}.", old_path.display())?)
}
