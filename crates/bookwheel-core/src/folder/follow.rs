//! A server's thread for one folder, which keeps its index in step with its files.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Folder;
use super::watch::{Burst, MOST_PATHS, Signal, Watch};
use crate::changes::Announcer;
use crate::team::Table;
use crate::upkeep::{POLL, on_call, report};
use crate::{Error, Result, Shelf};

/// Leaves the cores to the host's opening requests.
const START_DELAY: Duration = Duration::from_millis(15);
const LONGEST_DEFERENCE: Duration = Duration::from_secs(5);

pub(crate) struct Follower {
    pub shelf: Shelf,
    pub folder: Arc<Folder>,
    pub announcer: Arc<Announcer>,
    pub embed: SyncSender<()>,
    pub sender: Sender<Signal>,
}

impl Follower {
    /// For a folder in a database, any signal means a look at its journal.
    pub fn run(self, changes: &Receiver<Signal>) {
        thread::sleep(START_DELAY);
        let (folder, announcer, embed) =
            (self.folder.clone(), self.announcer.clone(), self.embed.clone());
        let convert = on_call(move || {
            folder.convert_waiting(&mut || {
                announcer.announce();
                let _ = embed.try_send(());
            })
        });
        report(self.folder.index.verify().map(drop));
        self.announcer.announce();
        let pass_on = || {
            self.announcer.announce();
            let _ = (convert.try_send(()), self.embed.try_send(()));
        };
        match self.folder.store.table() {
            Some(table) => self.follow_journal(table, changes, &pass_on),
            None => self.follow_disk(changes, &pass_on),
        }
    }

    fn follow_disk(&self, changes: &Receiver<Signal>, pass_on: &dyn Fn()) {
        let watch = Mutex::new(Watch::default());
        let mut burst = Burst { paths: [String::new()].into(), waiting: Vec::new() };
        loop {
            self.let_tools_finish();
            let (began, mut paths) = (Instant::now(), Vec::from_iter(burst.paths));
            if self.needs_whole_scan() || paths.iter().any(String::is_empty) {
                paths = vec![String::new()];
                // The folder may be another directory by now, under the same path.
                watch.lock().restart(self.folder.root(), self.sender.clone());
            }
            let was_troubled = self.folder.trouble().is_some();
            let outcome = self.shelf.reconcile(&self.folder, &paths, &|it| watch.lock().add(it));
            let must_poll = outcome.is_err() || !watch.lock().gives_events();
            if !was_troubled {
                report(outcome);
            }
            for done in burst.waiting {
                let _ = done.send(());
            }
            pass_on();
            // Polling a large folder takes at most a tenth of the time.
            let pause = (began.elapsed() * 10).clamp(POLL, POLL * 40);
            let poll = must_poll.then_some(pause);
            burst = watch.lock().next_burst(changes, poll, &self.folder.locks);
        }
    }

    /// A tool indexes what it has written, which for a huge file outlasts the burst of its events.
    fn let_tools_finish(&self) {
        let began = Instant::now();
        while self.folder.unindexed() > 0 && began.elapsed() < LONGEST_DEFERENCE {
            self.folder.progress.wait();
        }
    }

    fn follow_journal(&self, table: &Table, wakes: &Receiver<Signal>, pass_on: &dyn Fn()) {
        loop {
            let outcome = self.catch_up(table);
            pass_on();
            let _ = wakes.recv_timeout(if outcome.is_ok() { Duration::MAX } else { POLL });
            wakes.try_iter().count();
        }
    }

    fn catch_up(&self, table: &Table) -> Result<()> {
        let (followed, incidents) = (&self.folder.progress.followed, table.database.incidents());
        let seen = followed.lock().filter(|it| it.0 == incidents).map(|(_, position)| position);
        let (position, mut paths) = table.changes(seen.unwrap_or(i64::MAX), MOST_PATHS)?;
        if seen.is_none() || paths.len() == MOST_PATHS || self.needs_whole_scan() {
            paths = vec![String::new()];
        }
        self.shelf.reconcile(&self.folder, &paths, &|_| {})?;
        // A file that could not be fetched has been passed over.
        if table.database.incidents() != incidents {
            return Err(Error::Database("the connection broke".into()));
        }
        *followed.lock() = Some((incidents, position));
        self.folder.progress.notify();
        Ok(())
    }

    fn needs_whole_scan(&self) -> bool {
        self.folder.index.current().ok().map(|(_, epoch)| epoch) != self.folder.scanned_epoch()
    }
}
