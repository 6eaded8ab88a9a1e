//! `bookwheel index`.

use std::io::Write;

use bookwheel_core::{Progress, Shelf};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{Failure, Outcome};
use crate::report::counted;
use crate::terminal;

const TEMPLATE: &str = "{msg:18} {wide_bar} {human_pos}/{human_len}, {eta} left";

pub fn run(shelf: &Shelf) -> Outcome {
    let bar = ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(TEMPLATE).map_err(Failure::new)?);
    let indexed = shelf.index(&|progress| show(&bar, progress));
    bar.finish_and_clear();
    if let Err(error @ bookwheel_core::Error::Model { .. }) = &indexed {
        return Err(Failure::new(format!(
            "{error}. Keywords are indexed; BOOKWHEEL_MODEL=none does without a model."
        )));
    }
    indexed?;
    let status = shelf.status()?;
    let skipped: usize = status.folders.iter().map(|folder| folder.skipped.len()).sum();
    let mut out = terminal::styled();
    writeln!(out, "Indexed {}.", counted(status.documents, "document"))?;
    if skipped > 0 {
        writeln!(
            out,
            "Skipped the text of {}; `bookwheel status` says why.",
            counted(skipped, "file")
        )?;
    }
    Ok(())
}

fn show(bar: &ProgressBar, progress: Progress) {
    let (stage, left) = match progress {
        Progress::Indexing { files_left } => ("Indexing files", files_left as u64),
        Progress::Converting { files_left } => ("Converting files", files_left as u64),
        Progress::Embedding { passages_left } => ("Embedding passages", passages_left as u64),
    };
    let total = bar.length().unwrap_or(0);
    if bar.message() != stage || left > total - bar.position() {
        bar.reset();
        bar.set_length(left);
        bar.set_message(stage);
    } else {
        bar.set_position(total - left);
    }
}
