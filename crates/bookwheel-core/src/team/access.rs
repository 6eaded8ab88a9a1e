//! Who a caller is, and which folders they may read and write.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::Result;
use crate::settings::checked_name;

/// Stands for every folder, those yet to come too.
const ALL: &str = "*";

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Access {
    /// History names them. `None` is whoever holds the database's own URL.
    pub user: Option<String>,
    pub read: BTreeSet<String>,
    /// These can be read too.
    pub write: BTreeSet<String>,
}

impl Access {
    /// To every folder.
    pub fn full() -> Self {
        Self { write: [ALL.to_owned()].into(), ..Self::default() }
    }

    /// Each folder is a name, or `*` for all.
    pub fn new(user: &str, read: &[String], write: &[String]) -> Result<Self> {
        let names = |names: &[String]| -> Result<BTreeSet<String>> {
            names
                .iter()
                .map(|name| if name == ALL { Ok(name.clone()) } else { checked_name(name) })
                .collect()
        };
        Ok(Self { user: Some(user.to_owned()), read: names(read)?, write: names(write)? })
    }

    pub fn without_writing(mut self) -> Self {
        self.read.append(&mut self.write);
        self
    }

    pub fn may_read(&self, folder: &str) -> bool {
        self.read.contains(ALL) || self.read.contains(folder) || self.may_write(folder)
    }

    pub fn may_write(&self, folder: &str) -> bool {
        self.write.contains(ALL) || self.write.contains(folder)
    }
}
