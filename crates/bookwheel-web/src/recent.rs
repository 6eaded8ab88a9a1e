//! A small map that forgets what was used longest ago.

use std::collections::VecDeque;

use parking_lot::Mutex;

const MAX_ENTRIES: usize = 256;

pub(crate) struct Recent<K, V> {
    /// With their sizes, the most recently used first.
    entries: Mutex<VecDeque<(K, V, usize)>>,
    max_bytes: usize,
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub fn new(max_bytes: usize) -> Self {
        Self { entries: Mutex::default(), max_bytes }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        let mut entries = self.entries.lock();
        let at = entries.iter().position(|entry| entry.0 == *key)?;
        let entry = entries.remove(at)?;
        let value = entry.1.clone();
        entries.push_front(entry);
        Some(value)
    }

    pub fn put(&self, key: K, value: V, bytes: usize) {
        let mut entries = self.entries.lock();
        entries.retain(|entry| entry.0 != key);
        if bytes > self.max_bytes {
            return;
        }
        entries.truncate(MAX_ENTRIES - 1);
        let mut total = bytes;
        entries.retain(|entry| {
            total += entry.2;
            total <= self.max_bytes
        });
        entries.push_front((key, value, bytes));
    }

    pub fn remove(&self, key: &K) {
        self.entries.lock().retain(|entry| entry.0 != *key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_when_bytes_or_entries_run_out() {
        let recent = Recent::new(10);
        recent.put(1, 'a', 4);
        recent.put(2, 'b', 4);
        recent.get(&1);
        recent.put(3, 'c', 4);
        recent.put(4, 'd', 11);
        assert_eq!([1, 2, 3, 4].map(|key| recent.get(&key)), [Some('a'), None, Some('c'), None]);
        (10..10 + MAX_ENTRIES).for_each(|key| recent.put(key, 'e', 0));
        assert_eq!([3, 10].map(|key| recent.get(&key)), [None, Some('e')]);
    }
}
