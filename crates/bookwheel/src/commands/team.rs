//! `bookwheel import`, `export` and `token`, which work on a team's database.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use bookwheel_core::{Access, Exported, FolderSettings, Imported, Shelf, Team};
use clap::{ArgGroup, Args, Subcommand};

use crate::failure::{Failure, Outcome};
use crate::report::counted;
use crate::{config, terminal};

#[derive(Args)]
pub struct Import {
    /// The folder to copy in, under its own name or NAME
    #[arg(value_name = "[NAME=]PATH")]
    path: String,
    /// Let the file win where a document has changed on both sides; the other text stays in history
    #[arg(long)]
    overwrite: bool,
}

#[derive(Args)]
pub struct Export {
    /// Gets the folder NAME, or the one that PATH ends in; otherwise each folder, under its name
    #[arg(value_name = "[NAME=]PATH")]
    path: String,
}

#[derive(Subcommand)]
pub enum Token {
    /// Make a token, and print it; it cannot be shown again
    #[command(group(ArgGroup::new("access").required(true).multiple(true).args(["read", "write"])))]
    Create {
        /// Whose it is; history shows this name
        name: String,
        /// A folder that it can read, or '*' for all; can be repeated
        #[arg(long, value_name = "FOLDER")]
        read: Vec<String>,
        /// A folder that it can read and write, or '*' for all; can be repeated
        #[arg(long, value_name = "FOLDER")]
        write: Vec<String>,
    },
    /// Show each token's name and folders
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// End a token, on every replica within seconds
    Revoke { name: String },
}

fn open() -> Outcome<(Shelf, Arc<Team>)> {
    let settings = config::settings(&[])?;
    let shelf = settings.database.is_some().then(|| Shelf::open(&settings)).transpose()?;
    shelf.and_then(|shelf| Some((shelf.clone(), shelf.team()?.clone()))).ok_or_else(|| {
        Failure::new(
            "this command works on a team's database. Set BOOKWHEEL_DATABASE_URL, as in \
             postgres://USER:PASSWORD@HOST/DATABASE.",
        )
    })
}

pub fn import(Import { path, overwrite }: &Import) -> Outcome {
    let Imported { folder, added, changed, deleted, unchanged, conflicts, skipped } =
        open()?.0.import(&config::folder_in_flag(path, &[]), *overwrite)?;
    skipped.iter().for_each(|it| terminal::note(&format!("Skipped {}: {}", it.id, it.reason)));
    let counts =
        format!("{added} added, {changed} changed, {deleted} deleted, {unchanged} unchanged");
    writeln!(io::stdout(), "Imported {folder}: {counts}")?;
    fail_on(
        conflicts.iter().map(ToString::to_string).collect(),
        "changed both on disk and in the database, or in the way of a directory. The database was left as it is there. Merge \
         its text into the file (`bookwheel read ID`), then import with --overwrite.",
    )
}

pub fn export(Export { path }: &Export) -> Outcome {
    let (shelf, _) = open()?;
    let target: FolderSettings = config::folder_in_flag(path, &[]);
    let (name, all) = (target.address_name()?, shelf.folder_names());
    let exports: Vec<(&str, PathBuf)> =
        match target.name.is_some() || all.contains(&&*name) || all.is_empty() {
            true => vec![(&name, target.path)],
            false => all.into_iter().map(|name| (name, target.path.join(name))).collect(),
        };
    let mut in_the_way = Vec::new();
    for (name, directory) in exports {
        let Exported { written, unchanged, conflicts } = shelf.export(name, &directory)?;
        let directory = directory.display();
        writeln!(
            io::stdout(),
            "Exported {name} to {directory}: {written} written, {unchanged} unchanged"
        )?;
        in_the_way.extend(conflicts.iter().map(|file| file.display().to_string()));
    }
    fail_on(
        in_the_way,
        "already there with other content, and left alone. Export to an empty directory.",
    )
}

fn fail_on(conflicts: Vec<String>, advice: &str) -> Outcome {
    for conflict in &conflicts {
        terminal::print_text(&format!("Conflict: {conflict}\n"))?;
    }
    match conflicts.len() {
        0 => Ok(()),
        count => Err(Failure::new(format!("{}: {advice}", counted(count, "file")))),
    }
}

pub fn token(command: &Token) -> Outcome {
    let (shelf, team) = open()?;
    match command {
        Token::Create { name, read, write } => {
            let access = Access::new(name, read, write)?;
            let secret = team.create_token(&access)?;
            for folder in access.read.union(&access.write).filter(|it| *it != "*") {
                if !shelf.folder_names().contains(&folder.as_str()) {
                    terminal::note(&format!("There is no folder `{folder}` until you import it."));
                }
            }
            Ok(writeln!(io::stdout(), "{secret}")?)
        }
        Token::List { json: true } => Ok(terminal::print_json(&team.tokens()?)?),
        Token::List { json: false } => team.tokens()?.iter().try_for_each(|token| {
            let Access { user, read, write } = &token.access;
            let grants = [("--read", read), ("--write", write)].into_iter();
            let grants =
                grants.flat_map(|(flag, all)| all.iter().map(move |it| format!(" {flag} {it}")));
            let (name, made) = (user.as_deref().unwrap_or(""), token.created.strftime("%F"));
            Ok(writeln!(io::stdout(), "{name}  {made} {}", grants.collect::<String>())?)
        }),
        Token::Revoke { name } => {
            team.revoke_token(name)?;
            Ok(writeln!(io::stdout(), "Revoked {name}")?)
        }
    }
}
