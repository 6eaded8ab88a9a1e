//! Hands out workers, keeps them for the next file, and ends those that stay idle.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::process::Process;
use crate::{ConvertError, Converted, Format, Limits, limits};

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
        let mut process = match self.take_idle() {
            Some(process) => process,
            None => Process::start(&self.program, &self.args)?,
        };
        let outcome = process.convert(bytes, format, self.limits);
        // A parser that panicked may have left its shared state poisoned.
        if process.is_running() && !matches!(outcome, Err(ConvertError::Crashed(_))) {
            self.keep(process);
        }
        outcome
    }

    fn take_idle(&self) -> Option<Process> {
        let mut idle = lock(&self.idle);
        idle.processes.retain_mut(|(process, _)| process.is_running());
        idle.processes.pop().map(|(process, _)| process)
    }

    fn keep(&self, process: Process) {
        let mut idle = lock(&self.idle);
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
        let mut idle = lock(&idle);
        idle.processes.retain(|(_, since)| since.elapsed() < IDLE_TIME);
        if idle.processes.is_empty() {
            idle.has_reaper = false;
            return;
        }
    }
}

fn lock(idle: &Mutex<Idle>) -> MutexGuard<'_, Idle> {
    idle.lock().unwrap_or_else(PoisonError::into_inner)
}
