//! Reading a config, and replacing it whole.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result, Scope};

const MAX_MEBIBYTES: u64 = 128;
const MAX_LINKS: usize = 40;
/// Claude Code saves its config all the time while it runs.
const TRIES: usize = 8;

/// A file that is not there is empty.
pub(crate) fn read(path: &Path) -> Result<String> {
    let text = fs::metadata(path).and_then(|metadata| match metadata.len() {
        _ if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        length if length > MAX_MEBIBYTES << 20 => {
            Err(io::Error::other(format!("it is over {MAX_MEBIBYTES} MiB")))
        }
        _ => String::from_utf8(fs::read(path)?)
            .map_err(|_| io::Error::other("it is not UTF-8, and must be saved as that")),
    });
    match text {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|cause| Error::Unreadable { path: path.to_owned(), cause }),
    }
}

/// Replaces the file's text, if `edit` changes it, and says whether it did. `edit` runs again if
/// another program saves meanwhile.
pub(crate) fn update(
    path: &Path,
    scope: Scope,
    edit: impl Fn(&str) -> Result<String>,
) -> Result<bool> {
    let unwritable = |cause| Error::Unwritable { path: path.to_owned(), cause };
    for _ in 0..TRIES {
        let old = read(path)?;
        if edit(&old)? == old {
            return Ok(false);
        }
        let target = behind_links(path);
        let directory = target.parent().unwrap_or(&target);
        fs::create_dir_all(directory).map_err(unwritable)?;
        // Installs take turns on the directory, where the system can open and lock one.
        let turn = File::open(directory).and_then(|it| it.lock().map(|()| it));
        let old = read(path)?;
        let new = beside(&target, directory, scope, &edit(&old)?).map_err(unwritable)?;
        if read(path)? == old {
            new.persist(&target).map_err(|failure| unwritable(failure.error))?;
            let _ = turn.and_then(|directory| directory.sync_all());
            return Ok(true);
        }
    }
    Err(Error::Contended(path.to_owned()))
}

/// Unlike `canonicalize`, it follows a link to a file that is yet to be made.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

/// The new file, with the old one's owner and permissions. A user's first is private.
fn beside(
    target: &Path,
    directory: &Path,
    scope: Scope,
    text: &str,
) -> io::Result<tempfile::NamedTempFile> {
    let old = fs::metadata(target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let is_shared = old.is_none() && scope == Scope::Project;
    let mut new = tempfile::Builder::new()
        .prefix(".bookwheel-")
        .make_in(directory, |path| create(path, is_shared))?;
    if let Some(old) = old {
        keep_owner(new.as_file(), &old)?;
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    Ok(new)
}

fn create(path: &Path, _is_shared: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if _is_shared { 0o666 } else { 0o600 });
    options.write(true).create_new(true).open(path)
}

fn keep_owner(_new: &File, _old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(_new, Some(_old.uid()), Some(_old.gid()))?;
    }
    Ok(())
}

pub(crate) fn is_readable_by_others(_path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(_path).is_ok_and(|metadata| metadata.mode() & 0o044 != 0)
    }
    #[cfg(not(unix))]
    false
}
