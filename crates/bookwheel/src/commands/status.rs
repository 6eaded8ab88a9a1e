//! `bookwheel status`.

use std::io::{self, Write};

use bookwheel_core::{FolderStatus, Shelf};

use crate::failure::Outcome;
use crate::report::counted;
use crate::terminal::{self, FAINT, REMOVED, STRONG, harmless};

/// The JSON has them all.
const SKIPPED_SHOWN: usize = 50;

pub fn run(shelf: &Shelf, json: bool) -> Outcome {
    let status = shelf.status()?;
    if json {
        return Ok(terminal::print_json(&status)?);
    }
    let mut out = terminal::styled();
    status.folders.iter().try_for_each(|folder| print(&mut out, folder))?;
    match (&status.model.name, &status.model.problem) {
        (None, _) => writeln!(out, "Model: none, so search is by keywords only")?,
        (Some(name), None) => writeln!(out, "Model: {name} ({})", status.model.state)?,
        (_, Some(problem)) => writeln!(out, "Model: {REMOVED}{problem}{REMOVED:#}")?,
    }
    for file in &status.damaged_history {
        writeln!(out, "{REMOVED}A damaged history was set aside:{REMOVED:#} {}", file.display())?;
    }
    Ok(())
}

fn print(out: &mut impl Write, folder: &FolderStatus) -> io::Result<()> {
    let access = if folder.read_only { " (read-only)" } else { "" };
    writeln!(
        out,
        "{STRONG}{}{STRONG:#}  {FAINT}{}{FAINT:#}{access}",
        folder.name,
        harmless(&folder.path)
    )?;
    if let Some(problem) = &folder.problem {
        writeln!(out, "  {REMOVED}{}{REMOVED:#}", harmless(problem))?;
    }
    let (documents, passages) =
        (counted(folder.documents, "document"), counted(folder.passages, "passage"));
    writeln!(out, "  {documents}, {passages}, {} pending", folder.pending)?;
    if let Some(count) = folder.passages_without_vectors.filter(|count| *count > 0) {
        writeln!(
            out,
            "  {} without vectors; `bookwheel index` makes them",
            counted(count, "passage")
        )?;
    }
    if !folder.left_out.is_empty() {
        let counts =
            folder.left_out.iter().map(|(rule, count)| format!("{count} {rule:?}").to_lowercase());
        writeln!(out, "  Left out: {}", counts.collect::<Vec<_>>().join(", "))?;
    }
    for skipped in folder.skipped.iter().take(SKIPPED_SHOWN) {
        writeln!(out, "  Skipped {}: {}", harmless(&skipped.id), harmless(&skipped.reason))?;
    }
    if folder.skipped.len() > SKIPPED_SHOWN {
        writeln!(
            out,
            "  Skipped {} more; --json lists them all",
            folder.skipped.len() - SKIPPED_SHOWN
        )?;
    }
    Ok(())
}
