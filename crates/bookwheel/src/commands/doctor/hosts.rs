//! Bookwheel's entries in the hosts' configs.

use std::path::Path;

use bookwheel_hosts::{Config, Entry, Host, Places, Scope};

use super::findings::{Findings, quoted};
use super::probe::probe;
use super::providers;
use crate::commands::install::{DEFAULT_NAME, environment, is_ours, key_names};
use crate::config::{self, DATABASE_URL, database_url};
use crate::report::counted;

/// A project's entries can run anything, so they are started only if it is `trusted`.
pub fn check(findings: &mut Findings, places: &Places, trusted: bool) {
    let mut has_entry = false;
    for file in Config::existing(places) {
        let (host, path) = (file.host, file.path.display());
        let mut entries = match file.entries() {
            Ok(entries) => entries,
            Err(error) => {
                findings.fault("Host", error, format!("mend the file, which {host} needs too."));
                continue;
            }
        };
        entries.retain(|name, entry| is_ours(name, entry));
        if let Some(flaw) = file.flaw().filter(|_| !entries.is_empty()) {
            let what = format!("{host} cannot read {path}, as it has {flaw}");
            findings.fault("Host", what, format!("save it without {flaw}."));
        }
        for (name, entry) in &entries {
            has_entry = true;
            let installed = Installed { file: &file, name, entry };
            installed.check_keys(findings);
            let with_keys = if file.scope == Scope::User { " --with-keys" } else { "" };
            let fix = installed.reinstall() + with_keys;
            let has_database =
                entry.keys.contains_key(DATABASE_URL) || entry.forwarded.contains(DATABASE_URL);
            if database_url().is_some() && !has_database && !entry.is_remote {
                let what =
                    format!("{} serves folders on disk, not the database", installed.label());
                findings.note("Host", what, &fix);
            }
            providers::check_entry(findings, entry, &installed.label(), &fix);
            match file.scope {
                Scope::User => installed.start(findings, Some(&places.home)),
                Scope::Project => installed.start(findings, trusted.then_some(&places.project)),
            }
        }
    }
    if !has_entry {
        let hosts = Host::ALL.map(Host::id).join(", ");
        let fix = format!("bookwheel install HOST, with one of: {hosts}");
        findings.note("Hosts", "no host has an entry for Bookwheel", fix);
    }
}

/// The `--folder` flags of the first of the user's own entries that has any, if the config names no
/// folder. Someone who has only run `install --folder` means those, and not the default one.
pub fn served_folders() -> Vec<String> {
    let Some(places) = environment::places().ok().filter(|_| config::names_no_folder()) else {
        return Vec::new();
    };
    let own = Config::existing(&places).into_iter().filter(|file| file.scope == Scope::User);
    let entries = own.flat_map(|file| file.entries().unwrap_or_default());
    let ours = entries.filter(|(name, entry)| is_ours(name, entry) && !entry.has_variables);
    let mut flags = ours.map(|(_, entry)| entry.values_of("--folder").map(String::from).collect());
    flags.find(|flags: &Vec<String>| !flags.is_empty()).unwrap_or_default()
}

struct Installed<'a> {
    file: &'a Config,
    name: &'a str,
    entry: &'a Entry,
}

impl Installed<'_> {
    fn label(&self) -> String {
        format!("{}'s `{}` in {}", self.file.host, self.name, self.file.path.display())
    }

    /// The command that writes the entry again, with the flags that `install` and `serve` share.
    fn reinstall(&self) -> String {
        let mut words = vec!["bookwheel", "install", self.file.host.id()];
        words.extend((self.file.scope == Scope::Project).then_some("--project"));
        words.extend(
            (self.name != DEFAULT_NAME).then_some(["--name", self.name]).into_iter().flatten(),
        );
        words.extend(
            self.entry.args.iter().map(String::as_str).skip_while(|it| *it != "serve").skip(1),
        );
        words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    fn check_keys(&self, findings: &mut Findings) {
        let Some(key) = key_names().find(|name| self.entry.keys.contains_key(*name)) else {
            return;
        };
        if self.file.scope == Scope::Project {
            let what = format!("{} holds {key}, for all who get the project", self.label());
            findings.fault("Host", what, "delete it there, and replace the key if it was shared.");
        } else if self.file.is_readable_by_others() {
            let what = format!("{} holds {key}, and other users can read it", self.label());
            let path = quoted(&self.file.path.to_string_lossy());
            findings.note("Host", what, format!("chmod 600 {path}"));
        }
    }

    fn start(&self, findings: &mut Findings, directory: Option<&Path>) {
        let (label, entry, host) = (self.label(), self.entry, self.file.host);
        let program = Path::new(&entry.command);
        if entry.is_disabled {
            return findings.note(
                "Host",
                format!("{label} is off"),
                format!("enable it in {host}."),
            );
        } else if entry.is_remote {
            return findings.ok("Host", format!("{label} is a URL, which was not tried"));
        } else if entry.command.is_empty() {
            let what = format!("{label} has no command, or a field of the wrong type");
            return findings.fault("Host", what, self.reinstall());
        } else if entry.has_variables {
            return findings.ok("Host", format!("{label} uses the host's variables; not started"));
        } else if program.is_absolute() && !program.exists() {
            let what = format!("{label} runs {}, which is not there", entry.command);
            return findings.fault("Host", what, self.reinstall());
        } else if program.is_relative() {
            let what = format!("{label} runs `{}`, which the host's PATH may lack", entry.command);
            findings.note("Host", what, self.reinstall());
        }
        match directory.map(|directory| probe(entry, directory)) {
            None => findings.ok("Host", format!("{label} was not started; --project does that")),
            Some(Ok(tools)) => {
                findings.ok("Host", format!("{label} answers with {}", counted(tools, "tool")));
            }
            Some(Err(cause)) => {
                let fix = format!("mend that, or correct the flags in: {}", self.reinstall());
                findings.fault("Host", format!("{label} does not start: {cause}"), fix);
            }
        }
    }
}
