//! A server's questions to the user, which MCP calls elicitation.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedReceiver;

use super::urls::identity;
use crate::error::Result;
use crate::servers::Question;
use crate::terminal;

#[derive(Clone)]
pub struct Forms {
    pub(super) can_ask: bool,
    /// The URLs that this line's calls may fetch.
    allowed: Arc<Mutex<Vec<String>>>,
}

impl Forms {
    pub(super) fn new(can_ask: bool) -> Self {
        Self { can_ask, allowed: Arc::default() }
    }

    pub(super) fn allow_fetches(&self, urls: &[String]) {
        self.allowed.lock().extend(urls.iter().filter_map(|url| identity(url)));
    }

    /// Answers questions as they come. It ends only on Ctrl-C, or if the terminal fails.
    pub async fn answer_all(&self, questions: &mut UnboundedReceiver<Question>) -> Result {
        self.allowed.lock().clear();
        // Those left over belong to calls that were stopped.
        while questions.try_recv().is_ok() {}
        while let Some(question) = questions.recv().await {
            let fields = self.answer(&question)?;
            // The server may have withdrawn it.
            let _ = question.answer.send(fields.map(Value::Object));
        }
        std::future::pending().await
    }

    fn answer(&self, question: &Question) -> Result<Option<Map<String, Value>>> {
        let Question { server, message, schema, .. } = question;
        let fields = schema["properties"].as_object().cloned().unwrap_or_default();
        let is_yes_or_no = fields.len() <= 1 && fields.values().all(|it| it["type"] == "boolean");
        let yes = || fields.keys().map(|name| (name.clone(), true.into())).collect();
        // Bookwheel guards fetches too, and the user need not hear the same question from both.
        if is_yes_or_no && server == "bookwheel" && self.is_about_allowed_fetch(message) {
            return Ok(Some(yes()));
        }
        terminal::warn(&format!("{server} asks: {message}"));
        if !self.can_ask {
            terminal::warn("Declined, as there is no terminal to ask in.");
            return Ok(None);
        }
        if is_yes_or_no {
            return Ok(terminal::confirm("Agree?")?.then(yes));
        }
        if !terminal::confirm("Answer it?")? {
            return Ok(None);
        }
        let mut values = Map::new();
        for (name, field) in &fields {
            let required = schema["required"].as_array();
            let is_required = required.is_some_and(|all| all.iter().any(|it| it == name));
            values.extend(ask_field(name, field, is_required)?.map(|value| (name.clone(), value)));
        }
        Ok(Some(values))
    }

    fn is_about_allowed_fetch(&self, message: &str) -> bool {
        let allowed = self.allowed.lock();
        let mut urls = crate::links::urls_in(message).filter_map(|url| identity(&url));
        urls.any(|url| allowed.contains(&url))
    }
}

/// Asks until the answer is of the field's type. An empty one gives the default, if there is one.
fn ask_field(name: &str, field: &Value, is_required: bool) -> Result<Option<Value>> {
    let kind = field["type"].as_str().unwrap_or("string");
    let options = options(if kind == "array" { &field["items"] } else { field });
    let label = ["title", "description"].iter().find_map(|it| field[it].as_str()).unwrap_or(name);
    let hint = match kind {
        "boolean" => "y or n".into(),
        "array" => format!("any of {}", options.join(", ")),
        _ if options.is_empty() => kind.into(),
        _ => options.join(", "),
    };
    let default = field.get("default");
    loop {
        let answer = terminal::ask(&format!("{label} ({hint}):"))?;
        if answer.is_empty() && (default.is_some() || !is_required) {
            return Ok(default.cloned());
        }
        let option = |it: &str| (options.is_empty() || options.contains(&it)).then(|| it.into());
        let value: Option<Value> = match kind {
            _ if answer.is_empty() => None,
            "boolean" => match &*answer.to_lowercase() {
                "y" | "yes" | "true" => Some(true.into()),
                "n" | "no" | "false" => Some(false.into()),
                _ => None,
            },
            "integer" => answer.parse::<i64>().ok().map(Value::from),
            "number" => answer.parse().ok().map(Value::Number),
            "array" => answer.split(',').map(str::trim).map(option).collect(),
            _ => option(&answer),
        };
        if value.is_some() {
            return Ok(value);
        }
    }
}

fn options(field: &Value) -> Vec<&str> {
    let listed = |name: &str| field[name].as_array().into_iter().flatten();
    let titled = listed("oneOf").chain(listed("anyOf")).map(|option| &option["const"]);
    listed("enum").chain(titled).filter_map(Value::as_str).collect()
}
