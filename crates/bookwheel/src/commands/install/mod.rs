//! `bookwheel install` and `uninstall`.

pub mod environment;
mod keys;
mod program;
pub mod web;

use std::io::Write;
use std::path::{Component, Path};

use bookwheel_core::{FolderSettings, Settings, Shelf};
use bookwheel_hosts::{Config, Entry, Host, Scope};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

pub use self::keys::key_names;
use self::program::Program;
use crate::cli::Providers;
use crate::config::{self, DATABASE_URL};
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, harmless};

pub const DEFAULT_NAME: &str = "bookwheel";
/// Cursor allows 60 characters for a server's name and a tool's together.
const LONGEST_NAME: usize = 40;

#[derive(Args)]
pub struct Target {
    /// The program whose config to edit
    #[arg(value_parser = host())]
    host: Host,
    /// The entry's name; give another to have several
    #[arg(long, default_value = DEFAULT_NAME, value_parser = name)]
    name: String,
    /// Edit the config of the project in this directory, and not your own
    #[arg(long)]
    project: bool,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    target: Target,
    /// Let the host change no document
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    providers: Providers,
    #[command(flatten)]
    keys: keys::KeyFlags,
}

pub fn install(folders: &[String], has_web_flag: bool, given: &Install) -> Outcome {
    let Install { target, read_only, providers, keys } = given;
    let file = target.config()?;
    let settings = config::settings(folders)?;
    // What would stop the server is better said here than in the host's log.
    Shelf::open(&settings)?;
    let program = Program::find(&settings.data_dir)?;
    let old = target.entry(&file)?.unwrap_or_default();
    if old.is_remote {
        return Err(Failure::new(format!(
            "`{}` in {} is a URL, and was left alone. Uninstall it first, or give another --name.",
            target.name,
            file.path.display()
        )));
    }

    let mut entry = entry(&program.path, folders, &settings)?;
    entry.args.extend(read_only.then(|| "--read-only".into()));
    let asks_for_web = has_web_flag || !providers.names.is_empty();
    entry.args.extend(asks_for_web.then(|| "--web".into()));
    let (mut needed, mut notes, mut choices) = (vec![DATABASE_URL], Vec::new(), Vec::new());
    if asks_for_web || config::is_web_enabled()? {
        choices = web::pin(&mut entry, &old, &providers.names)?;
        needed.extend(choices.iter().map(|it| it.provider.variable()).chain([keys::GITHUB_TOKEN]));
        notes = web::notes(&choices);
    }
    notes.extend(keys.carry(&needed, &mut entry, &old, &file, target.dry_run)?);
    notes.extend(keys.left_behind(&old, &file));
    if !file.host.forwards_variables() {
        notes.extend(web::shortfall(&choices, &entry, &old)?);
    }

    let (name, place) = (&target.name, file.path.display());
    let has_changed = match target.dry_run {
        true => preview(&file, name, Some(&entry))?,
        false => program.keep().and_then(|()| Ok(file.install(name, &entry)?))?,
    };
    if !has_changed {
        say(&format!("`{name}` in {place} is already as asked."))?;
    } else if !target.dry_run {
        say(&format!("Installed `{name}` in {place}.\n{}", next_step(&file)))?;
    }
    if folders.is_empty() && settings.database.is_none() {
        let paths: Vec<_> = settings.folders.iter().map(|it| it.path.to_string_lossy()).collect();
        terminal::note(&format!("It serves {}. --folder chooses others.", paths.join(", ")));
    }
    let flaw =
        file.flaw().map(|flaw| format!("{} cannot read {place}, as it has {flaw}.", file.host));
    let exposure = (!entry.keys.is_empty() && file.is_readable_by_others())
        .then(|| format!("Other users can read {place}. `chmod 600` keeps its keys private."));
    notes.into_iter().chain(flaw).chain(exposure).for_each(|note| terminal::note(&note));
    Ok(())
}

pub fn uninstall(target: &Target) -> Outcome {
    let file = target.config()?;
    let (name, place) = (&target.name, file.path.display());
    if target.entry(&file)?.is_none() {
        say(&format!("There is no `{name}` in {place}."))
    } else if target.dry_run {
        preview(&file, name, None).map(drop)
    } else {
        file.uninstall(name)?;
        say(&format!("Removed `{name}` from {place}. Your documents and their history stay."))
    }
}

/// Serves what a command with these `--folder` flags works on.
pub fn entry(program: &Path, folders: &[String], settings: &Settings) -> Outcome<Entry> {
    let mut args = vec!["serve".into()];
    // Without the flag, the server follows config.toml.
    for folder in settings.folders.iter().take(folders.len()) {
        args.extend(["--folder".into(), folder_flag(folder)?]);
    }
    Ok(Entry {
        command: text(program)?,
        args,
        settings: environment::settings()?,
        ..Entry::default()
    })
}

/// Whether the entry is one of ours. Under our own name, it is unless it runs something else.
pub fn is_ours(name: &str, entry: &Entry) -> bool {
    let may_be = entry.command.is_empty()
        || entry.args.first().is_some_and(|first| first == "serve")
        || entry.names_bookwheel();
    name == DEFAULT_NAME && may_be
        || entry.runs_bookwheel()
        || program::is_this(entry.command.as_ref())
}

impl Target {
    fn config(&self) -> Outcome<Config> {
        let scope = if self.project { Scope::Project } else { Scope::User };
        Ok(Config::locate(self.host, scope, &environment::places()?)?)
    }

    fn entry(&self, file: &Config) -> Outcome<Option<Entry>> {
        match file.entries()?.remove(&self.name) {
            Some(entry) if !is_ours(&self.name, &entry) => Err(Failure::new(format!(
                "`{}` in {} is another server, and was left alone. Give another --name.",
                self.name,
                file.path.display()
            ))),
            entry => Ok(entry),
        }
    }
}

impl From<bookwheel_hosts::Error> for Failure {
    fn from(error: bookwheel_hosts::Error) -> Self {
        Self::new(error)
    }
}

/// Says whether there is a change.
fn preview(file: &Config, name: &str, entry: Option<&Entry>) -> Outcome<bool> {
    let diff = file.preview(name, entry)?;
    if !diff.is_empty() {
        say(&format!("Would change this in {}, and keep all else:", file.path.display()))?;
    }
    for line in diff.lines() {
        let style = terminal::diff_style(line);
        writeln!(terminal::styled(), "{style}{}{style:#}", harmless(line))?;
    }
    Ok(!diff.is_empty())
}

fn next_step(file: &Config) -> String {
    let host = file.host;
    match (host, file.scope) {
        (Host::ClaudeDesktop, _) => format!("Quit {host} and open it again."),
        (Host::VsCode, _) => format!("In {host}, start it from `MCP: List Servers`."),
        (Host::Gemini, _) => format!("Start {host} again, in a folder that it trusts."),
        (_, Scope::Project) => {
            format!("Start {host} again here, and approve the project's server.")
        }
        (_, Scope::User) => format!("Start {host} again."),
    }
}

fn say(message: &str) -> Outcome {
    Ok(writeln!(terminal::styled(), "{}", harmless(message))?)
}

/// Links stay as they are where they can, since a link's own name names the folder.
fn folder_flag(folder: &FolderSettings) -> Outcome<String> {
    let path = match folder.path.components().any(|part| part == Component::ParentDir) {
        true => dunce::canonicalize(&folder.path)?,
        false => std::path::absolute(&folder.path)?.components().collect(),
    };
    let name = folder.address_name()?;
    let unnamed = FolderSettings { path, ..FolderSettings::default() };
    let is_implied = folder.name.is_none() && unnamed.address_name()? == name;
    let path = text(&unnamed.path)?;
    Ok(if is_implied { path } else { format!("{name}={path}") })
}

fn text(path: &Path) -> Outcome<String> {
    path.to_str().map(String::from).ok_or_else(|| {
        let path = path.display();
        Failure::new(format!("{path} is not valid Unicode, so no config can hold it. Rename it."))
    })
}

fn host() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::id))
        .try_map(|id| Host::ALL.into_iter().find(|host| host.id() == id).ok_or("no such host"))
}

/// What every host takes.
fn name(text: &str) -> Result<String, String> {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_');
    match (1..=LONGEST_NAME).contains(&text.len()) && text.chars().all(is_allowed) {
        true => Ok(text.to_owned()),
        false => Err(format!("use 1 to {LONGEST_NAME} ASCII letters, digits, `-` or `_`")),
    }
}
