//! Where the config, the data and the cache are.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::{expand, variable};
use crate::failure::{Failure, Outcome};

pub(super) struct Directories {
    pub config: PathBuf,
    pub data: PathBuf,
    pub cache: PathBuf,
}

impl Directories {
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn in_config(&self, cause: String) -> Failure {
        Failure::new(format!("{}: {cause}", self.config_file().display()))
    }
}

pub(super) fn directories() -> Outcome<Directories> {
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
