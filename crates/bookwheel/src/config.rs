//! Settings, from flags, the environment and `config.toml`, in that order.

mod directories;
mod folders;
mod model;
mod stored_searches;
mod team;
mod web;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use bookwheel_core::{DEFAULT_MODEL, FolderSettings, Settings};
use serde::Deserialize;
use toml::{Table, Value};

use self::directories::{Directories, directories};
pub use self::directories::{applications_dir, data_dir, file};
use self::folders::folder_in_config;
pub use self::folders::folder_in_flag;
use self::model::model;
pub use self::stored_searches::web_beside;
use self::team::TeamConfig;
pub use self::team::{OidcSettings, TeamSettings, is_secure, team_settings};
use self::web::WebConfig;
pub use self::web::{is_web_enabled, web_settings, web_settings_from};
use crate::cli::WORKER;
use crate::failure::Outcome;

pub const DATABASE_URL: &str = "BOOKWHEEL_DATABASE_URL";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    inbox: Option<String>,
    folders: Table,
    search: SearchConfig,
    web: WebConfig,
    saved_searches: Table,
    team: TeamConfig,
}

#[derive(Default, Deserialize)]
struct SearchConfig {
    model: Option<String>,
}

struct Loaded {
    directories: Directories,
    config: Config,
}

/// The file is read once, so that all of a process's settings come from one version of it.
fn load() -> Outcome<&'static Loaded> {
    static LOADED: LazyLock<Outcome<Loaded>> = LazyLock::new(|| {
        let directories = directories()?;
        let config =
            read(&directories.config_file()).map_err(|cause| directories.in_config(cause))?;
        Ok(Loaded { directories, config })
    });
    LOADED.as_ref().map_err(Clone::clone)
}

pub fn settings(folder_flags: &[String]) -> Outcome<Settings> {
    let Loaded { directories, config } = load()?;
    let in_file = |cause| directories.in_config(cause);
    let configured = config
        .folders
        .clone()
        .into_iter()
        .map(|(name, value)| folder_in_config(name, value, &directories.config));
    let configured = configured.collect::<Result<Vec<_>, _>>().map_err(in_file)?;

    let mut inbox = config.inbox.clone();
    let mut folders: Vec<_> =
        folder_flags.iter().map(|flag| folder_in_flag(flag, &configured)).collect();
    let database = database_url();
    if database.is_some() && !folders.is_empty() {
        tracing::warn!(
            "--folder is ignored, since BOOKWHEEL_DATABASE_URL is set; see `bookwheel import`"
        );
    } else if folders.is_empty() {
        folders = configured;
    } else {
        // The configured inbox need not be among the folders that the flags chose.
        inbox = inbox.filter(|inbox| {
            folders
                .iter()
                .any(|it| it.address_name().is_ok_and(|name| name == inbox.to_lowercase()))
        });
    }
    if folders.is_empty() && database.is_none() {
        let path = directories.data.join("notes");
        bookwheel_core::create_private_dir(&path)?;
        folders.push(FolderSettings { path, ..FolderSettings::default() });
    }
    let model = match variable("BOOKWHEEL_MODEL") {
        Some(name) => model(&name, Path::new("")),
        None => model(config.search.model.as_deref().unwrap_or(DEFAULT_MODEL), &directories.config),
    };
    Ok(Settings {
        folders,
        database,
        inbox,
        model,
        data_dir: directories.data.clone(),
        cache_dir: directories.cache.clone(),
        converter: converter()?,
    })
}

/// Whether commands without `--folder` fall back on the default folder.
pub fn names_no_folder() -> bool {
    database_url().is_none() && load().is_ok_and(|loaded| loaded.config.folders.is_empty())
}

pub fn database_url() -> Option<String> {
    variable(DATABASE_URL)
}

/// The program and arguments of a converter process.
pub fn converter() -> io::Result<(PathBuf, Vec<String>)> {
    Ok((env::current_exe()?, vec![WORKER.into()]))
}

/// A variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn read(file: &Path) -> Result<Config, String> {
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Config::default()),
        bytes => bytes.map_err(|error| error.to_string())?,
    };
    let text =
        bookwheel_convert::text::decode(&bytes).ok_or("it is not text; save it as UTF-8")?.text;
    let advice = if text.contains('\\') { "Put a path with `\\` in single quotes." } else { "" };
    let table: Table = text.parse().map_err(|error: toml::de::Error| format!("{error}{advice}"))?;
    if table.contains_key("model") {
        return Err(
            "`model` is not a setting. The nearest is `search.model`: put it below [search]."
                .into(),
        );
    }
    if table.get("folders").is_some_and(|folders| !folders.is_table()) {
        return Err("`folders` must be a table: below [folders], write notes = \"~/notes\".".into());
    }
    check_keys(&table, "", &["inbox", "folders", "search", "web", "saved_searches", "team"])?;
    team::check_team_keys(&table)?;
    web::check_web_keys(&table)?;
    if let Some(Value::Table(search)) = table.get("search") {
        check_keys(search, "search.", &["model"])?;
    }
    table.try_into().map_err(|error: toml::de::Error| error.to_string())
}

fn check_keys(table: &Table, prefix: &str, known: &[&str]) -> Result<(), String> {
    let Some(unknown) = table.keys().find(|key| !known.contains(&key.as_str())) else {
        return Ok(());
    };
    let nearest =
        known.iter().min_by_key(|key| strsim::damerau_levenshtein(key, &unknown.to_lowercase()));
    Err(format!(
        "`{prefix}{unknown}` is not a setting. The nearest is `{prefix}{}`.",
        nearest.unwrap_or(&"")
    ))
}

/// Hosts start servers without a shell, so nothing else expands `~`.
pub fn expand(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
