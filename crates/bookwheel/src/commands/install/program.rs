//! A path at which hosts will still find this program tomorrow.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::failure::{Failure, Outcome};

pub struct Program {
    pub path: PathBuf,
    /// Where it is now, if it must be copied to `path`.
    cached: Option<PathBuf>,
}

impl Program {
    pub fn find(data_dir: &Path) -> Outcome<Self> {
        let this = env::current_exe()?;
        let name = format!("bookwheel{}", env::consts::EXE_SUFFIX);
        // `uvx` runs it from a cache that is cleared without warning.
        if this.iter().any(|part| part.to_string_lossy().starts_with("archive-v")) {
            return Ok(Self { path: data_dir.join("bin").join(name), cached: Some(this) });
        }
        // A package manager's link outlives the version that it points at.
        let directories = env::var_os("PATH").unwrap_or_default();
        let mut links = env::split_paths(&directories).map(|directory| directory.join(&name));
        let link = links.find(|link| link.is_absolute() && is_this(link));
        Ok(Self { path: link.unwrap_or(this), cached: None })
    }

    /// Makes the copy, if one is needed, without disturbing servers that run an older one.
    pub fn keep(&self) -> Outcome {
        let (Some(cached), Some(directory)) = (&self.cached, self.path.parent()) else {
            return Ok(());
        };
        bookwheel_core::create_private_dir(directory)?;
        let copy = || -> io::Result<()> {
            let new = tempfile::NamedTempFile::new_in(directory)?;
            fs::copy(cached, new.path())?;
            new.as_file().sync_all()?;
            Ok(new.into_temp_path().persist(&self.path)?)
        };
        copy().map_err(|error| {
            let path = self.path.display();
            Failure::new(format!("cannot write {path}: {error}. Close the hosts, and try again."))
        })
    }
}

pub fn is_this(path: &Path) -> bool {
    let this = env::current_exe().and_then(fs::canonicalize);
    this.is_ok_and(|this| path.canonicalize().is_ok_and(|path| path == this))
}
