//! Searches take turns, first come first served, when there are more than the cores can run. That
//! bounds their memory, and keeps the slowest answer near the usual one.

use parking_lot::{Condvar, Mutex};

/// How many turns have been asked for, and how many have ended.
static COUNTS: Mutex<(usize, usize)> = Mutex::new((0, 0));
/// By ticket, so that the end of a turn wakes few but the next in line.
static CALLS: [Condvar; 64] = [const { Condvar::new() }; 64];

pub(super) struct Turn(());

fn at_once() -> usize {
    2 * crate::cores()
}

pub(super) fn take() -> Turn {
    let mut counts = COUNTS.lock();
    let ticket = counts.0;
    counts.0 += 1;
    CALLS[ticket % CALLS.len()].wait_while(&mut counts, |(_, ended)| ticket >= *ended + at_once());
    Turn(())
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut counts = COUNTS.lock();
        CALLS[(counts.1 + at_once()) % CALLS.len()].notify_all();
        counts.1 += 1;
    }
}
