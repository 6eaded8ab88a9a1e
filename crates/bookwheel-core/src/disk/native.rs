//! The file operations that only some systems have.

pub(super) use self::system::*;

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
