//! Reading files on all cores, such that one whose read never returns holds up no other.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::disk::Stamp;
use crate::index::entry::Entry;

type Read = dyn Fn(&str, Stamp) -> Option<Entry> + Send + Sync;

pub(super) struct Readers {
    queue: Arc<Queue>,
    sender: SyncSender<Option<Entry>>,
    receiver: Receiver<Option<Entry>>,
    patience: Duration,
    /// Files that have not been given back yet.
    pub remaining: usize,
}

struct Queue {
    read: Box<Read>,
    waiting: Mutex<VecDeque<(String, Stamp)>>,
    in_hand: Mutex<HashMap<String, (Stamp, Instant)>>,
}

impl Readers {
    /// Starts on `files`, in order. A read that outlasts `patience` is given up, with its thread.
    pub fn start(files: Vec<(String, Stamp)>, patience: Duration, read: Box<Read>) -> Self {
        let remaining = files.len();
        let queue = Queue { read, waiting: Mutex::new(files.into()), in_hand: Mutex::default() };
        let (sender, receiver) = mpsc::sync_channel(64);
        let readers = Self { queue: Arc::new(queue), sender, receiver, patience, remaining };
        for _ in 0..remaining.min(crate::cores().max(2)) {
            readers.spawn();
        }
        readers
    }

    fn spawn(&self) {
        let (queue, sender) = (self.queue.clone(), self.sender.clone());
        thread::spawn(move || {
            while let Some((path, stamp)) = queue.take() {
                let entry = (queue.read)(&path, stamp);
                let was_given_up = queue.in_hand.lock().remove(&path).is_none();
                if was_given_up || sender.send(entry).is_err() {
                    return;
                }
            }
        });
    }

    /// The entries that are ready within `time`, up to about `most_bytes` of text.
    pub fn batch(&mut self, time: Duration, most_bytes: usize) -> Vec<Entry> {
        let deadline = Instant::now() + time;
        let (mut entries, mut bytes) = (Vec::new(), 0);
        while self.remaining > 0 && bytes < most_bytes {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
            let Ok(entry) = self.receiver.recv_timeout(left) else { break };
            self.remaining -= 1;
            bytes += entry.as_ref().map_or(0, |entry| entry.text_bytes);
            entries.extend(entry);
        }
        let mut in_hand = self.queue.in_hand.lock();
        for (path, (stamp, _)) in
            in_hand.extract_if(|_, (_, since)| since.elapsed() > self.patience)
        {
            let cause =
                format!("reading it took over {} s; check its disk", self.patience.as_secs());
            entries.push(Entry::failed(&path, stamp, cause));
            self.remaining -= 1;
            self.spawn();
        }
        entries
    }
}

impl Queue {
    fn take(&self) -> Option<(String, Stamp)> {
        let (path, stamp) = self.waiting.lock().pop_front()?;
        self.in_hand.lock().insert(path.clone(), (stamp, Instant::now()));
        Some((path, stamp))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::schema::State;

    #[test]
    fn reads_that_never_return_are_given_up_and_the_rest_go_on() {
        let stalled = (0..crate::cores() + 2).map(|number| format!("stalled-{number}"));
        let files = stalled.chain(["fine".into()]).map(|path| (path, Stamp::default()));
        let read = |path: &str, stamp| {
            if path != "fine" {
                thread::sleep(Duration::MAX);
            }
            Some(Entry::failed(path, stamp, "was read".into()))
        };
        let mut readers =
            Readers::start(files.collect(), Duration::from_millis(300), Box::new(read));
        let mut entries = Vec::new();
        while readers.remaining > 0 {
            entries.extend(readers.batch(Duration::from_millis(10), usize::MAX));
        }
        let was_read = |entry: &&Entry| entry.record.state == State::Skipped("was read".into());
        assert_eq!(entries.iter().find(was_read).unwrap().record.path, "fine");
        assert_eq!(entries.len(), crate::cores() + 3);
    }
}
