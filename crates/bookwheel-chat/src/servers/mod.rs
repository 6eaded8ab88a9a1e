//! The MCP servers of a chat.

mod launch;
mod listener;
mod listing;
mod refusal;
mod server;
mod target;

use std::process::Command;
use std::sync::Arc;

use futures::future::{join_all, try_join_all};
use rmcp::model::Prompt;
use tokio::sync::mpsc::UnboundedSender;

pub use self::listener::{Question, Watch};
pub use self::listing::Listed;
pub use self::server::Server;
pub use self::target::Target;
use crate::error::Result;

#[derive(Clone)]
pub struct Servers(Arc<[Arc<Server>]>);

/// A server's tool or prompt, under a name that no other has.
pub struct Named<T> {
    pub name: String,
    pub server: Arc<Server>,
    pub item: T,
}

impl Servers {
    /// Connects to all side by side. Bookwheel's own comes first, and so keeps its tools' names.
    pub async fn connect(
        own: Command,
        others: &[Target],
        questions: &UnboundedSender<Question>,
    ) -> Result<Self> {
        let others = others.iter().map(|target| target.link(others));
        let links = [Ok(target::Link::Process(own))].into_iter().chain(others);
        let links = links.collect::<Result<Vec<_>>>()?;
        let servers = links.into_iter().map(|link| Server::connect(link, questions.clone()));
        Ok(Self(try_join_all(servers).await?.into()))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.0.iter()
    }

    /// Takes in the changes that servers have announced to their tools, prompts and templates.
    pub async fn refresh(&self) {
        join_all(self.iter().map(|server| server.refresh())).await;
    }

    pub async fn close(&self) {
        join_all(self.iter().map(|server| server.close())).await;
    }

    pub fn tools(&self) -> Vec<Named<rmcp::model::Tool>> {
        self.named(&[], |server| server.offer().tools.clone(), |tool| &tool.name)
    }

    pub fn prompts(&self, taken: &[&str]) -> Vec<Named<Prompt>> {
        self.named(taken, |server| server.offer().prompts.clone(), |prompt| &prompt.name)
    }

    fn named<T>(
        &self,
        taken: &[&str],
        items_of: impl Fn(&Server) -> Vec<T>,
        name_of: impl Fn(&T) -> &str,
    ) -> Vec<Named<T>> {
        let mut all: Vec<Named<T>> = Vec::new();
        for server in self.iter() {
            for item in items_of(server) {
                let own = name_of(&item);
                let mut name = plain_name(own);
                for attempt in 1.. {
                    if !taken.contains(&name.as_str()) && all.iter().all(|it| it.name != name) {
                        break;
                    }
                    let number = if attempt > 1 { format!("s{attempt}_") } else { String::new() };
                    name = plain_name(&format!("{number}{}_{own}", server.name));
                }
                all.push(Named { name, server: server.clone(), item });
            }
        }
        all
    }
}

/// Providers refuse a whole request over one tool name with another character, or a longer one.
fn plain_name(name: &str) -> String {
    let plain = |it: char| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' };
    name.chars().map(plain).take(64).collect()
}
