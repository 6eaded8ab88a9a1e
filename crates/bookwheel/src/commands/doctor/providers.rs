//! Who would see web queries, here and under each host. No provider is asked.

use bookwheel_hosts::Entry;
use bookwheel_web::Web;

use super::findings::Findings;
use crate::commands::install::web::{is_keyless, pinned};
use crate::config::{self, variable};
use crate::failure::Outcome;

/// Says whether the settings let a server start.
pub fn check(findings: &mut Findings, has_web_flag: bool) -> bool {
    let choices =
        || -> Outcome<_> { Ok(Web::new(config::web_settings(&[])?)?.settings().choices()) };
    let choices = match choices() {
        Ok(choices) => choices,
        Err(failure) => {
            findings.fault("Web", failure, "correct that setting, or remove it.");
            return false;
        }
    };
    if !has_web_flag && !is_enabled() {
        findings.ok("Web", "off, unless --web is given");
        return true;
    }
    if choices.is_empty() {
        findings.fault("Web", "`providers` under [web] is empty", "name one, or remove the line.");
    }
    for choice in choices {
        let fix = format!("set {}, or choose another provider.", choice.provider.variable());
        match choice.is_usable() {
            true => findings.ok("Web", choice),
            false => findings.fault("Web", choice, fix),
        }
    }
    true
}

/// Compares the providers that the entry's server would use with this shell's.
pub fn check_entry(findings: &mut Findings, entry: &Entry, label: &str, fix: &str) {
    if entry.is_remote || (!entry.args.iter().any(|word| word == "--web") && !is_enabled()) {
        return;
    }
    // What is wrong with the settings shows when the entry is started.
    let choices = |known: &dyn Fn(&str) -> Option<String>| {
        let settings = config::web_settings_from(&pinned(entry), known);
        settings.map_or(Vec::new(), |settings| settings.choices())
    };
    let of_host = choices(&|name| entry.keys.get(name).cloned());
    if is_keyless(&of_host) && !is_keyless(&choices(&variable)) {
        let what = format!("{label} lacks this shell's keys, and may use keyless providers");
        findings.fault("Host", what, fix);
    }
    for choice in of_host.into_iter().filter(|choice| !choice.is_usable()) {
        let (provider, name) = (choice.provider, choice.provider.variable());
        if !entry.forwarded.contains(name) {
            let what = format!("{label} uses {provider}, but has no {name}");
            findings.fault("Host", what, format!("set {name}, and run: {fix}"));
        } else if variable(name).is_none() {
            let what = format!("{label} takes {name} from the host, and this shell lacks it");
            findings.note("Host", what, format!("set {name} where the host starts."));
        }
    }
}

fn is_enabled() -> bool {
    config::is_web_enabled().unwrap_or(false)
}
