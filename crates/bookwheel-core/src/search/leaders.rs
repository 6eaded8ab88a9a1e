//! Keeping the best of many scored passages.

use std::cmp::Ordering;

use super::shard::{At, Shard};

/// What one hit stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Document,
    Passage,
}

/// The best passage of each of the best units.
pub(super) struct Leaders<'a> {
    shards: &'a [Shard<'a>],
    unit: Unit,
    count: usize,
    best: Vec<(At, f32)>,
    least: f32,
}

impl<'a> Leaders<'a> {
    pub fn new(shards: &'a [Shard<'a>], unit: Unit, count: usize) -> Self {
        Self { shards, unit, count, best: Vec::new(), least: f32::MIN }
    }

    /// A passage that scores less need not be offered.
    #[inline]
    pub fn least(&self) -> f32 {
        self.least
    }

    /// Passages must come in the index's order, in which a document's are together.
    pub fn offer(&mut self, at: At, score: f32) {
        if let Some(last) = self.best.last_mut()
            && self.unit == Unit::Document
            && last.0.file(self.shards) == at.file(self.shards)
        {
            *last = if score > last.1 { (at, score) } else { *last };
            return;
        }
        if self.best.len() >= 2 * self.count {
            self.best.select_nth_unstable_by(self.count - 1, |one, other| {
                order(self.shards, one, other)
            });
            self.best.truncate(self.count);
            self.least = self.best[self.count - 1].1;
        }
        self.best.push((at, score));
    }

    pub fn finish(mut self) -> Vec<(At, f32)> {
        crate::keep_least(&mut self.best, self.count, |one, other| order(self.shards, one, other));
        self.best
    }
}

/// Best first. Ties go by id, so that the order does not depend on how the index was built.
pub(super) fn order(shards: &[Shard<'_>], one: &(At, f32), other: &(At, f32)) -> Ordering {
    let key = |at: At| {
        let shard = &shards[at.shard];
        (shard.folder, &shard.segment.record_of(at.passage).path, at.passage)
    };
    other.1.total_cmp(&one.1).then_with(|| key(one.0).cmp(&key(other.0)))
}
