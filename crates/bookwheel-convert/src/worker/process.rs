//! The parent's handle on one worker.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::wire::{self, Job, Request};
use crate::limits::MIB;
use crate::{ConvertError, Limits, VERSION};

const START_TIME: Duration = Duration::from_secs(30);

/// A running worker. Dropping it ends the process.
pub(super) struct Process {
    child: Child,
    pipes: Pipes,
}

struct Pipes {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

enum Failure {
    Late,
    Broken,
    NoThread(io::Error),
}

impl Process {
    pub fn start(program: &Path, args: &[String]) -> Result<Self, ConvertError> {
        let unavailable = |cause: &dyn std::fmt::Display| {
            ConvertError::WorkerUnavailable(format!("{}: {cause}", program.display()))
        };
        let mut child = Command::new(program)
            .args(args)
            // Files are converted side by side, so threads within one only add overhead.
            .env("RAYON_NUM_THREADS", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| unavailable(&error))?;
        let requests = child.stdin.take().expect("stdin is piped");
        let replies = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let mut process = Self { child, pipes: Pipes { requests, replies } };
        let greeted = process.talk(START_TIME, |pipes| {
            // A launcher may print lines of its own first.
            let mut lines = (&mut pipes.replies).lines().map_while(Result::ok);
            let greeting = lines.find(|line| line.starts_with(wire::GREETING));
            Ok(greeting == Some(format!("{}{VERSION}", wire::GREETING)))
        });
        match greeted {
            Ok(true) => Ok(process),
            _ => Err(unavailable(&"it did not answer as a converter of this version")),
        }
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Gives the worker's reply and Markdown, or why there was no reply.
    pub fn run<Reply: DeserializeOwned>(
        &mut self,
        bytes: &[u8],
        job: Job,
        limits: Limits,
    ) -> Result<(Reply, String), ConvertError> {
        let request = Request { job, memory_bytes: limits.memory_bytes };
        let answer = self.talk(limits.time, |pipes| {
            wire::send(&mut pipes.requests, &request, bytes)?;
            let (reply, markdown) = wire::receive::<Reply>(&mut pipes.replies)?;
            let markdown = String::from_utf8(markdown).map_err(io::Error::other)?;
            Ok((reply, markdown))
        });
        answer.map_err(|failure| {
            let status = self.end();
            match (failure, status) {
                (Failure::Late, _) => ConvertError::TimedOut { seconds: limits.time.as_secs() },
                (Failure::Broken, Ok(status)) => explain_exit(status, limits),
                (Failure::NoThread(error), _) | (_, Err(error)) => {
                    ConvertError::WorkerUnavailable(error.to_string())
                }
            }
        })
    }

    /// Runs an exchange, which is unblocked by killing the worker once `time` is up.
    fn talk<T>(
        &mut self,
        time: Duration,
        exchange: impl FnOnce(&mut Pipes) -> io::Result<T>,
    ) -> Result<T, Failure> {
        let Self { child, pipes } = self;
        thread::scope(|scope| {
            let (talking, finished) = mpsc::channel::<()>();
            let timer = thread::Builder::new().spawn_scoped(scope, move || {
                let is_late = finished.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
                is_late && child.kill().is_ok()
            });
            let timer = timer.map_err(Failure::NoThread)?;
            let outcome = exchange(pipes);
            drop(talking);
            match timer.join() {
                Ok(true) => Err(Failure::Late),
                _ => outcome.map_err(|_| Failure::Broken),
            }
        })
    }

    fn end(&mut self) -> io::Result<ExitStatus> {
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn explain_exit(status: ExitStatus, limits: Limits) -> ConvertError {
    if status.code() == Some(wire::OUT_OF_MEMORY_STATUS) {
        ConvertError::OutOfMemory { mebibytes: limits.memory_bytes / MIB }
    } else if was_interrupted(status) {
        ConvertError::WorkerUnavailable(status.to_string())
    } else {
        ConvertError::Crashed(status.to_string())
    }
}

/// Ctrl-C and a shutdown reach workers too, and say nothing about the file.
#[cfg(unix)]
fn was_interrupted(status: ExitStatus) -> bool {
    const SIGHUP: i32 = 1;
    const SIGINT: i32 = 2;
    const SIGTERM: i32 = 15;
    matches!(
        std::os::unix::process::ExitStatusExt::signal(&status),
        Some(SIGHUP | SIGINT | SIGTERM)
    )
}

#[cfg(not(unix))]
fn was_interrupted(status: ExitStatus) -> bool {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    status.code() == Some(STATUS_CONTROL_C_EXIT.cast_signed())
}
