//! The command line, declared once for parsing and help.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use bookwheel_web::{Country, MAX_ROWS, Provider, Since};
use clap::error::ErrorKind;
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand, ValueHint};
use jiff::Timestamp;

use crate::commands::{self, team};
use crate::examples;

const EXAMPLES: &str = "Examples:
  bookwheel install claude-code --folder ~/notes
  bookwheel search --folder ~/notes \"when is the retro?\"
  bookwheel read --folder ~/notes 'leave.md#parental-leave'
  bookwheel serve --folder ~/notes --folder work=~/work/notes
  bookwheel web --since week rust release
  bookwheel restore --since 1h --client claude-code --dry-run";

/// Your documents for any MCP host: search, read, edit and watch
#[derive(Parser)]
#[command(name = "bookwheel", version, after_help = EXAMPLES)]
pub struct Cli {
    /// A folder of documents; can be repeated [default: the folders in config.toml]
    #[arg(long = "folder", global = true, value_name = "[NAME=]PATH", value_hint = ValueHint::DirPath)]
    pub folders: Vec<String>,
    /// Let a server search and read the web, and commits come from GitHub
    #[arg(long, global = true)]
    pub web: bool,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Exits on wrong usage.
    pub fn read() -> Self {
        let cli = Self::parse();
        // Of a flag that stands both before and after the command, clap keeps only the latter.
        let flags = std::env::args_os().take_while(|it| it != "--");
        let is_folder = |it: &OsString| {
            it.as_encoded_bytes().split(|byte| *byte == b'=').next() == Some(b"--folder")
        };
        if flags.filter(is_folder).count() > cli.folders.len() {
            let advice = "give every --folder after the command";
            Self::command().error(ErrorKind::ArgumentConflict, advice).exit();
        }
        cli
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on stdio, or on HTTP
    #[command(after_help = examples::SERVE)]
    Serve(Serve),
    /// Chat with a model, naming documents with @
    Chat(bookwheel_chat::Args),
    /// Search by words and meaning
    #[command(after_help = examples::SEARCH)]
    Search(Search),
    /// Search the web
    #[command(after_help = examples::WEB)]
    Web(Web),
    /// Search recent news
    #[command(after_help = examples::NEWS)]
    News(Web),
    /// Print a document, a part of one, a web page, or any other resource
    #[command(after_help = examples::READ)]
    Read {
        /// An id, a file's name, a URL, or an address such as doc://notes/leave.md#sick-days
        address: String,
    },
    /// Index everything now, vectors too
    #[command(after_help = examples::INDEX)]
    Index,
    /// Show what is indexed, pending and left out
    #[command(after_help = examples::STATUS)]
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a file as Markdown
    #[command(after_help = examples::CONVERT)]
    Convert {
        file: PathBuf,
        /// Of HTML, keep only the main content, as when a web page is read
        #[arg(long)]
        main_content: bool,
    },
    /// Show a document's revisions, or the recent changes in all folders
    #[command(after_help = examples::HISTORY)]
    History(History),
    /// Undo changes, or go back to a revision
    #[command(after_help = examples::RESTORE)]
    Restore(Restore),
    /// Erase history for good
    #[command(after_help = examples::PURGE)]
    Purge(Purge),
    /// Give a folder the history that it had at another path
    #[command(after_help = examples::RELINK)]
    Relink {
        /// Where the folder was
        old_path: PathBuf,
        /// The folder's name now [default: the only folder]
        name: Option<String>,
    },
    /// Copy a folder into a team's database, or send what has changed in it
    #[command(after_help = examples::IMPORT)]
    Import(team::Import),
    /// Copy folders out of a team's database
    #[command(after_help = examples::EXPORT)]
    Export(team::Export),
    /// Make, list and revoke the tokens of a team's server
    #[command(subcommand, after_help = examples::TOKEN)]
    Token(team::Token),
    /// Add Bookwheel to a host's config
    #[command(after_help = examples::INSTALL)]
    Install(commands::Install),
    /// Remove Bookwheel from a host's config
    #[command(after_help = examples::UNINSTALL)]
    Uninstall(commands::Target),
    /// Find what is wrong with the set-up, and say how to mend it
    #[command(after_help = examples::DOCTOR)]
    Doctor(commands::Doctor),
    /// Print a shell's completion script
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
    #[command(name = WORKER, hide = true)]
    Worker,
}

/// The command that converter processes run.
pub const WORKER: &str = "convert-worker";

#[derive(Args)]
pub struct Serve {
    /// Serve Streamable HTTP at /mcp on this address, such as 127.0.0.1:8000; needs a bearer token
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    pub http: Option<SocketAddr>,
    /// Also answer requests for this Host, such as docs.example.com; can be repeated
    #[arg(long, value_name = "HOST", requires = "http")]
    pub allow_host: Vec<String>,
    /// Also answer requests from this Origin, such as https://app.example.com; can be repeated
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    pub allow_origin: Vec<String>,
    /// Change no document, and list no tool that would
    #[arg(long)]
    pub read_only: bool,
    #[command(flatten)]
    pub providers: Providers,
}

#[derive(Args)]
pub struct Providers {
    /// Search the web only with serply, brave, tavily, searxng or keenable; can be repeated, in order
    #[arg(long = "provider", value_name = "NAME")]
    pub names: Vec<Provider>,
}

#[derive(Args)]
pub struct Web {
    /// What to search for
    #[arg(required = true)]
    pub query: Vec<String>,
    /// How many results to give
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10, value_parser = up_to(MAX_ROWS))]
    pub num: usize,
    /// Favour this country, by its two-letter code
    #[arg(long, value_name = "CODE", default_value = "US")]
    pub country: Country,
    /// Only from the last day, week, month or year
    #[arg(long, value_name = "PERIOD")]
    pub since: Option<Since>,
    #[command(flatten)]
    pub providers: Providers,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Search {
    /// Words, a question, or "a phrase in quotes"
    #[arg(required = true)]
    pub query: Vec<String>,
    /// How many hits to give
    #[arg(long, short = 'n', value_name = "N", default_value_t = 5, value_parser = up_to(bookwheel_core::MAX_HITS))]
    pub limit: usize,
    /// How many hits to skip
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub offset: usize,
    /// Only in this folder, directory or document, or files that match a pattern such as '*.pdf'
    #[arg(long)]
    pub path: Option<String>,
    /// Only in documents that have this tag; can be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Only in documents changed since then, such as 2027-01-31 or 3d
    #[arg(long, value_name = "TIME", value_parser = bookwheel_core::parse_moment)]
    pub changed_after: Option<Timestamp>,
    /// Give every line that holds the text
    #[arg(long)]
    pub exact: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct History {
    /// A document, which may have been deleted
    pub id: Option<String>,
    /// How many revisions to show, the newest first
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20, value_parser = up_to(i32::MAX as usize))]
    pub limit: usize,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).args(["id", "since", "change"])))]
pub struct Restore {
    /// The document whose last change to undo; run it again for the one before
    pub id: Option<String>,
    /// Give the document this revision's content instead
    #[arg(long, value_name = "N", requires = "id", conflicts_with_all = ["since", "change"])]
    pub revision: Option<i64>,
    /// Undo this change, in every document that it touched
    #[arg(long, value_name = "N")]
    pub change: Option<i64>,
    /// Undo every change since then, such as 2h or 2027-01-31T09:30
    #[arg(long, value_name = "TIME", value_parser = bookwheel_core::parse_moment)]
    pub since: Option<Timestamp>,
    /// Undo only this client's changes, by its name in `bookwheel history`
    #[arg(long, value_name = "NAME", requires = "since", conflicts_with_all = ["id", "change"])]
    pub client: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true).args(["id", "before"])))]
pub struct Purge {
    /// Erase this document's history
    pub id: Option<String>,
    /// Erase only what is older than this, such as 2026-01-01 or 90d
    #[arg(long, value_name = "TIME", value_parser = bookwheel_core::parse_moment)]
    pub before: Option<Timestamp>,
}

fn up_to(most: usize) -> clap::builder::RangedU64ValueParser<usize> {
    (1..=most as u64).into()
}

/// A port alone is on loopback.
fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let port = text.trim_start_matches(':').parse::<u16>();
    let full = port.map_or_else(
        |_| text.replace("localhost:", "127.0.0.1:"),
        |port| format!("127.0.0.1:{port}"),
    );
    full.parse().map_err(|_| "give an IP address and a port, such as 127.0.0.1:8000".into())
}
