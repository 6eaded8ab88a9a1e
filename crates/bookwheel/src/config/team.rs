//! `[team]`: how a team's server limits its callers, and whose sign-ins it accepts.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use bookwheel_core::Access;
use bookwheel_web::Url;
use serde::Deserialize;
use toml::{Table, Value};

use super::{Loaded, check_keys, load};
use crate::failure::Outcome;

const REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(6000).unwrap();

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct TeamConfig {
    url: Option<String>,
    requests_per_minute: Option<NonZeroU32>,
    oidc: Option<OidcConfig>,
    groups: BTreeMap<String, Grants>,
}

#[derive(Clone, Deserialize)]
struct OidcConfig {
    issuer: String,
    audience: Option<String>,
    groups_claim: Option<String>,
    user_claim: Option<String>,
    #[serde(default)]
    scopes: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Grants {
    read: Vec<String>,
    write: Vec<String>,
}

pub struct TeamSettings {
    /// The endpoint as clients reach it, through any load balancer.
    pub url: Option<Url>,
    pub requests_per_minute: NonZeroU32,
    pub oidc: Option<OidcSettings>,
}

pub struct OidcSettings {
    pub url: Url,
    pub issuer: String,
    pub audience: String,
    pub groups_claim: String,
    pub user_claim: String,
    pub scopes: Vec<String>,
    pub groups: BTreeMap<String, Access>,
}

pub(super) fn check_team_keys(config: &Table) -> Result<(), String> {
    let Some(Value::Table(team)) = config.get("team") else { return Ok(()) };
    check_keys(team, "team.", &["url", "requests_per_minute", "oidc", "groups"])?;
    if let Some(Value::Table(oidc)) = team.get("oidc") {
        check_keys(
            oidc,
            "team.oidc.",
            &["issuer", "audience", "groups_claim", "user_claim", "scopes"],
        )?;
    }
    for (name, grants) in team.get("groups").and_then(Value::as_table).into_iter().flatten() {
        if let Value::Table(grants) = grants {
            check_keys(grants, &format!("team.groups.{name}."), &["read", "write"])?;
        }
    }
    Ok(())
}

pub fn team_settings() -> Outcome<TeamSettings> {
    let Loaded { directories, config } = load()?;
    settings(config.team.clone()).map_err(|cause| directories.in_config(cause))
}

fn settings(
    TeamConfig { url, requests_per_minute, oidc, groups }: TeamConfig,
) -> Result<TeamSettings, String> {
    const EXAMPLE: &str = "`team.url` must be the endpoint as clients reach it, such as https://docs.example.com/mcp.";
    let url = url.map(|url| bookwheel_web::parse_url(&url).map_err(|_| EXAMPLE)).transpose()?;
    let groups = groups.into_iter().map(|(name, Grants { read, write })| {
        let access = Access::new(&name, &read, &write)
            .map_err(|it| format!("`team.groups.{name}`: {it}"))?;
        Ok((name, access))
    });
    let groups = groups.collect::<Result<_, String>>()?;
    let oidc = match (oidc, url.clone()) {
        (None, _) => None,
        (Some(_), None) => return Err(format!("with [team.oidc], {EXAMPLE}")),
        (Some(oidc), _) if !is_secure(&oidc.issuer) => {
            return Err("`team.oidc.issuer` must be a URL that starts with https://.".into());
        }
        (Some(OidcConfig { issuer, audience, groups_claim, user_claim, scopes }), Some(url)) => {
            Some(OidcSettings {
                audience: audience.unwrap_or_else(|| url.to_string()),
                groups_claim: groups_claim.unwrap_or_else(|| "groups".into()),
                user_claim: user_claim.unwrap_or_else(|| "email".into()),
                url,
                issuer,
                scopes,
                groups,
            })
        }
    };
    Ok(TeamSettings {
        url,
        requests_per_minute: requests_per_minute.unwrap_or(REQUESTS_PER_MINUTE),
        oidc,
    })
}

/// Whether nobody on the network can change what comes from it.
pub fn is_secure(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| {
        url.scheme() == "https"
            || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    })
}
