//! `bookwheel completions`.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::failure::Outcome;

pub fn run(shell: Shell) -> Outcome {
    // The generator would offer hidden commands too.
    let all = Cli::command();
    let mut shown = Command::new("bookwheel")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()));
    // It panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "bookwheel", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
