//! Listing a folder's documents.

use std::collections::BTreeMap;
use std::io;

use cap_fs_ext::{DirEntryExt, DirExt};
use cap_std::fs::{Dir, DirEntry};

use super::rules::Scope;
use super::{Disk, Exclusion, Fault, Stamp};
use crate::Result;
use crate::address::join;

#[derive(Default)]
pub(crate) struct Scan {
    pub files: Vec<(String, Stamp)>,
    /// An excluded directory is not entered, and counts as one.
    pub left_out: BTreeMap<Exclusion, usize>,
    /// Paths that could not be listed, with the cause.
    pub faults: Vec<(String, String)>,
}

struct Walk<'a> {
    disk: &'a Disk,
    scan: &'a mut Scan,
    on_directory: &'a mut dyn FnMut(&str),
}

impl Disk {
    /// Adds the documents at or under `path` to `scan`. `on_directory` is called before each
    /// directory is listed, so that a watch set there misses nothing.
    pub fn scan(
        &self,
        path: &str,
        scan: &mut Scan,
        on_directory: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let mut walk = Walk { disk: self, scan, on_directory };
        let walked = match self.open_directory(path, false) {
            Ok(directory) => self.scope_of(path).and_then(|it| walk.list(&directory, path, &it)),
            Err(missing @ Fault::Unreachable(_)) => Err(missing),
            Err(_) => (self.slot(path).and_then(|slot| slot.stamp()))
                .map(|stamp| walk.scan.files.push((path.to_owned(), stamp))),
        };
        match walked {
            Err(Fault::Unreachable(error)) => return Err(*error),
            other => walk.note(path, other),
        }
        Ok(())
    }
}

impl Walk<'_> {
    fn list(&mut self, directory: &Dir, path: &str, scope: &Scope) -> Result<(), Fault> {
        (self.on_directory)(path);
        for entry in directory.entries()? {
            let entry = entry?;
            let name = entry.file_name();
            let child = join(path, &name.to_string_lossy());
            let visited = match name.to_str() {
                Some(_) => self.visit(directory, &entry, &child, scope),
                None => Err(io::Error::other("its name is not valid Unicode; rename it").into()),
            };
            self.note(&child, visited);
        }
        Ok(())
    }

    fn visit(
        &mut self,
        directory: &Dir,
        entry: &DirEntry,
        path: &str,
        scope: &Scope,
    ) -> Result<(), Fault> {
        let metadata = entry.full_metadata()?;
        if metadata.is_dir() {
            let inner = self.disk.rules.enter(scope, path).map_err(Fault::Excluded)?;
            return self.list(&directory.open_dir_nofollow(entry.file_name())?, path, &inner);
        }
        if let Some(rule) = self.disk.rules.judge(scope, path, false) {
            return Err(Fault::Excluded(rule));
        }
        self.scan.files.push((path.to_owned(), Stamp::of_document(&metadata)?));
        Ok(())
    }

    fn note(&mut self, path: &str, outcome: Result<(), Fault>) {
        match outcome {
            Err(Fault::Excluded(rule)) => self.count(rule),
            Err(fault) if !fault.is_absent() => {
                self.scan.faults.push((path.to_owned(), fault.to_string()));
            }
            _ => {}
        }
    }

    fn count(&mut self, rule: Exclusion) {
        *self.scan.left_out.entry(rule).or_default() += 1;
    }
}
