//! Whether a call may run: the user is asked before a change, and before a fetch that could leak.

use std::collections::HashSet;

use serde_json::json;

use super::form::Forms;
use super::urls::{KnownUrls, fetched_by};
use super::{Call, is_read_only, preview};
use crate::Args;
use crate::error::Result;
use crate::terminal::{self, one_line};

pub struct Consent {
    pub urls: KnownUrls,
    forms: Forms,
    allows_writes: bool,
    allows_fetches: bool,
    /// The tools whose changes the user has allowed for the whole chat.
    trusted: HashSet<String>,
}

impl Consent {
    pub fn new(args: &Args, can_ask: bool) -> Self {
        Self {
            urls: KnownUrls::default(),
            forms: Forms::new(can_ask),
            allows_writes: args.allow_writes,
            allows_fetches: args.allow_fetches,
            trusted: HashSet::new(),
        }
    }

    pub fn forms(&self) -> Forms {
        self.forms.clone()
    }

    /// Shows the call, and gives the reason if it must not run. One question covers all that it does.
    pub(super) async fn refusal(&mut self, call: &Call<'_>) -> Result<Option<String>> {
        let name = &call.tool.name;
        self.urls.note_arguments(call);
        let urls = fetched_by(call);
        let unknown: Vec<&String> =
            urls.iter().filter(|url| !self.allows_fetches && !self.urls.knows(url)).collect();
        let writes =
            !is_read_only(&call.tool.item) && !self.allows_writes && !self.trusted.contains(name);
        if self.forms.can_ask && writes {
            terminal::print_change(name, &preview::lines(call).await)?;
        } else {
            let arguments = json!(call.arguments).to_string();
            terminal::note(&format!("» {name} {}", one_line(&arguments, 160)));
        }
        if writes || !unknown.is_empty() {
            if !self.forms.can_ask {
                return Ok(Some(match unknown.first() {
                    None => "refused: changes need the user's flag --allow-writes.".into(),
                    Some(_) => "refused: the URL came from neither the user nor a search result, \
                                so it needs the user's flag --allow-fetches."
                        .into(),
                }));
            }
            if !self.ask(name, &unknown)? {
                return Ok(Some("the user declined. Do not try it another way.".into()));
            }
            unknown.iter().for_each(|url| self.urls.insert(url));
        }
        self.forms.allow_fetches(&urls);
        Ok(None)
    }

    fn ask(&mut self, tool: &str, unknown: &[&String]) -> Result<bool> {
        for url in unknown {
            terminal::warn(&format!(
                "This URL came from neither you nor a search result, and could carry private \
                 text away:\n  {}",
                one_line(url, usize::MAX)
            ));
        }
        if !unknown.is_empty() {
            return terminal::confirm("Allow it?");
        }
        let answer = terminal::ask(&format!("Allow it? [y]es, [N]o, [a]lways for {tool}:"))?;
        if ["a", "always"].contains(&answer.to_lowercase().as_str()) {
            return Ok(self.trusted.insert(tool.into()));
        }
        Ok(terminal::is_yes(&answer))
    }
}
