//! The commands. Results go to stdout; progress and notes go to stderr.

mod chat;
mod completions;
mod doctor;
mod history;
mod index;
mod install;
mod read;
mod search;
mod serve;
mod status;
pub mod team;
mod web;

use bookwheel_core::Shelf;
use bookwheel_web::{Kind, Provider, Web};

pub use self::doctor::Doctor;
pub use self::install::{Install, Target};
use crate::cli::{Cli, Command};
use crate::failure::Outcome;
use crate::{config, mcp, terminal};

pub fn run(Cli { folders, web: web_flag, command }: Cli) -> Outcome {
    let shelf = || -> Outcome<Shelf> {
        if let Some(advice) = folders.is_empty().then(doctor::advice_on_folders).flatten() {
            terminal::note(&advice);
        }
        Ok(Shelf::open(&config::settings(&folders)?)?)
    };
    let web = |is_needed: bool, providers: &[Provider]| {
        (is_needed || web_flag || config::is_web_enabled()?)
            .then(|| config::web_settings(providers))
            .transpose()
    };
    match command {
        Command::Serve(serve) => {
            serve::run(config::settings(&folders)?, web(false, &serve.providers.names)?, &serve)
        }
        Command::Chat(given) => chat::run(&folders, &given),
        Command::Search(search) => search::run(&shelf()?, search),
        Command::Web(search) => web::search(search, Kind::Web),
        Command::News(search) => web::search(search, Kind::News),
        Command::Read { address } if bookwheel_web::parse_url(&address).is_ok() => {
            web::read(&address)
        }
        Command::Read { address } if bookwheel_core::is_document_reference(&address) => {
            read::document(&shelf()?, &address)
        }
        Command::Read { address } => {
            let shelf = shelf()?;
            let web =
                web(mcp::is_web_address(&address), &[])?.map(|it| config::web_beside(&shelf, it));
            read::resource(shelf, web.map(Web::new).transpose()?, &address)
        }
        Command::Index => index::run(&shelf()?),
        Command::Status { json } => status::run(&shelf()?, json),
        Command::Convert { file, main_content } => read::convert(&file, main_content),
        Command::History(history) => history::show(&shelf()?, &history),
        Command::Restore(restore) => history::restore(&shelf()?, &restore),
        Command::Purge(purge) => history::purge(&shelf()?, &purge),
        Command::Relink { old_path, name } => {
            history::relink(&shelf()?, &old_path, name.as_deref())
        }
        Command::Import(import) => team::import(&import),
        Command::Export(export) => team::export(&export),
        Command::Token(token) => team::token(&token),
        Command::Install(given) => install::install(&folders, web_flag, &given),
        Command::Uninstall(target) => install::uninstall(&target),
        Command::Doctor(given) => doctor::run(&folders, web_flag, &given),
        Command::Completions { shell } => completions::run(shell),
        Command::Worker => Ok(bookwheel_convert::run_worker()?),
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> Outcome<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A look-up of a name that timed out may still be running.
    runtime.shutdown_background();
    Ok(outcome)
}
