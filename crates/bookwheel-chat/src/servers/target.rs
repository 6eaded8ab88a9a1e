//! What `--server` names.

use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use reqwest::Url;

use super::refusal::shown;
use crate::error::{Error, Result};

/// The secrets that Bookwheel's server reads, and no other is to see.
const OWN_SECRETS: [&str; 9] = [
    "BOOKWHEEL_TOKEN",
    "BOOKWHEEL_DATABASE_URL",
    "BOOKWHEEL_CHAT_BASE_URL",
    "SERPLY_API_KEY",
    "BRAVE_API_KEY",
    "TAVILY_API_KEY",
    "KEENABLE_API_KEY",
    "SEARXNG_URL",
    "GITHUB_TOKEN",
];

#[derive(Clone)]
pub enum Target {
    Command {
        program: String,
        arguments: Vec<String>,
    },
    /// A token is named, never guessed, so that each goes only to its own server.
    Url {
        url: Url,
        token_variable: Option<String>,
    },
}

/// How to reach a server.
pub enum Link {
    Process(Command),
    Http { url: Url, token: Option<String> },
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = text.split_whitespace();
        let url = words.next().and_then(|word| Url::parse(word).ok());
        if let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) {
            return Ok(Self::Url { url, token_variable: words.next().map(str::to_owned) });
        }
        // A path may hold spaces and backslashes, which a shell would take apart.
        let words = if Path::new(text).is_file() {
            Some(vec![text.to_owned()])
        } else {
            shlex::split(text)
        };
        match words.ok_or("a quote is not closed")?.split_first() {
            Some((program, rest)) => {
                Ok(Self::Command { program: program.clone(), arguments: rest.to_vec() })
            }
            None => Err("give a command, or a URL that starts with http:// or https://".into()),
        }
    }
}

impl Target {
    fn token_variable(&self) -> Option<&str> {
        match self {
            Self::Url { token_variable, .. } => token_variable.as_deref(),
            Self::Command { .. } => None,
        }
    }

    /// `all` are the chat's targets, whose tokens a command does not get.
    pub(super) fn link(&self, all: &[Self]) -> Result<Link> {
        match self {
            Self::Command { program, arguments } => {
                let mut command = Command::new(program);
                command.args(arguments);
                for secret in all.iter().filter_map(Self::token_variable).chain(OWN_SECRETS) {
                    command.env_remove(secret);
                }
                Ok(Link::Process(command))
            }
            Self::Url { url, token_variable } => {
                // The word is not repeated, as it may be the token itself.
                let unset = |_| {
                    Error::Server(format!(
                        "the word after {} must name a variable that is set to its token.",
                        shown(url)
                    ))
                };
                let token =
                    token_variable.as_ref().map(std::env::var).transpose().map_err(unset)?;
                Ok(Link::Http { url: url.clone(), token })
            }
        }
    }
}
