//! `[web]` and `[saved_searches]`, with the keys from the environment.

use std::collections::BTreeMap;
use std::time::Duration;

use bookwheel_web::{Provider, SavedSearch, Settings, Url};
use serde::Deserialize;
use toml::{Table, Value};

use super::{Loaded, check_keys, converter, load, stored_searches, variable};
use crate::failure::{Failure, Outcome};

const GITHUB: &str = "github";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WebConfig {
    enabled: bool,
    providers: Option<Vec<String>>,
    allow_hosts: Vec<String>,
    base_urls: BTreeMap<String, String>,
    timeout_seconds: Option<u64>,
    poll_seconds: Option<u64>,
}

pub(super) fn check_web_keys(config: &Table) -> Result<(), String> {
    if let Some(Value::Table(web)) = config.get("web") {
        let known =
            ["enabled", "providers", "allow_hosts", "base_urls", "timeout_seconds", "poll_seconds"];
        check_keys(web, "web.", &known)?;
        if let Some(Value::Table(urls)) = web.get("base_urls") {
            let known = [&Provider::ALL.map(Provider::name)[..], &[GITHUB]].concat();
            check_keys(urls, "web.base_urls.", &known)?;
        }
    }
    for (name, search) in
        config.get("saved_searches").and_then(Value::as_table).into_iter().flatten()
    {
        if let Value::Table(search) = search {
            check_keys(search, &format!("saved_searches.{name}."), &["query", "since"])?;
        }
    }
    Ok(())
}

/// Whether the config turns the web on, as `--web` does.
pub fn is_web_enabled() -> Outcome<bool> {
    Ok(load()?.config.web.enabled)
}

/// Any `provider_flags` stand in for the config's list.
pub fn web_settings(provider_flags: &[Provider]) -> Outcome<Settings> {
    web_settings_from(provider_flags, variable)
}

/// The same, for a process that has other variables.
pub fn web_settings_from(
    provider_flags: &[Provider],
    variable: impl Fn(&str) -> Option<String>,
) -> Outcome<Settings> {
    let Loaded { directories, config } = load()?;
    let in_file = |cause| directories.in_config(cause);
    let WebConfig { providers, allow_hosts, base_urls, timeout_seconds, poll_seconds, .. } =
        &config.web;
    let listed =
        providers.as_ref().map(|names| names.iter().map(|name| name.parse()).collect()).transpose();
    let listed = listed.map_err(|cause| in_file(format!("`web.providers`: {cause}")))?;
    let base_url = |name: &str| {
        let url = base_urls.get(name).map(|url| url_in(&format!("web.base_urls.{name}"), url));
        url.transpose().map_err(in_file)
    };
    let (mut keys, mut urls) = (BTreeMap::new(), BTreeMap::new());
    for provider in Provider::ALL {
        urls.extend(base_url(provider.name())?.map(|url| (provider, url)));
        let Some(value) = variable(provider.variable()) else { continue };
        if provider == Provider::Searxng {
            urls.insert(provider, url_in(provider.variable(), &value).map_err(Failure::new)?);
        } else {
            keys.insert(provider, value);
        }
    }
    let saved_searches = config.saved_searches.clone().into_iter().map(saved_search);
    Ok(Settings {
        providers: if provider_flags.is_empty() { listed } else { Some(provider_flags.to_vec()) },
        keys,
        base_urls: urls,
        github_url: base_url(GITHUB)?,
        github_token: variable("GITHUB_TOKEN"),
        allow_hosts: allow_hosts.clone(),
        saved_searches: saved_searches.collect::<Result<_, _>>().map_err(in_file)?,
        timeout: time("timeout_seconds", *timeout_seconds, Settings::TIMEOUT).map_err(in_file)?,
        poll_interval: time("poll_seconds", *poll_seconds, Settings::POLL_INTERVAL)
            .map_err(in_file)?,
        stored_searches: stored_searches::in_file(&directories.data),
        converter: converter()?,
    })
}

fn url_in(setting: &str, text: &str) -> Result<Url, String> {
    // The text is not repeated, as it may hold a password.
    bookwheel_web::parse_url(text)
        .map_err(|_| format!("`{setting}` must be a URL that starts with http:// or https://."))
}

fn time(key: &str, seconds: Option<u64>, default: Duration) -> Result<Duration, String> {
    const MOST: u64 = 7 * 24 * 3600;
    match seconds {
        None => Ok(default),
        Some(seconds @ 1..=MOST) => Ok(Duration::from_secs(seconds)),
        Some(_) => Err(format!("`web.{key}` must be from 1 to {MOST}.")),
    }
}

fn saved_search((name, value): (String, Value)) -> Result<(String, SavedSearch), String> {
    let search = match value {
        Value::String(query) => Ok(SavedSearch { query, since: None }),
        other => other.try_into(),
    };
    match search {
        Ok(search) => Ok((name, search)),
        Err(_) => Err(format!(
            "`saved_searches.{name}` must be a query in quotes, or a table with `query` and a \
             `since` of day, week, month or year."
        )),
    }
}
