//! Pairs deleted and added files into renames.
//!
//! `gix` does this only with its `blob-diff` feature, which brings filters that start programs.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::changes::{Change, Version};
use super::clone::{Content, LocalClone};

/// The share of lines that a renamed file keeps, at least.
const MIN_SIMILARITY: f64 = 0.5;
/// With more candidates than this, only unchanged files are paired.
const MAX_COMPARISONS: usize = 40_000;

pub(super) fn pair(clone: &LocalClone, deleted: Vec<Version>, added: Vec<Version>) -> Vec<Change> {
    let mut candidates = Candidates {
        deleted: deleted.into_iter().map(Some).collect(),
        added: added.into_iter().map(Some).collect(),
        changes: Vec::new(),
    };
    candidates.take(identical_pairs(&candidates));
    candidates.take(similar_pairs(clone, &candidates));
    let Candidates { deleted, added, mut changes } = candidates;
    changes.extend(deleted.into_iter().flatten().map(Change::Deleted));
    changes.extend(added.into_iter().flatten().map(Change::Added));
    changes
}

/// A file's slot is emptied once it is paired.
struct Candidates {
    deleted: Vec<Option<Version>>,
    added: Vec<Option<Version>>,
    changes: Vec<Change>,
}

impl Candidates {
    /// Makes a rename of each pair of slots, in order, where both are still free.
    fn take(&mut self, pairs: Vec<(usize, usize)>) {
        for (from, to) in pairs {
            if self.added[to].is_some()
                && let Some(old) = self.deleted[from].take()
            {
                self.changes.extend(self.added[to].take().map(|new| Change::Changed { old, new }));
            }
        }
    }
}

fn free(slots: &[Option<Version>]) -> impl Iterator<Item = (usize, &Version)> {
    slots.iter().enumerate().filter_map(|(slot, version)| Some((slot, version.as_ref()?)))
}

fn identical_pairs(candidates: &Candidates) -> Vec<(usize, usize)> {
    let mut by_content = HashMap::<_, Vec<usize>>::new();
    for (slot, old) in free(&candidates.deleted).filter(|(_, old)| !old.id.is_empty_blob()) {
        by_content.entry(old.id).or_default().push(slot);
    }
    // Copies are paired in order of path, so that those of a moved directory find their own.
    by_content.values_mut().for_each(|slots| slots.reverse());
    let added = free(&candidates.added);
    added.filter_map(|(slot, new)| Some((by_content.get_mut(&new.id)?.pop()?, slot))).collect()
}

/// The most alike come first.
fn similar_pairs(clone: &LocalClone, candidates: &Candidates) -> Vec<(usize, usize)> {
    let comparisons = free(&candidates.deleted).count() * free(&candidates.added).count();
    if comparisons == 0 || comparisons > MAX_COMPARISONS {
        return Vec::new();
    }
    let hasher = RandomState::new();
    let lines_of = |(slot, version): (usize, &Version)| {
        let Content::Text(text) = clone.content(version.id) else { return None };
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        Some((slot, lines.map(|line| hasher.hash_one(line)).collect::<HashSet<_>>()))
    };
    let deleted: Vec<_> = free(&candidates.deleted).filter_map(lines_of).collect();
    let mut scored = Vec::new();
    for (to, new) in free(&candidates.added).filter_map(lines_of) {
        for (from, old) in &deleted {
            let similarity =
                old.intersection(&new).count() as f64 / old.len().max(new.len()).max(1) as f64;
            if similarity >= MIN_SIMILARITY {
                scored.push((similarity, (*from, to)));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, pair)| pair).collect()
}
