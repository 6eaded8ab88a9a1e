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
    let choose = |listed: &[Provider]| -> Outcome<_> {
        let known = |name: &str| variable(name).or_else(|| old.keys.get(name).cloned());
        Ok(config::web_settings_from(listed, known)?.choices())
    };
    let mut choices = choose(given)?;
    if is_keyless(&choices) {
        choices = choose(&pinned(old))?;
    }
    // A list in config.toml pins them already, and must go on being followed.
    let follows_list = given.is_empty() && config::web_settings(&[])?.providers.is_some();
    if !follows_list && !is_keyless(&choices) {
        let flags = choices.iter().flat_map(|choice| ["--provider", choice.provider.name()]);
        entry.args.extend(flags.map(String::from));
    }
    Ok(choices)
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
