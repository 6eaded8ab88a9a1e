//! The commands. Results go to stdout; progress and notes go to stderr.

mod history;
mod index;
mod read;
mod search;
mod serve;
mod status;

use bookwheel_core::Shelf;

use crate::cli::{Cli, Command};
use crate::config;
use crate::failure::Outcome;

pub fn run(Cli { folders, command }: Cli) -> Outcome {
    let shelf = || -> Outcome<Shelf> { Ok(Shelf::open(&config::settings(&folders)?)?) };
    match command {
        Command::Serve(serve) => serve::run(config::settings(&folders)?, &serve),
        Command::Search(search) => search::run(&shelf()?, search),
        Command::Read { address } => read::run(shelf()?, &address),
        Command::Index => index::run(&shelf()?),
        Command::Status { json } => status::run(&shelf()?, json),
        Command::Convert { file } => read::convert(&file),
        Command::History(history) => history::show(&shelf()?, &history),
        Command::Restore(restore) => history::restore(&shelf()?, &restore),
        Command::Purge(purge) => history::purge(&shelf()?, &purge),
        Command::Relink { old_path, name } => {
            history::relink(&shelf()?, &old_path, name.as_deref())
        }
        Command::Worker => Ok(bookwheel_convert::run_worker()?),
    }
}
