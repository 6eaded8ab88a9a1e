//! What the environment says of hosts, and what of it a host's server must be told.

use std::collections::BTreeMap;
use std::env;
use std::path::absolute;

use bookwheel_hosts::Places;
use etcetera::BaseStrategy;

use crate::config::{expand, variable};
use crate::failure::{Failure, Outcome};

/// Without these, a host's server would have another config, history or model than the commands.
const DIRECTORIES: [&str; 6] = [
    "BOOKWHEEL_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
];
const OTHERS: [&str; 3] = ["BOOKWHEEL_MODEL", "HF_HUB_OFFLINE", "HF_ENDPOINT"];

pub fn is_setting(name: &str) -> bool {
    DIRECTORIES.contains(&name) || OTHERS.contains(&name)
}

/// Those that are set, with absolute paths.
pub fn settings() -> Outcome<BTreeMap<String, String>> {
    let mut settings = BTreeMap::new();
    for name in DIRECTORIES.into_iter().chain(OTHERS) {
        let Some(mut value) = variable(name) else { continue };
        let is_folder = name == "BOOKWHEEL_MODEL" && value != "none" && expand(&value).is_dir();
        if is_folder || DIRECTORIES.contains(&name) {
            value = super::text(&absolute(expand(&value))?)?;
        }
        // A mirror's address may hold a password or a token.
        if name != "HF_ENDPOINT" || !value.contains(['@', '?']) {
            settings.insert(name.to_owned(), value);
        }
    }
    Ok(settings)
}

pub fn places() -> Outcome<Places> {
    let platform = etcetera::base_strategy::choose_native_strategy()
        .map_err(|_| Failure::new("cannot find your home directory. Set HOME."))?;
    let directory = |name| variable(name).map(absolute).transpose();
    Ok(Places {
        home: platform.home_dir().to_owned(),
        applications: crate::config::applications_dir(&platform),
        packages: directory("LOCALAPPDATA")?.map(|local| local.join("Packages")),
        claude_code_home: directory("CLAUDE_CONFIG_DIR")?,
        codex_home: directory("CODEX_HOME")?,
        gemini_home: directory("GEMINI_CLI_HOME")?,
        project: env::current_dir()?,
    })
}
