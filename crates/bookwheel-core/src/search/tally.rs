//! A slot of evidence for each passage, at a cost that follows the matches and not the index's size.

use parking_lot::Mutex;

/// What the query's words say about one passage.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Evidence {
    pub score: f32,
    /// The share of the keywords that it has, the rare ones counting for more.
    pub coverage: f32,
    pub phrases: u16,
    /// The number of the last clause that it matched, in either field.
    pub last_clause: u16,
}

/// Blank ones, kept for the next search.
static SPARE: Mutex<Vec<Vec<Evidence>>> = Mutex::new(Vec::new());

pub(super) struct Tally {
    slots: Vec<Evidence>,
    /// A bit for each slot.
    touched: Vec<u64>,
}

impl Tally {
    pub fn new(passages: usize) -> Self {
        let mut slots = SPARE.lock().pop().unwrap_or_default();
        if slots.len() < passages {
            slots.resize(passages, Evidence::default());
        }
        Self { slots, touched: vec![0; passages.div_ceil(64)] }
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Evidence {
        self.slots[slot]
    }

    #[inline]
    pub fn touch(&mut self, slot: usize) -> &mut Evidence {
        self.touched[slot / 64] |= 1 << (slot % 64);
        &mut self.slots[slot]
    }

    /// In order.
    pub fn touched(&self) -> impl Iterator<Item = usize> {
        set_bits(&self.touched)
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        set_bits(&self.touched).for_each(|slot| self.slots[slot] = Evidence::default());
        let mut spare = SPARE.lock();
        if spare.len() < 2 * crate::cores() {
            spare.push(std::mem::take(&mut self.slots));
        }
    }
}

fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(at, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests
            .take_while(|rest| *rest != 0)
            .map(move |rest| at * 64 + rest.trailing_zeros() as usize)
    })
}
