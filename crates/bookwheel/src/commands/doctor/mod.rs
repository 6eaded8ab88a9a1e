//! `bookwheel doctor`. Each check goes on from whatever the ones before it found, and none asks
//! a provider or downloads a model.

mod findings;
mod hosts;
mod probe;
mod providers;
mod shelf;

use std::env;

use bookwheel_core::Settings;
use clap::Args;

use self::findings::{Findings, quoted};
use super::install::{self, environment};
use crate::config;
use crate::failure::{Failure, Outcome};
use crate::report::counted;

#[derive(Args)]
pub struct Doctor {
    /// Also start the entries in this directory's configs; only if you trust the project
    #[arg(long)]
    project: bool,
}

pub fn run(folders: &[String], has_web_flag: bool, given: &Doctor) -> Outcome {
    let mut findings = Findings::default();
    let folders = &if folders.is_empty() { hosts::served_folders() } else { folders.to_vec() };
    match config::settings(folders) {
        Ok(settings) => {
            findings.ok("Config", describe_config()?);
            let has_shelf = shelf::check(&mut findings, settings.clone(), &as_flags(folders));
            if providers::check(&mut findings, has_web_flag) && has_shelf {
                check_server(&mut findings, folders, &settings, has_web_flag);
            }
        }
        Err(failure) => {
            let fix = "mend the file, or move it away to get the defaults. Folders, model and \
                       providers are checked once it can be read.";
            findings.fault("Config", failure, fix);
        }
    }
    match environment::places() {
        Ok(places) => hosts::check(&mut findings, &places, given.project),
        Err(failure) => findings.note("Hosts", failure, "set HOME, to have the hosts checked."),
    }
    findings.conclude()
}

fn as_flags(folders: &[String]) -> String {
    folders.iter().map(|it| format!(" --folder {}", quoted(it))).collect()
}

/// For a command that is about to use the default folder, while a host serves others.
pub fn advice_on_folders() -> Option<String> {
    let flags = Some(as_flags(&hosts::served_folders())).filter(|flags| !flags.is_empty())?;
    Some(format!("This is about the default folder. For what your host serves, add{flags}"))
}

fn describe_config() -> Outcome<String> {
    let file = config::file()?;
    let absence = if file.exists() { "" } else { " is not there, so the defaults apply" };
    Ok(format!("{}{absence}", file.display()))
}

/// Tries the entry that `install` would write.
fn check_server(
    findings: &mut Findings,
    folders: &[String],
    settings: &Settings,
    has_web_flag: bool,
) {
    let start = || -> Outcome<usize> {
        let mut entry = install::entry(&env::current_exe()?, folders, settings)?;
        entry.args.extend(has_web_flag.then(|| "--web".into()));
        entry.keys.extend(settings.database.clone().map(|url| (config::DATABASE_URL.into(), url)));
        probe::probe(&entry, &env::temp_dir()).map_err(Failure::new)
    };
    match start() {
        Ok(tools) => findings.ok("Server", format!("starts, and lists {}", counted(tools, "tool"))),
        Err(cause) => findings.fault("Server", cause, "mend what it says, and run this again."),
    }
}
