//! Why a file has no Markdown.

use std::panic::{self, UnwindSafe};

use serde::{Deserialize, Serialize};

use crate::limits::{MAX_FILE_BYTES, MIB};

/// Why a file could not be converted. Each message gives the cause, then the next step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ConvertError {
    #[error("the file is encrypted; save a copy without the password")]
    Encrypted,
    #[error(
        "the file has no text layer, as with a scan; run OCR on it, for example with `ocrmypdf`"
    )]
    NoTextLayer,
    #[error(
        "the file's fonts do not say which characters they show, so its text is garbled; \
         export it again, or run `ocrmypdf --force-ocr` on it"
    )]
    Garbled,
    #[error("the file is damaged ({0}); open it in the program that made it and save it again")]
    Damaged(String),
    #[error("the file holds no text; export it again, or run OCR if it is made of pictures")]
    Empty,
    #[error("the file is not text: it holds NUL bytes or breaks its encoding; save it as UTF-8")]
    NotText,
    #[error("the file is too large, at over {} MiB; split it", MAX_FILE_BYTES / MIB)]
    TooLarge,
    #[error("the file is too large or too deeply nested inside ({0}); split or simplify it")]
    TooComplex(String),
    #[error("converting the file timed out after {seconds} s; split it or export it again")]
    TimedOut { seconds: u64 },
    #[error("converting the file took over {mebibytes} MiB of memory; split it or export it again")]
    OutOfMemory { mebibytes: u64 },
    #[error("the converter crashed on the file ({0}); export it again, or in another format")]
    Crashed(String),
    #[error("no converter process could run ({0}); try again, or restart Bookwheel")]
    WorkerUnavailable(String),
}

impl ConvertError {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    /// Whether the file is not at fault, so that the same bytes are worth another try.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::WorkerUnavailable(_))
    }
}

pub(crate) fn catch_panic<T, Error: From<ConvertError>>(
    parse: impl FnOnce() -> Result<T, Error> + UnwindSafe,
) -> Result<T, Error> {
    panic::catch_unwind(parse)
        .unwrap_or_else(|_| Err(ConvertError::Crashed("a parser panicked".to_owned()).into()))
}
