//! Keeping the index, the converted text and the vectors up to date: in the background for a
//! server, and on demand for a command.

use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::changes::{Announcer, Changes};
use crate::disk::OnDirectory;
use crate::error::refuse;
use crate::folder::follow::Follower;
use crate::folder::watch::Signal;
use crate::folder::{Folder, unconverted};
use crate::index::snapshot::Snapshot;
use crate::meaning::fill::{self, Urgency};
use crate::team::Database;
use crate::{Cancel, Result, Shelf};

/// How long after new work turned up a call still waits for it.
const WAIT_FOR_TEXT: Duration = Duration::from_secs(5);
const WAIT_BEFORE_A_CHANGE: Duration = Duration::from_secs(20);
const WAIT_FOR_CONVERSION: Duration = Duration::from_millis(1500);
/// A command ends with its answer, and nothing converts the rest after it.
const COMMAND_WAIT_FOR_CONVERSION: Duration = Duration::from_secs(10);
pub(crate) const POLL: Duration = Duration::from_millis(700);
/// How often a database that has told of nothing is asked.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);

pub(crate) struct Background {
    on_change: Arc<dyn Fn(&Changes) + Send + Sync>,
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
        self.0.shared.background.get_or_init(|| {
            let shelf = self.clone();
            let embed =
                on_call(move || shelf.current()?.embed_waiting(Urgency::Background, &mut |_| {}));
            Background { on_change: Arc::new(on_change), embed }
        });
        self.keep_following();
        if let Some(team) = self.team() {
            let (shelf, database) = (self.clone(), team.database.clone());
            thread::spawn(move || shelf.listen(&database));
        }
    }

    /// Notifications only save waiting: the positions say what is new.
    fn listen(&self, database: &Database) {
        let mut was_away = false;
        loop {
            let outcome = self.current();
            match &outcome {
                Err(error) if !was_away => tracing::warn!("{error}"),
                Ok(shelf) if was_away => {
                    tracing::info!("the database is back");
                    shelf.wake_embedder();
                }
                _ => {}
            }
            was_away = outcome.is_err();
            database.await_news(if was_away { POLL } else { LONGEST_SILENCE });
        }
    }

    /// In a server, gives each folder a follower, and wakes those that are behind.
    pub(crate) fn keep_following(&self) {
        let Some(Background { on_change, embed }) = self.0.shared.background.get() else { return };
        for folder in &self.0.folders {
            folder.progress.follower.get_or_init(|| {
                let (sender, paths) = mpsc::channel();
                let follower = Follower {
                    shelf: self.clone(),
                    folder: folder.clone(),
                    announcer: Arc::new(Announcer::new(folder.clone(), on_change.clone())),
                    embed: embed.clone(),
                    sender: sender.clone(),
                };
                thread::spawn(move || follower.run(&paths));
                sender
            });
            if folder.is_behind() {
                folder.wake_follower();
            }
        }
    }

    /// About how many files a server has yet to index. It does not wait for them.
    pub fn backlog(&self) -> usize {
        let is_waiting = |folder: &Folder| folder.is_behind() || folder.scanned_epoch().is_none();
        self.0.folders.iter().map(|it| it.unindexed().max(is_waiting(it).into())).sum()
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
                self.reconcile(folder, &[String::new()], &|_| {})
            })?;
            let mut report = || {
                let files_left = folder.snapshot().map_or(0, |snapshot| unconverted(&snapshot));
                on_progress(Progress::Converting { files_left });
            };
            report();
            folder.convert_waiting(&mut report)?;
        }
        self.embed_waiting(Urgency::Awaited, &mut |passages_left| {
            on_progress(Progress::Embedding { passages_left })
        })
    }

    fn embed_waiting(&self, urgency: Urgency, on_batch: &mut dyn FnMut(usize)) -> Result<()> {
        let Some(model) = self.0.shared.meaning.model()? else { return Ok(()) };
        (self.0.folders.iter()).try_for_each(|folder| fill::fill(folder, &model, urgency, on_batch))
    }

    /// Has the background look for vectors to make. Says whether there is a background.
    pub(crate) fn wake_embedder(&self) -> bool {
        self.0.shared.background.get().map(|background| background.embed.try_send(())).is_some()
    }

    pub(crate) fn reconcile(
        &self,
        folder: &Arc<Folder>,
        paths: &[String],
        on_directory: OnDirectory<'_>,
    ) -> Result<()> {
        let note = |arrivals: &_| report(self.0.history.note_arrivals(folder, arrivals));
        let outcome = folder.reconcile(paths, on_directory, &note);
        *folder.progress.trouble.lock() = outcome.as_ref().err().map(ToString::to_string);
        outcome
    }

    /// Brings the index up to date, for a change that must not go by a stale one.
    pub(crate) fn look_again(&self) -> Result<()> {
        let deadline = Instant::now() + WAIT_BEFORE_A_CHANGE;
        for folder in &self.0.folders {
            if !self.is_current_by(deadline, folder)? {
                refuse!(
                    "`{}` is still being indexed, so nothing was changed. Try again shortly.",
                    folder.name
                );
            }
        }
        Ok(())
    }

    fn is_current_by(&self, deadline: Instant, folder: &Arc<Folder>) -> Result<bool> {
        if !folder.is_on_a_present_disk() {
            while folder.is_behind() && Instant::now() < deadline {
                folder.progress.wait();
            }
            return Ok(!folder.is_behind());
        }
        if let Some(follower) = folder.progress.follower.get() {
            let (done, is_done) = mpsc::channel();
            let _ = follower.send(Signal::CatchUp(done));
            match is_done.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(()) if folder.trouble().is_none() => return Ok(true),
                Err(mpsc::RecvTimeoutError::Timeout) => return Ok(false),
                // A look of our own gives the cause.
                _ => {}
            }
        }
        self.reconcile(folder, &[String::new()], &|_| {}).map(|()| true)
    }

    /// Every folder's index, after a short wait for work that is under way.
    pub(crate) fn catalogs(&self, cancel: &Cancel) -> Result<Vec<Catalog<'_>>> {
        let began = Instant::now();
        self.0.folders.iter().map(|folder| self.catalog(folder, began, cancel)).collect()
    }

    fn catalog<'a>(
        &self,
        folder: &'a Arc<Folder>,
        began: Instant,
        cancel: &Cancel,
    ) -> Result<Catalog<'a>> {
        let background = self.0.shared.background.get();
        let mut has_asked = false;
        loop {
            // In this order, a file that has just been committed is never missed by both.
            let is_behind = folder.is_behind();
            let (scanned_epoch, unindexed) = (folder.scanned_epoch(), folder.unindexed());
            let (snapshot, epoch) = folder.index.current()?;
            let has_scanned = scanned_epoch == Some(epoch);
            if !has_scanned && !std::mem::replace(&mut has_asked, true) {
                match background {
                    // Its first scan is on its way.
                    Some(_) if scanned_epoch.is_none() => {}
                    Some(_) => folder.wake_follower(),
                    None => self.catch_up(folder)?,
                }
                continue;
            }
            let unconverted = unconverted(&snapshot);
            let patience = background.map_or(COMMAND_WAIT_FOR_CONVERSION, |_| WAIT_FOR_CONVERSION);
            let has_unseen = !has_scanned || (is_behind && unindexed == 0);
            let is_worth_waiting = (has_unseen && began.elapsed() < WAIT_FOR_TEXT)
                || (unindexed > 0 && folder.busy_for() < WAIT_FOR_TEXT)
                || (unconverted > 0 && folder.busy_for() < patience);
            if !is_worth_waiting || folder.trouble().is_some() {
                let pending = (unindexed + unconverted).max(usize::from(has_unseen));
                return Ok(Catalog { folder, snapshot, pending });
            }
            cancel.check()?;
            folder.progress.wait();
        }
    }

    fn catch_up(&self, folder: &Arc<Folder>) -> Result<()> {
        folder.index.verify_changed()?;
        self.reconcile(folder, &[String::new()], &|_| {})?;
        folder.mark_busy();
        let folder = folder.clone();
        thread::spawn(move || report(folder.convert_waiting(&mut || {})));
        Ok(())
    }
}

/// Starts a thread that runs `job` when called. Calls that come while it runs count as one.
pub(crate) fn on_call(mut job: impl FnMut() -> Result<()> + Send + 'static) -> SyncSender<()> {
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

pub(crate) fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("{error}");
    }
}
