//! Folders, as `[folders]` and `--folder` name them.

use std::path::Path;

use bookwheel_core::FolderSettings;
use serde::Deserialize;
use toml::Value;

use super::{check_keys, expand};

#[derive(Deserialize)]
struct FolderConfig {
    path: String,
    #[serde(default)]
    read_only: bool,
}

/// A relative path starts at the config's own directory, since hosts start servers anywhere.
pub(super) fn folder_in_config(
    name: String,
    value: Value,
    base: &Path,
) -> Result<FolderSettings, String> {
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
