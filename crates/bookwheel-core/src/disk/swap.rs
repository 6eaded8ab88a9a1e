//! Changing one file atomically, without overwriting what another program saved meanwhile.
//!
//! Each function answers `Ok(false)`, having changed nothing, if the file was not as expected.

use std::io::{self, ErrorKind, Write};
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, File, OpenOptions};

use super::native::{self, exchange, has_writer};
use super::{Fault, Slot, optional};

/// Starts the name of a file that is on its way in or out.
pub(crate) const TEMPORARY_PREFIX: &str = ".bookwheel-tmp-";
const WAIT_FOR_WRITERS: Duration = Duration::from_secs(2);

/// Lets tests end the process here (`return`), or stall it until they have deleted a file that it
/// makes (`return(FILE)`).
pub(crate) fn fail_point(_name: &str) {
    fail::fail_point!(_name, |gate: Option<String>| {
        let Some(gate) = gate else { std::process::abort() };
        let _ = std::fs::write(&gate, "");
        while std::fs::exists(&gate).unwrap_or(false) {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}

/// `mode` restores the permissions of a file that was deleted.
pub(crate) fn create(
    slot: &Slot,
    temporary: &str,
    bytes: &[u8],
    mode: Option<u32>,
) -> Result<bool, Fault> {
    with_temporary(slot, temporary, |staged| {
        stage(staged, bytes, mode, None)?;
        fail_point("before-swap");
        Ok(rename_new(staged, slot)?)
    })
}

pub(crate) fn replace(slot: &Slot, temporary: &str, old: &[u8], new: &[u8]) -> Result<bool, Fault> {
    let Some(original) = writable(slot)? else { return Ok(false) };
    with_temporary(slot, temporary, |staged| {
        stage(staged, new, mode(slot), Some(&original))?;
        await_writers(&original)?;
        if !holds(slot, old)? {
            return Ok(false);
        }
        fail_point("before-swap");
        match exchange(staged, slot) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Err(error) if is_unsupported(&error) => return Ok(rename(staged, slot).map(|()| true)?),
            other => other?,
        }
        fail_point("after-exchange");
        if is_untouched(staged, old) {
            return Ok(true);
        }
        // An editor saved between the check and the exchange: its file goes back.
        exchange(staged, slot)?;
        if !holds(staged, new)? {
            // It has saved yet again, and its newest save stands.
            exchange(staged, slot)?;
        }
        Ok(false)
    })
}

pub(crate) fn delete(slot: &Slot, temporary: &str, old: &[u8]) -> Result<bool, Fault> {
    let Some(original) = writable(slot)? else { return Ok(false) };
    await_writers(&original)?;
    if !holds(slot, old)? {
        return Ok(false);
    }
    with_temporary(slot, temporary, |aside| {
        fail_point("before-swap");
        rename(slot, aside)?;
        fail_point("after-exchange");
        let is_expected = is_untouched(aside, old);
        if !is_expected {
            rename_new(aside, slot)?;
        }
        Ok(is_expected)
    })
}

/// Never replaces `to`. Between two disks, copies and then deletes.
pub(crate) fn relocate(
    from: &Slot,
    to: &Slot,
    temporary: &str,
    bytes: &[u8],
) -> Result<bool, Fault> {
    if !holds(from, bytes)? {
        return Ok(false);
    }
    fail_point("before-swap");
    match rename_new(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            if !create(to, temporary, bytes, mode(from))? {
                return Ok(false);
            }
            let deleted = delete(from, temporary, bytes);
            if !matches!(deleted, Ok(true)) {
                delete(to, temporary, bytes)?;
            }
            deleted
        }
        renamed => {
            let renamed = renamed?;
            sync(&to.directory).and(sync(&from.directory))?;
            Ok(renamed)
        }
    }
}

/// Clears the temporary file that a crash left beside `slot`. If it holds a save that an editor
/// made during the change, that goes back in place, or is returned if the place has moved on.
pub(crate) fn recover(
    slot: &Slot,
    temporary: &str,
    old: Option<&[u8]>,
    new: Option<&[u8]>,
) -> Result<Option<Vec<u8>>, Fault> {
    with_temporary(slot, temporary, |left| {
        let Some(found) = optional(left.read())? else { return Ok(None) };
        if old == Some(&found) || new.is_some_and(|new| new.starts_with(&found)) {
            return Ok(None);
        }
        if optional(slot.read())?.as_deref() == new && old.is_some() {
            return Ok(rename(left, slot).map(|()| None)?);
        }
        Ok(Some(found))
    })
}

pub(crate) fn holds(slot: &Slot, bytes: &[u8]) -> Result<bool, Fault> {
    Ok(optional(slot.read())?.is_some_and(|found| found == bytes))
}

/// What a program wrote to a file that has been replaced would be lost.
fn await_writers(file: &File) -> io::Result<()> {
    let began = Instant::now();
    while has_writer(file) {
        if began.elapsed() > WAIT_FOR_WRITERS {
            return Err(io::Error::other(
                "another program has it open for writing; close it there",
            ));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

/// Whether the file that was taken out of its place is as expected, and will stay so.
fn is_untouched(slot: &Slot, bytes: &[u8]) -> bool {
    slot.open().is_ok_and(|(file, _)| !has_writer(&file)) && holds(slot, bytes).unwrap_or(false)
}

/// Runs `work` with a temporary name beside `slot`, then removes that and syncs the directory.
fn with_temporary<T>(
    slot: &Slot,
    name: &str,
    work: impl FnOnce(&Slot) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let temporary = Slot { directory: slot.directory.try_clone()?, name: name.to_owned() };
    let outcome = work(&temporary);
    let _ = slot.directory.remove_file(name);
    sync(&slot.directory)?;
    outcome
}

/// A rename would get past the file's own permissions, so they are checked here.
fn writable(slot: &Slot) -> Result<Option<File>, Fault> {
    match optional(slot.open())?.map(|(file, _)| file) {
        Some(file) if file.metadata()?.permissions().readonly() => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only").into())
        }
        file => Ok(file),
    }
}

/// The file's permission bits, where the system has them.
pub(crate) fn mode(_slot: &Slot) -> Option<u32> {
    #[cfg(unix)]
    return Some(cap_std::fs::MetadataExt::mode(&_slot.directory.metadata(&_slot.name).ok()?));
    #[cfg(not(unix))]
    None
}

fn stage(slot: &Slot, bytes: &[u8], _mode: Option<u32>, _like: Option<&File>) -> io::Result<()> {
    let mut file =
        slot.directory.open_with(&slot.name, OpenOptions::new().write(true).create_new(true))?;
    // Before any content, and as far as the file system and the user's rights allow.
    #[cfg(unix)]
    {
        use cap_std::fs::{MetadataExt, Permissions, PermissionsExt};
        if let Some(like) = _like {
            let metadata = like.metadata()?;
            let _ = std::os::unix::fs::fchown(&file, None, Some(metadata.gid()));
            let _ = std::os::unix::fs::fchown(&file, Some(metadata.uid()), None);
            let _ = native::copy_attributes(like, &file);
        }
        if let Some(mode) = _mode {
            let _ = file.set_permissions(Permissions::from_mode(mode));
        }
    }
    fail_point("temporary-created");
    fail::fail_point!("disk-full", |_| Err(ErrorKind::StorageFull.into()));
    file.write_all(bytes)?;
    file.sync_all()
}

/// Makes a directory's entries durable, where the system can.
pub(super) fn sync(directory: &Dir) -> io::Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    match directory.open(".")?.sync_all() {
        Err(error) if is_unsupported(&error) => Ok(()),
        synced => synced,
    }
}

fn rename(from: &Slot, to: &Slot) -> io::Result<()> {
    from.directory.rename(&from.name, &to.directory, &to.name)
}

/// Renames unless `to` exists.
fn rename_new(from: &Slot, to: &Slot) -> io::Result<bool> {
    let renamed = match native::rename_new(from, to) {
        Err(error) if is_unsupported(&error) => match to.directory.symlink_metadata(&to.name) {
            Ok(_) => return Ok(false),
            Err(_) => rename(from, to),
        },
        renamed => renamed,
    };
    match renamed {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        other => other.map(|()| true),
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::fs::{XattrFlags, getxattr, setxattr};

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_extended_attributes() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("a.md");
        std::fs::write(&path, "old").unwrap();
        setxattr(&path, "user.xdg.tags", b"red", XattrFlags::empty()).unwrap();
        let directory = Dir::open_ambient_dir(root.path(), cap_std::ambient_authority()).unwrap();
        assert!(replace(&Slot { directory, name: "a.md".into() }, "t", b"old", b"new").unwrap());
        let mut value = [0; 3];
        getxattr(&path, "user.xdg.tags", &mut value).unwrap();
        assert_eq!(&value, b"red");
    }
}
