//! Keeping the index, the converted text and the vectors up to date: in the background for a
//! server, and on demand for a command.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::changes::{Announcer, Changes};
use crate::folder::watch::{Watch, next_burst};
use crate::folder::{Folder, unconverted};
use crate::index::snapshot::Snapshot;
use crate::meaning::fill;
use crate::{Cancel, Result, Shelf};

/// How long after new work turned up a call still waits for it.
const WAIT_FOR_TEXT: Duration = Duration::from_secs(5);
const WAIT_FOR_CONVERSION: Duration = Duration::from_millis(1500);
/// A command ends with its answer, and nothing converts the rest after it.
const COMMAND_WAIT_FOR_CONVERSION: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(700);
/// Leaves the cores to the host's opening requests.
const START_DELAY: Duration = Duration::from_millis(15);

pub(crate) struct Background {
    /// By folder; takes paths to look at.
    rescans: Vec<Sender<String>>,
    embed: SyncSender<()>,
}

/// A folder's index as it stands.
pub(crate) struct Catalog<'a> {
    pub folder: &'a Folder,
    pub snapshot: Arc<Snapshot>,
    /// Documents whose text no search can find yet.
    pub pending: usize,
}

/// What [`Shelf::index`] still has to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Indexing { files_left: usize },
    Converting { files_left: usize },
    Embedding { passages_left: usize },
}

impl Shelf {
    /// Follows the folders on background threads until the process ends. `on_change` hears of
    /// every change, by whichever program. Without this, a shelf looks at each folder only once.
    pub fn watch(&self, on_change: impl Fn(&Changes) + Send + Sync + 'static) {
        let on_change: Arc<dyn Fn(&Changes) + Send + Sync> = Arc::new(on_change);
        self.0.background.get_or_init(|| {
            let shelf = self.clone();
            let embed = on_call(move || shelf.embed_waiting(true, &mut |_| {}));
            let rescans = self.0.folders.iter().map(|folder| {
                let (sender, paths) = mpsc::channel();
                let announcer = Announcer::new(folder.clone(), on_change.clone());
                let follower = Follower {
                    shelf: self.clone(),
                    folder: folder.clone(),
                    announcer: Arc::new(announcer),
                    embed: embed.clone(),
                    sender: sender.clone(),
                };
                thread::spawn(move || follower.run(&paths));
                sender
            });
            Background { rescans: rescans.collect(), embed }
        });
    }

    /// Returns once everything is indexed, converted and embedded.
    pub fn index(&self, on_progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        for folder in &self.0.folders {
            folder.index.verify()?;
            thread::scope(|scope| {
                let (done, is_done) = mpsc::channel::<()>();
                scope.spawn(move || {
                    while is_done.recv_timeout(POLL / 10) == Err(mpsc::RecvTimeoutError::Timeout) {
                        on_progress(Progress::Indexing { files_left: folder.unindexed() });
                    }
                });
                let _done = done;
                self.reconcile(folder, &[String::new()], &mut |_| {})
            })?;
            let mut report = || {
                let files_left = folder.snapshot().map_or(0, |snapshot| unconverted(&snapshot));
                on_progress(Progress::Converting { files_left });
            };
            report();
            folder.convert_waiting(&mut report)?;
        }
        self.embed_waiting(false, &mut |passages_left| {
            on_progress(Progress::Embedding { passages_left })
        })
    }

    fn embed_waiting(&self, in_background: bool, on_batch: &mut dyn FnMut(usize)) -> Result<()> {
        let Some(model) = self.0.meaning.model()? else { return Ok(()) };
        let embedders = self.0.meaning.embedders(in_background);
        (self.0.folders.iter())
            .try_for_each(|folder| fill::fill(folder, &model, embedders, on_batch))
    }

    /// Has the background look for vectors to make. Says whether there is a background.
    pub(crate) fn wake_embedder(&self) -> bool {
        self.0.background.get().map(|background| background.embed.try_send(())).is_some()
    }

    pub(crate) fn reconcile(
        &self,
        folder: &Arc<Folder>,
        paths: &[String],
        on_directory: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let note = |arrivals: &_| report(self.0.history.note_arrivals(folder, arrivals));
        let outcome = folder.reconcile(paths, on_directory, &note);
        *folder.trouble.lock() = outcome.as_ref().err().map(ToString::to_string);
        outcome
    }

    /// Scans the folders now, for a change that must not go by a stale index.
    pub(crate) fn look_again(&self) -> Result<()> {
        let mut present = self.0.folders.iter().filter(|folder| folder.disk.open_root().is_ok());
        present.try_for_each(|folder| self.reconcile(folder, &[String::new()], &mut |_| {}))
    }

    /// Every folder's index, after a short wait for work that is under way.
    pub(crate) fn catalogs(&self, cancel: &Cancel) -> Result<Vec<Catalog<'_>>> {
        let began = Instant::now();
        (0..self.0.folders.len()).map(|at| self.catalog(at, began, cancel)).collect()
    }

    fn catalog(&self, at: usize, began: Instant, cancel: &Cancel) -> Result<Catalog<'_>> {
        let folder = &self.0.folders[at];
        let background = self.0.background.get();
        let mut has_asked = false;
        loop {
            // In this order, a file that has just been committed is never missed by both.
            let (scanned_epoch, unindexed) = (folder.scanned_epoch(), folder.unindexed());
            let (snapshot, epoch) = folder.index.current()?;
            let has_scanned = scanned_epoch == Some(epoch);
            if !has_scanned && !std::mem::replace(&mut has_asked, true) {
                match background {
                    // Its first scan is on its way.
                    Some(_) if scanned_epoch.is_none() => {}
                    Some(background) => drop(background.rescans[at].send(String::new())),
                    None => self.catch_up(folder)?,
                }
                continue;
            }
            let unconverted = unconverted(&snapshot);
            let patience = background.map_or(COMMAND_WAIT_FOR_CONVERSION, |_| WAIT_FOR_CONVERSION);
            let is_worth_waiting = (!has_scanned && began.elapsed() < WAIT_FOR_TEXT)
                || (unindexed > 0 && folder.busy_for() < WAIT_FOR_TEXT)
                || (unconverted > 0 && folder.busy_for() < patience);
            if !is_worth_waiting || folder.trouble.lock().is_some() {
                let pending = (unindexed + unconverted).max(usize::from(!has_scanned));
                return Ok(Catalog { folder, snapshot, pending });
            }
            cancel.check()?;
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn catch_up(&self, folder: &Arc<Folder>) -> Result<()> {
        folder.index.verify()?;
        self.reconcile(folder, &[String::new()], &mut |_| {})?;
        folder.mark_busy();
        let folder = folder.clone();
        thread::spawn(move || report(folder.convert_waiting(&mut || {})));
        Ok(())
    }
}

/// Keeps one folder's index in step with its files.
struct Follower {
    shelf: Shelf,
    folder: Arc<Folder>,
    announcer: Arc<Announcer>,
    embed: SyncSender<()>,
    sender: Sender<String>,
}

impl Follower {
    fn run(self, changes: &Receiver<String>) {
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

        let mut watch = Watch::default();
        let mut paths = vec![String::new()];
        loop {
            let began = Instant::now();
            let epoch = self.folder.index.current().ok().map(|(_, epoch)| epoch);
            if epoch != self.folder.scanned_epoch() || paths.iter().any(String::is_empty) {
                paths = vec![String::new()];
                // The folder may be another directory by now, under the same path.
                watch.restart(self.folder.root(), self.sender.clone());
            }
            let was_troubled = self.folder.trouble.lock().is_some();
            let outcome = self.shelf.reconcile(&self.folder, &paths, &mut |it| watch.add(it));
            let must_poll = outcome.is_err() || !watch.gives_events();
            if !was_troubled {
                report(outcome);
            }
            self.announcer.announce();
            let _ = (convert.try_send(()), self.embed.try_send(()));
            // Polling a large folder takes at most a tenth of the time.
            let pause = (began.elapsed() * 10).clamp(POLL, POLL * 40);
            paths = next_burst(changes, must_poll.then_some(pause));
        }
    }
}

/// Starts a thread that runs `job` when called. Calls that come while it runs count as one.
fn on_call(mut job: impl FnMut() -> Result<()> + Send + 'static) -> SyncSender<()> {
    let (call, calls) = mpsc::sync_channel(1);
    thread::spawn(move || {
        let mut last_failure = None;
        for () in calls {
            let failure = crate::index::guarded(&mut job).err().map(|error| error.to_string());
            if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
                tracing::warn!("{failure}");
            }
            last_failure = failure;
        }
    });
    call
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("{error}");
    }
}
