//! Settings, from flags, the environment and `config.toml`, in that order.

mod team;
mod web;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bookwheel_core::{DEFAULT_MODEL, FolderSettings, ModelSource, Settings};
use etcetera::BaseStrategy;
use serde::Deserialize;
use toml::{Table, Value};

use self::team::TeamConfig;
pub use self::team::{OidcSettings, TeamSettings, is_secure, team_settings};
use self::web::WebConfig;
pub use self::web::{is_web_enabled, web_settings, web_settings_from};
use crate::cli::WORKER;
use crate::failure::{Failure, Outcome};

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

#[derive(Deserialize)]
struct FolderConfig {
    path: String,
    #[serde(default)]
    read_only: bool,
}

struct Directories {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
}

impl Directories {
    fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    fn in_config(&self, cause: String) -> Failure {
        Failure::new(format!("{}: {cause}", self.config_file().display()))
    }
}

struct Loaded {
    directories: Directories,
    config: Config,
}

fn load() -> Outcome<Loaded> {
    let directories = directories()?;
    let config = read(&directories.config_file()).map_err(|cause| directories.in_config(cause))?;
    Ok(Loaded { directories, config })
}

pub fn settings(folder_flags: &[String]) -> Outcome<Settings> {
    let Loaded { directories, config } = load()?;
    let in_file = |cause| directories.in_config(cause);
    let configured = config
        .folders
        .into_iter()
        .map(|(name, value)| folder_in_config(name, value, &directories.config));
    let configured = configured.collect::<Result<Vec<_>, _>>().map_err(in_file)?;

    let mut inbox = config.inbox;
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
        data_dir: directories.data,
        cache_dir: directories.cache,
        converter: converter()?,
    })
}

/// Whether commands without `--folder` fall back on the default folder.
pub fn names_no_folder() -> bool {
    database_url().is_none() && load().is_ok_and(|loaded| loaded.config.folders.is_empty())
}

pub fn database_url() -> Option<String> {
    variable("BOOKWHEEL_DATABASE_URL")
}

/// The program and arguments of a converter process.
pub fn converter() -> io::Result<(PathBuf, Vec<String>)> {
    Ok((env::current_exe()?, vec![WORKER.into()]))
}

/// A variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn directories() -> Outcome<Directories> {
    if let Some(home) = variable("BOOKWHEEL_HOME") {
        let home = std::path::absolute(expand(&home))?;
        return Ok(Directories {
            data: home.join("data"),
            cache: home.join("cache"),
            config: home,
        });
    }
    let platform = etcetera::base_strategy::choose_native_strategy()
        .map_err(|_| Failure::new("cannot find your home directory. Set BOOKWHEEL_HOME."))?;
    let config = applications_dir(&platform);
    let [config, data, cache] =
        [config, platform.data_dir(), platform.cache_dir()].map(|it| it.join("bookwheel"));
    Ok(Directories { config, data, cache })
}

/// Where programs keep their settings. On macOS the native place is for property lists only.
pub fn applications_dir(platform: &impl BaseStrategy) -> PathBuf {
    if cfg!(target_os = "macos") { platform.data_dir() } else { platform.config_dir() }
}

/// Where what cannot be rebuilt is kept.
pub fn data_dir() -> Outcome<PathBuf> {
    Ok(directories()?.data)
}

/// Where `config.toml` is, or would be.
pub fn file() -> Outcome<PathBuf> {
    Ok(directories()?.config_file())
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

/// A relative path starts at the config's own directory, since hosts start servers anywhere.
fn folder_in_config(name: String, value: Value, base: &Path) -> Result<FolderSettings, String> {
    let FolderConfig { path, read_only } = match value {
        Value::String(path)
            if name == "inbox" && !base.join(expand(&path)).is_dir() && !path.contains('/') =>
        {
            return Err(
                "`inbox` is below [folders], where it names a folder. Move it to the top.".into()
            );
        }
        Value::String(path) => FolderConfig { path, read_only: false },
        Value::Table(table) => {
            check_keys(&table, &format!("folders.{name}."), &["path", "read_only"])?;
            table.try_into().map_err(|error| format!("`folders.{name}`: {error}"))?
        }
        _ => {
            return Err(format!(
                "`folders.{name}` must be a path in quotes, or a table with `path`."
            ));
        }
    };
    if path.trim().is_empty() {
        return Err(format!("`folders.{name}` is empty. Give the folder's path."));
    }
    Ok(FolderSettings {
        name: Some(name),
        path: base.join(expand(&path)),
        read_only,
        read_only_inside: Vec::new(),
    })
}

/// A folder that the config makes read-only stays so, however it is named.
pub fn folder_in_flag(flag: &str, configured: &[FolderSettings]) -> FolderSettings {
    let is_meant =
        |it: &&FolderSettings| it.name.as_deref() == Some(flag) && !Path::new(flag).exists();
    if let Some(by_name) = configured.iter().find(is_meant) {
        return by_name.clone();
    }
    let named = flag
        .split_once('=')
        .filter(|(name, _)| !name.contains(['/', '\\']) && !Path::new(flag).exists());
    let path = expand(named.map_or(flag, |(_, path)| path));
    let root = path.canonicalize().unwrap_or_default();
    let configured =
        configured.iter().filter_map(|it| Some((it.path.canonicalize().ok()?, it.read_only)));
    let (around, others): (Vec<_>, Vec<_>) =
        configured.partition(|(other, _)| root.starts_with(other));
    let inside =
        others.into_iter().filter(|(other, read_only)| *read_only && other.starts_with(&root));
    FolderSettings {
        name: named.map(|(name, _)| name.to_owned()),
        read_only: around.iter().max().is_some_and(|(_, read_only)| *read_only),
        read_only_inside: inside.map(|(other, _)| other).collect(),
        path,
    }
}

/// Hosts start servers without a shell, so nothing else expands `~`.
pub fn expand(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn model(name: &str, base: &Path) -> Option<ModelSource> {
    if name.eq_ignore_ascii_case("none") {
        return None;
    }
    let folder = base.join(expand(name));
    if folder.is_dir() || name.starts_with(['.', '~']) || Path::new(name).is_absolute() {
        return Some(ModelSource::Folder(folder.canonicalize().unwrap_or(folder)));
    }
    let cache_home =
        || variable("XDG_CACHE_HOME").map_or_else(|| expand("~/.cache"), PathBuf::from);
    let hub_home =
        || variable("HF_HOME").map_or_else(|| cache_home().join("huggingface"), |it| expand(&it));
    let is_on = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    Some(ModelSource::Hub {
        name: name.to_owned(),
        endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
        cache: variable("HF_HUB_CACHE").map_or_else(|| hub_home().join("hub"), |it| expand(&it)),
        offline: variable("HF_HUB_OFFLINE").is_some_and(is_on),
    })
}
