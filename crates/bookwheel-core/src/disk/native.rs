//! The file operations that only some systems have.

pub(super) use self::system::*;

/// Whether other machines can change the file, which raises no event here.
#[cfg(target_os = "linux")]
pub(crate) fn is_remote(file: &impl std::os::fd::AsFd) -> bool {
    // From statfs(2): NFS, SMB, CIFS, SMB2, 9P, Ceph and FUSE.
    const REMOTE: [u32; 7] =
        [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400, 0x6573_5546];
    rustix::fs::fstatfs(file).is_ok_and(|found| REMOTE.contains(&(found.f_type as u32)))
}

/// Whether any program has the file open for writing. Only then does Linux refuse a read lease on a
/// local file with `EAGAIN`.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe crate wraps leases")]
pub(super) fn has_writer(file: &cap_std::fs::File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let control = |command, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and these commands take an integer.
        match unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, argument) } {
            -1 => Err(std::io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
    // A writer that comes during the lease raises a signal, and the usual one would end the process.
    !is_remote(file)
        && control(F_SETSIG, libc::SIGURG)
            .and_then(|()| control(libc::F_SETLEASE, libc::F_RDLCK))
            .and_then(|()| control(libc::F_SETLEASE, libc::F_UNLCK))
            .is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_remote<File>(_: &File) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub(super) fn has_writer(_: &cap_std::fs::File) -> bool {
    false
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod system {
    use std::io;

    use cap_std::fs::File;
    use rustix::fs::{self, RenameFlags, XattrFlags};

    use crate::disk::Slot;

    pub fn exchange(one: &Slot, other: &Slot) -> io::Result<()> {
        rename(one, other, RenameFlags::EXCHANGE)
    }

    pub fn rename_new(from: &Slot, to: &Slot) -> io::Result<()> {
        rename(from, to, RenameFlags::NOREPLACE)
    }

    fn rename(from: &Slot, to: &Slot, flags: RenameFlags) -> io::Result<()> {
        Ok(fs::renameat_with(&from.directory, &from.name, &to.directory, &to.name, flags)?)
    }

    /// Extended attributes hold a file manager's tags, and on Linux the access control list.
    pub fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
        let mut names = vec![0; fs::flistxattr_query(from)?];
        let length = fs::flistxattr(from, &mut names[..])?;
        for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            let mut value = vec![0; fs::fgetxattr_query(from, name)?];
            let length = fs::fgetxattr(from, name, &mut value[..])?;
            // Some are the system's to set.
            let _ = fs::fsetxattr(to, name, &value[..length], XattrFlags::empty());
        }
        Ok(())
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
mod system {
    use std::io::{ErrorKind, Result};

    use crate::disk::Slot;

    pub fn exchange(_: &Slot, _: &Slot) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub use exchange as rename_new;

    #[cfg(unix)]
    pub fn copy_attributes(_: &cap_std::fs::File, _: &cap_std::fs::File) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}
