//! `bookwheel search`.

use std::io::{self, Write};
use std::path::Path;

use bookwheel_core::{Filter, Hit, Search, Shelf, is_plain_text};

use crate::cli;
use crate::failure::Outcome;
use crate::report::{self, Hits};
use crate::terminal::{self, ADDRESS, FAINT, MATCH, STRONG, harmless};

pub fn run(shelf: &Shelf, given: cli::Search) -> Outcome {
    let cli::Search { query, limit, offset, path, tags, changed_after, exact, json } = given;
    let filter = Filter { path, tags, changed_after };
    let search =
        Search { query: query.join(" "), limit, offset, filter, exact, ..Search::default() };
    let results = shelf.search(&search)?;
    if json {
        return Ok(terminal::print_json(&Hits::new(&search, results))?);
    }
    let mut out = terminal::styled();
    results.hits.iter().try_for_each(|hit| print(&mut out, hit))?;
    if let Some(total) = results.total.filter(|total| *total > 0) {
        writeln!(out, "{} of {}", results.hits.len(), report::counted(total, "line"))?;
    }
    let mut notes = report::notes(&search, &results).into_iter();
    // With no hits, the first note is the result.
    if let Some(nothing) = notes.by_ref().take(usize::from(results.hits.is_empty())).next() {
        writeln!(out, "{nothing}")?;
    }
    notes.for_each(|note| terminal::note(&note));
    Ok(())
}

fn print(out: &mut impl Write, hit: &Hit) -> io::Result<()> {
    let label = report::label(&hit.title, &hit.section);
    writeln!(out, "{STRONG}{}{STRONG:#}  {ADDRESS}{}{ADDRESS:#}", harmless(&label), hit.uri)?;
    hit.file.as_ref().map_or(Ok(()), |file| print_path(out, file, hit.line))?;

    let plain = |text| harmless(text).replace('\n', "\n  ");
    let mut shown = 0;
    write!(out, "  ")?;
    for range in &hit.highlights {
        // In text without spaces, matches overlap.
        let start = range.start.max(shown);
        let end = range.end.max(start);
        write!(
            out,
            "{}{MATCH}{}{MATCH:#}",
            plain(&hit.snippet[shown..start]),
            plain(&hit.snippet[start..end])
        )?;
        shown = end;
    }
    writeln!(out, "{}\n", plain(&hit.snippet[shown..]))
}

/// Editors' terminals open `path:line`, and most others follow the OSC 8 link around it.
fn print_path(out: &mut impl Write, file: &Path, line: usize) -> io::Result<()> {
    let here = std::env::current_dir().unwrap_or_default();
    let path = file.strip_prefix(&here).unwrap_or(file).to_string_lossy();
    let link = bookwheel_core::file_url(file);
    let line = if is_plain_text(&path) { format!(":{line}") } else { String::new() };
    writeln!(out, "{FAINT}\x1b]8;;{link}\x1b\\{}{line}\x1b]8;;\x1b\\{FAINT:#}", harmless(&path))
}
