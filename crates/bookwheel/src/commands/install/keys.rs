//! Carrying keys over from the shell, whose variables a host's server may not get.

use std::io::{self, IsTerminal, Write};

use bookwheel_hosts::{Config, Entry, Scope};
use bookwheel_web::Provider;
use clap::Args;

use crate::config::{DATABASE_URL, variable};
use crate::terminal::harmless;

pub const GITHUB_TOKEN: &str = "GITHUB_TOKEN";

#[derive(Args)]
pub struct KeyFlags {
    /// Copy the keys that the server needs from this shell into the host's config, without asking
    #[arg(long, conflicts_with_all = ["project", "no_keys"])]
    with_keys: bool,
    /// Copy no key, and do not ask
    #[arg(long)]
    no_keys: bool,
}

/// Each secret variable that a server on stdio reads.
pub fn key_names() -> impl Iterator<Item = &'static str> {
    Provider::ALL.into_iter().map(Provider::variable).chain([GITHUB_TOKEN, DATABASE_URL])
}

impl KeyFlags {
    /// Gives `entry` those of the `needed` keys that this shell has and `old` lacks: by value if
    /// the user agrees, or else by name. Returns what the user should be told.
    pub fn carry(
        &self,
        needed: &[&str],
        entry: &mut Entry,
        old: &Entry,
        file: &Config,
        is_dry_run: bool,
    ) -> io::Result<Option<String>> {
        let at_hand = needed.iter().filter_map(|name| Some((name.to_string(), variable(name)?)));
        let offered: Vec<_> =
            at_hand.filter(|(name, key)| old.keys.get(name) != Some(key)).collect();
        if offered.is_empty() {
            let note =
                "This shell has no new key for the entry. A provider's is copied only with --web.";
            return Ok(self.with_keys.then(|| note.into()));
        }
        let names = offered.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", ");
        let (host, is_own) = (file.host, file.scope == Scope::User);
        if self.with_keys || (is_own && !self.no_keys && !is_dry_run && agrees(&names, file)?) {
            entry.keys.extend(offered);
            return Ok(None);
        }
        // That token opens much more than Bookwheel needs, and a server can do without it.
        entry.forwarded.extend(offered.into_iter().map(|it| it.0).filter(|it| it != GITHUB_TOKEN));
        Ok(Some(match is_own {
            true if !host.forwards_variables() => format!(
                "Not copied: {names}. {host} passes on none of your variables, so add --with-keys."
            ),
            true => format!(
                "Not copied: {names}. If {host} does not start from this shell, add --with-keys."
            ),
            false => format!(
                "Not copied, as a project's file is shared: {names}. Set that where {host} starts."
            ),
        }))
    }

    /// `--no-keys` removes nothing, as the entry may hold the only copy of a key.
    pub fn left_behind(&self, old: &Entry, file: &Config) -> Option<String> {
        let held: Vec<_> = key_names().filter(|name| old.keys.contains_key(*name)).collect();
        (self.no_keys && !held.is_empty()).then(|| {
            format!(
                "{} still holds {} as plain text. To remove that, uninstall and install again.",
                file.path.display(),
                held.join(", ")
            )
        })
    }
}

/// Without a terminal, the answer is no.
fn agrees(names: &str, file: &Config) -> io::Result<bool> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(false);
    }
    let path = dunce::canonicalize(&file.path).unwrap_or_else(|_| file.path.clone());
    let question = format!("Copy {names} into {}, as plain text? [y/N] ", path.display());
    io::stderr().write_all(harmless(&question).as_bytes())?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
