//! Why a command failed, and the exit status that says so.

use std::fmt;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use bookwheel_core::Error;

use crate::terminal;

#[derive(Debug, Clone)]
pub enum Failure {
    /// The message names the cause and the next step.
    Message(String),
    /// Whoever was reading our output has stopped, as `head` does.
    ClosedPipe,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn new(message: impl ToString) -> Self {
        Self::Message(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        let Self::Message(message) = self else { return ExitCode::SUCCESS };
        terminal::error(&message);
        ExitCode::FAILURE
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(message) => out.write_str(message),
            Self::ClosedPipe => out.write_str("a pipe was closed"),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::DuplicateFolderName { name, second, .. } => Self::new(format!(
                "{error} Name one of them, in the NAME=PATH form: --folder {name}-2={}",
                second.display()
            )),
            _ => Self::new(error),
        }
    }
}

impl From<bookwheel_web::Error> for Failure {
    fn from(error: bookwheel_web::Error) -> Self {
        Self::new(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::new(error) }
    }
}
