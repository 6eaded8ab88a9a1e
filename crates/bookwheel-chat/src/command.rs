//! Lines that start with `/`: the chat's own commands, and the servers' prompts.

use rmcp::model::{Prompt, PromptArgument};

use crate::error::{Error, Result};
use crate::servers::{Named, Servers};

/// Each with its usage, and what it does.
const OWN: [(&str, &str, &str); 6] = [
    ("pin", "[NAME]", "Keep a resource in context on every turn, or list the pins"),
    ("unpin", "[NAME]", "Let go of one pin, or of all"),
    ("clear", "", "Forget the conversation; pins stay"),
    ("tools", "", "List the model's tools"),
    ("help", "", "List the commands and keys"),
    ("quit", "", "Leave"),
];

pub struct Description {
    pub name: String,
    pub usage: String,
    pub purpose: String,
}

pub fn prompts(servers: &Servers) -> Vec<Named<Prompt>> {
    servers.prompts(&[&OWN.map(|(name, ..)| name)[..], &["exit"]].concat())
}

/// The servers' prompts, then the chat's own commands.
pub fn all(servers: &Servers) -> Vec<Description> {
    let prompts = prompts(servers).into_iter().map(|prompt| Description {
        usage: usage(&prompt.item),
        purpose: prompt.item.description.unwrap_or_default(),
        name: prompt.name,
    });
    let own = OWN.map(|(name, usage, purpose)| Description {
        name: name.into(),
        usage: usage.into(),
        purpose: purpose.into(),
    });
    prompts.chain(own).collect()
}

/// A command's name and what follows it. A line that starts with a path is no command.
pub fn split(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix('/')?;
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (!name.contains(['/', '.'])).then_some((name, rest.trim_start()))
}

pub fn unknown(servers: &Servers, name: &str) -> Error {
    let distance = |it: &Description| strsim::damerau_levenshtein(&it.name, name);
    let nearest = all(servers).into_iter().filter(|it| distance(it) <= 3).min_by_key(distance);
    let guess = nearest.map(|it| format!(" Did you mean /{}?", it.name)).unwrap_or_default();
    Error::Usage(format!("there is no command /{name}.{guess} /help lists them."))
}

fn parameters(prompt: &Prompt) -> &[PromptArgument] {
    prompt.arguments.as_deref().unwrap_or_default()
}

fn usage(prompt: &Prompt) -> String {
    let word = |it: &PromptArgument| match it.required {
        Some(true) => it.name.to_uppercase(),
        _ => format!("[{}]", it.name.to_uppercase()),
    };
    parameters(prompt).iter().map(word).collect::<Vec<_>>().join(" ")
}

/// One of a prompt's arguments, as far as it has been typed.
pub struct Given<'a> {
    pub parameter: &'a PromptArgument,
    pub value: &'a str,
    /// How many bytes of the text are left where it starts, with its quote if it has one.
    pub from_end: usize,
    pub is_last: bool,
}

/// Each argument is a word or a phrase in quotes, and the last takes the rest of the line. After a
/// final space, the next argument is given as empty.
pub fn arguments<'a>(prompt: &'a Prompt, mut text: &'a str) -> Vec<Given<'a>> {
    let mut all = Vec::new();
    for (index, parameter) in parameters(prompt).iter().enumerate() {
        let is_last = index + 1 == parameters(prompt).len();
        let in_quotes = text.strip_prefix('"').map(|it| it.split_once('"').unwrap_or((it, "")));
        let (value, rest) = match in_quotes {
            Some((value, rest)) if !is_last || rest.is_empty() => (value, rest),
            _ if is_last => (text, ""),
            _ => text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())),
        };
        all.push(Given { parameter, value, from_end: text.len(), is_last });
        if rest.is_empty() {
            break;
        }
        text = rest.trim_start();
    }
    all
}

/// The arguments for `prompts/get`, or an error that shows how to give them.
pub fn complete_arguments(prompt: &Named<Prompt>, text: &str) -> Result<rmcp::model::JsonObject> {
    let given = arguments(&prompt.item, text).into_iter().filter(|it| !it.value.is_empty());
    let given: rmcp::model::JsonObject =
        given.map(|it| (it.parameter.name.clone(), it.value.into())).collect();
    let is_missing =
        |it: &&PromptArgument| it.required == Some(true) && !given.contains_key(&it.name);
    let fault = match parameters(&prompt.item).iter().find(is_missing) {
        Some(missing) => {
            let about = missing.description.as_deref().unwrap_or_default();
            format!("`{}` is missing. {about}", missing.name)
        }
        None if given.is_empty() && !text.is_empty() => "it takes no arguments.".into(),
        None => return Ok(given),
    };
    Err(Error::Usage(format!("{fault}\nUsage: /{} {}", prompt.name, usage(&prompt.item))))
}
