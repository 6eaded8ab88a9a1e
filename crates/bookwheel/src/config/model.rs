//! Where the embedding model comes from.

use std::path::{Path, PathBuf};

use bookwheel_core::ModelSource;

use super::{expand, variable};

/// `name` is `none`, a folder that may be relative to `base`, or a name on the hub.
pub(super) fn model(name: &str, base: &Path) -> Option<ModelSource> {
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
