//! The web in a host's entry: who is to see its queries.

use bookwheel_hosts::Entry;
use bookwheel_web::{Choice, Provider, Reason};

use crate::config::{self, variable};
use crate::failure::Outcome;

/// The providers that an entry's flags name.
pub fn pinned(entry: &Entry) -> Vec<Provider> {
    entry.values_of("--provider").filter_map(|name| name.parse().ok()).collect()
}

/// Pins the providers in `entry`, which is to replace `old`, and gives them.
pub fn pin(entry: &mut Entry, old: &Entry, given: &[Provider]) -> Outcome<Vec<Choice>> {
    // What an earlier install copied or pinned counts, though this shell lack the key.
    let known = |name: &str| variable(name).or_else(|| old.keys.get(name).cloned());
    let listed = if given.is_empty() { pinned(old) } else { given.to_vec() };
    let choices = config::web_settings_from(&listed, known)?.choices();
    // A list in config.toml pins them already, and must go on being followed.
    let follows_list = listed.is_empty() && config::web_settings(&[])?.providers.is_some();
    if !follows_list && !is_keyless(&choices) {
        let flags = choices.iter().flat_map(|choice| ["--provider", choice.provider.name()]);
        entry.args.extend(flags.map(String::from));
    }
    Ok(choices)
}

/// What is lost if the server gets no keys but those that the entry holds.
pub fn shortfall(choices: &[Choice], entry: &Entry, old: &Entry) -> Outcome<Option<String>> {
    if choices.is_empty() || is_keyless(choices) {
        return Ok(None);
    }
    let providers: Vec<_> = choices.iter().map(|choice| choice.provider).collect();
    let held = |name: &str| entry.keys.get(name).or(old.keys.get(name)).cloned();
    let mut lost = config::web_settings_from(&providers, held)?.choices();
    lost.retain(|choice| !choice.is_usable());
    let names = lost.iter().map(|it| it.provider.to_string()).collect::<Vec<_>>().join(", ");
    Ok(match lost.len() {
        0 => None,
        all if all == providers.len() => {
            Some("As it is, this entry cannot search the web: it has no provider's key.".into())
        }
        _ => Some(format!("As it is, this entry cannot search with {names}: it lacks the key.")),
    })
}

/// Whether no provider is listed or set up.
pub fn is_keyless(choices: &[Choice]) -> bool {
    choices.iter().any(|choice| choice.reason == Reason::Keyless)
}

pub fn notes(choices: &[Choice]) -> Vec<String> {
    let names = choices.iter().map(|it| it.provider.to_string()).collect::<Vec<_>>().join(", ");
    let who = match is_keyless(choices) {
        true => format!("No provider's key is set, so web queries go to {names} without one."),
        false if choices.is_empty() => "config.toml lists no provider for the web.".into(),
        false => format!("Web queries go only to {names}."),
    };
    let unusable = choices.iter().filter(|choice| !choice.is_usable());
    [who]
        .into_iter()
        .chain(unusable.map(|it| format!("{it}. Set it, and install again.")))
        .collect()
}
