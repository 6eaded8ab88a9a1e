//! Listing a folder's documents.

use std::io;
use std::iter::successors;

use cap_fs_ext::{DirEntryExt, DirExt};
use cap_std::fs::{Dir, DirEntry};
use foldhash::HashSet;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::rules::Scope;
use super::swap::TEMPORARY_PREFIX;
use super::{Disk, Exclusion, Fault, Stamp};
use crate::Result;
use crate::address::{file_name, join, parent};

/// Is called before a directory is listed, so that a watch set there misses nothing.
pub(crate) type OnDirectory<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Default)]
pub(crate) struct Scan {
    /// In no order.
    pub files: Vec<(String, Stamp)>,
    pub omissions: Omissions,
}

/// What a scan met that is not among its files.
#[derive(Default)]
pub(crate) struct Omissions {
    /// An excluded directory is not entered.
    pub left_out: Vec<(String, Exclusion)>,
    /// Paths that could not be listed, with the cause.
    pub faults: Vec<(String, String)>,
}

struct Walk<'a> {
    disk: &'a Disk,
    on_directory: OnDirectory<'a>,
}

impl Disk {
    /// The documents at or under `path`.
    pub fn scan(&self, path: &str, on_directory: OnDirectory<'_>) -> Result<Scan> {
        let found = match self.open_directory(path, false) {
            Ok(directory) => self.scope_of(path).and_then(|scope| {
                // Threads of its own, so that a disk that hangs holds up no other.
                let pool = ThreadPoolBuilder::new().num_threads(crate::cores().min(8)).build();
                let walk = Walk { disk: self, on_directory };
                pool.map_err(io::Error::other)?.install(|| walk.list(&directory, path, &scope))
            }),
            Err(missing @ Fault::Unreachable(_)) => Err(missing),
            Err(_) => (self.slot(path).and_then(|slot| slot.stamp()))
                .map(|stamp| Scan { files: vec![(path.to_owned(), stamp)], ..Scan::default() }),
        };
        let mut scan = Scan::default();
        match found {
            Ok(found) => scan = found,
            Err(Fault::Unreachable(error)) => return Err(*error),
            Err(Fault::Excluded(_)) if !self.would_be_met(path) => {}
            Err(fault) => scan.omissions.note(path.to_owned(), fault),
        }
        Ok(scan)
    }

    /// By a scan of the whole folder. The rules also exclude names that nothing has.
    fn would_be_met(&self, path: &str) -> bool {
        self.scope_of(parent(path)).is_ok()
            && self.listed_slot(path).and_then(|slot| slot.kind()).is_ok()
    }
}

impl Walk<'_> {
    fn list(&self, directory: &Dir, path: &str, scope: &Scope) -> Result<Scan, Fault> {
        (self.on_directory)(path);
        let entries: Vec<DirEntry> = directory.entries()?.collect::<io::Result<_>>()?;
        let parts = entries.into_par_iter().fold(Scan::default, |mut scan, entry| {
            let name = entry.file_name();
            let mut child = join(path, &name.to_string_lossy());
            let visited = match name.to_str() {
                Some(_) => self.visit(directory, &entry, &mut child, scope, &mut scan),
                None => Err(io::Error::other("its name is not valid Unicode; rename it").into()),
            };
            if let Err(fault) = visited {
                scan.omissions.note(child, fault);
            }
            scan
        });
        Ok(parts.reduce_with(Scan::and).unwrap_or_default())
    }

    fn visit(
        &self,
        directory: &Dir,
        entry: &DirEntry,
        path: &mut String,
        scope: &Scope,
        scan: &mut Scan,
    ) -> Result<(), Fault> {
        let metadata = entry.full_metadata()?;
        if metadata.is_dir() {
            let scope = self.disk.rules.enter(scope, path).map_err(Fault::Excluded)?;
            let inner =
                self.list(&directory.open_dir_nofollow(entry.file_name())?, path, &scope)?;
            *scan = std::mem::take(scan).and(inner);
            return Ok(());
        }
        if let Some(rule) = self.disk.rules.judge(scope, path, false) {
            return Err(Fault::Excluded(rule));
        }
        let stamp = Stamp::of_document(&metadata)?;
        scan.files.push((std::mem::take(path), stamp));
        Ok(())
    }
}

impl Scan {
    pub fn and(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.omissions.add(other.omissions);
        self
    }
}

impl Omissions {
    fn note(&mut self, path: String, fault: Fault) {
        match fault {
            // It is gone in a moment, and nothing tells of that.
            _ if file_name(&path).starts_with(TEMPORARY_PREFIX) => {}
            Fault::Excluded(rule) => self.left_out.push((path, rule)),
            _ if fault.is_absent() => {}
            _ => self.faults.push((path, fault.to_string())),
        }
    }

    fn add(&mut self, other: Self) {
        self.left_out.extend(other.left_out);
        self.faults.extend(other.faults);
    }

    /// Takes what a new scan of `paths` has met in place of what was known of them.
    pub fn replace(&mut self, paths: &[String], new: Self) {
        let scanned: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let is_elsewhere = |path: &str| {
            let mut outwards = successors(Some(path), |it| (!it.is_empty()).then(|| parent(it)));
            !outwards.any(|it| scanned.contains(it))
        };
        self.left_out.retain(|(path, _)| is_elsewhere(path));
        self.faults.retain(|(path, _)| is_elsewhere(path));
        self.add(new);
    }
}
