//! The command's options.

use reqwest::Url;

use crate::model::{MIN_CONTEXT, base_url};
use crate::servers::Target;

const EXAMPLES: &str = "Examples:
  bookwheel chat --folder ~/notes
  bookwheel chat --base-url http://localhost:8080/v1 --web
  bookwheel chat --server ./cafe -p 'What is cheapest on @cafe://menu/today?'

Environment:
  ANTHROPIC_API_KEY, OPENAI_API_KEY   the providers' keys
  BOOKWHEEL_CHAT_API_KEY              the key for --base-url, if it needs one
  OLLAMA_HOST                         where Ollama listens";

/// The options of `bookwheel chat`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Such as claude-sonnet-5, gpt-5.4-mini or ollama::qwen3 [default: by the key that is set, else Ollama's first]
    #[arg(long, value_name = "NAME", env = "BOOKWHEEL_CHAT_MODEL")]
    pub(crate) model: Option<String>,
    /// Use this OpenAI-compatible server, such as http://localhost:8080/v1
    #[arg(long, value_name = "URL", env = "BOOKWHEEL_CHAT_BASE_URL", hide_env_values = true, value_parser = base_url)]
    pub(crate) base_url: Option<Url>,
    /// The size of the model's context [default: what the provider states, or a safe figure]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(MIN_CONTEXT as i64..))]
    pub(crate) context: Option<u32>,
    /// Another MCP server: a command, or a URL and the variable that holds its token, if any; can be repeated
    #[arg(long = "server", value_name = "COMMAND_OR_URL")]
    pub(crate) servers: Vec<Target>,
    /// Send one message, print the answer and leave
    #[arg(short = 'p', long = "print", value_name = "MESSAGE", allow_hyphen_values = true)]
    pub(crate) message: Option<String>,
    /// Run tools that change things without asking; with -p they are otherwise refused
    #[arg(long, conflicts_with = "read_only")]
    pub(crate) allow_writes: bool,
    /// Fetch any URL that the model names without asking; with -p they are otherwise refused
    #[arg(long)]
    pub(crate) allow_fetches: bool,
    /// Search and read the web too
    #[arg(long)]
    pub(crate) web: bool,
    /// Give the model no tool that changes anything
    #[arg(long)]
    pub(crate) read_only: bool,
}
