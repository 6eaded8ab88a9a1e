//! What can go wrong, in words that name the cause and the next step.

use std::io;

/// Why the chat, or one message in it, failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No key is set, and Ollama has no model or does not run.
    #[error(
        "no model is set up. Choose one way:\n  \
         Anthropic  set ANTHROPIC_API_KEY (https://console.anthropic.com)\n  \
         OpenAI     set OPENAI_API_KEY (https://platform.openai.com)\n  \
         Ollama     install it (https://ollama.com), start it, and run `ollama pull qwen3`\n  \
         any other  --base-url URL, for an OpenAI-compatible server such as llama.cpp's"
    )]
    NoModel,
    /// The model cannot be used, or gave no answer.
    #[error("{0}")]
    Model(String),
    /// An MCP server could not be reached, or refused.
    #[error("{0}")]
    Server(String),
    /// These mentions could not be read; each comes with the reason.
    #[error("{}", .0.join("\n"))]
    Mentions(Vec<String>),
    /// The line is not a message or a command that can be carried out.
    #[error("{0}")]
    Usage(String),
    /// Cutting resources and dropping earlier turns did not make enough room.
    #[error(
        "this does not fit in the model's context of {0} tokens. Ask for less at once, or give a \
         larger size with --context if the model has it."
    )]
    TooLong(usize),
    /// The user pressed Ctrl-C.
    #[error("stopped.")]
    Stopped,
    /// Reading from or writing to the terminal failed.
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] io::Error),
}

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The innermost cause, which for a network error is the only telling one.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error).to_string()
}
