//! A slot of evidence for each passage. Fresh memory costs more than a search, so it is used again.

use std::ops::{Deref, DerefMut};

use parking_lot::Mutex;

/// What the query's words say about one passage.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Evidence {
    pub score: f32,
    /// A bit for each phrase and keyword that it has.
    pub marks: u32,
}

static SPARE: Mutex<Vec<Vec<Evidence>>> = Mutex::new(Vec::new());

pub(super) struct Tally(Vec<Evidence>);

impl Tally {
    pub fn new(passages: usize) -> Self {
        let mut slots = SPARE.lock().pop().unwrap_or_default();
        slots.clear();
        slots.resize(passages, Evidence::default());
        Self(slots)
    }
}

impl Deref for Tally {
    type Target = [Evidence];

    fn deref(&self) -> &[Evidence] {
        &self.0
    }
}

impl DerefMut for Tally {
    fn deref_mut(&mut self) -> &mut [Evidence] {
        &mut self.0
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        if spare.len() < 2 * crate::cores() {
            spare.push(std::mem::take(&mut self.0));
        }
    }
}
