//! Hands out workers, keeps them for the next file, and ends those that stay idle.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::process::Process;
use super::wire::Job;
use crate::{ConvertError, Converted, Format, Limits, Page, PageError, PageOrigin, limits, page};

const IDLE_TIME: Duration = Duration::from_secs(15);

/// Child processes that convert files under [`Limits`].
///
/// Each call in flight has a process to itself, so the caller's threads bound their number. They
/// start on demand, and end when idle, when the pool is dropped, or when this process ends.
pub struct Workers {
    program: PathBuf,
    args: Vec<String>,
    limits: Limits,
    idle: Arc<Mutex<Idle>>,
}

#[derive(Default)]
struct Idle {
    /// The most recently used is last.
    processes: Vec<(Process, Instant)>,
    has_reaper: bool,
}

impl Workers {
    /// `program`, given `args`, must call [`run_worker`](super::run_worker).
    pub fn new(program: PathBuf, args: Vec<String>) -> Self {
        Self { program, args, limits: Limits::default(), idle: Arc::default() }
    }

    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Does what [`convert`](crate::convert) does, and blocks for no longer than the time limit.
    pub fn convert(&self, bytes: &[u8], format: Format) -> Result<Converted, ConvertError> {
        limits::check_file_size(bytes)?;
        let crashed = |error: &ConvertError| matches!(error, ConvertError::Crashed(_));
        let ((), markdown) = self.run(bytes, Job::Format(format), self.limits, crashed)?;
        Ok(Converted { markdown })
    }

    /// Does what [`convert_page`](crate::convert_page) does, and blocks for no longer than the
    /// time limit or 20 seconds, whichever is less.
    pub fn convert_page(&self, bytes: &[u8], origin: &PageOrigin) -> Result<Page, PageError> {
        page::check_size(bytes)?;
        let limits = Limits { time: self.limits.time.min(limits::MAX_PAGE_TIME), ..self.limits };
        let crashed =
            |error: &PageError| matches!(error, PageError::Failed(ConvertError::Crashed(_)));
        let (title, markdown) = self.run(bytes, Job::Page(origin.clone()), limits, crashed)?;
        Ok(Page { title, markdown })
    }

    fn run<Head: DeserializeOwned, Error: DeserializeOwned + From<ConvertError>>(
        &self,
        bytes: &[u8],
        job: Job,
        limits: Limits,
        crashed: impl Fn(&Error) -> bool,
    ) -> Result<(Head, String), Error> {
        let mut process = match self.take_idle() {
            Some(process) => process,
            None => Process::start(&self.program, &self.args)?,
        };
        let (reply, markdown) = process.run::<Result<Head, Error>>(bytes, job, limits)?;
        // A parser that panicked may have left its shared state poisoned.
        if process.is_running() && !reply.as_ref().is_err_and(crashed) {
            self.keep(process);
        }
        Ok((reply?, markdown))
    }

    fn take_idle(&self) -> Option<Process> {
        let mut idle = self.idle.lock();
        idle.processes.retain_mut(|(process, _)| process.is_running());
        idle.processes.pop().map(|(process, _)| process)
    }

    fn keep(&self, process: Process) {
        let mut idle = self.idle.lock();
        idle.processes.push((process, Instant::now()));
        if !idle.has_reaper {
            let watched = Arc::downgrade(&self.idle);
            idle.has_reaper = thread::Builder::new().spawn(move || reap(&watched)).is_ok();
        }
    }
}

fn reap(watched: &Weak<Mutex<Idle>>) {
    loop {
        thread::sleep(IDLE_TIME);
        let Some(idle) = watched.upgrade() else { return };
        let mut idle = idle.lock();
        idle.processes.retain(|(_, since)| since.elapsed() < IDLE_TIME);
        if idle.processes.is_empty() {
            idle.has_reaper = false;
            return;
        }
    }
}
