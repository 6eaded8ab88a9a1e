//! Accepting the access tokens of a team's OpenID Connect issuer, as JWTs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bookwheel_core::Access;
use bookwheel_resources::{HttpResponse, whole_response};
use http::StatusCode;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::METADATA;
use super::refusal::Refusal;
use crate::config::{OidcSettings, is_secure};
use crate::failure::{Failure, Outcome};

/// For clocks that differ, in seconds.
const LEEWAY: u64 = 10;
/// A key that the issuer withdraws works for this long.
const KEEP_KEYS: Duration = Duration::from_secs(600);
/// Tokens with made-up key ids cannot make us ask more often than this.
const PAUSE_BETWEEN_FETCHES: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Issuer {
    settings: OidcSettings,
    metadata_url: String,
    client: reqwest::Client,
    keys: Mutex<Option<(Instant, Arc<[Jwk]>)>>,
    /// Held while fetching.
    last_try: tokio::sync::Mutex<Option<Instant>>,
}

pub(super) struct Signed {
    pub subject: String,
    pub access: Access,
    pub expiry: u64,
}

impl Issuer {
    pub fn new(settings: OidcSettings) -> Outcome<Self> {
        let client = reqwest::Client::builder()
            .timeout(PATIENCE)
            .redirect(reqwest::redirect::Policy::none());
        let (origin, path) = (settings.url.origin().ascii_serialization(), settings.url.path());
        Ok(Self {
            // RFC 9728 puts the well-known part between the host and the resource's path.
            metadata_url: format!("{origin}{METADATA}{}", path.trim_end_matches('/')),
            client: client.build().map_err(Failure::new)?,
            keys: Mutex::default(),
            last_try: tokio::sync::Mutex::default(),
            settings,
        })
    }

    pub fn metadata_url(&self) -> &str {
        &self.metadata_url
    }

    pub fn metadata(&self) -> HttpResponse {
        let OidcSettings { url, issuer, scopes, .. } = &self.settings;
        let mut metadata = json!({
            "resource": url.as_str(),
            "resource_name": "Bookwheel",
            "authorization_servers": [issuer],
            "bearer_methods_supported": ["header"],
        });
        if !scopes.is_empty() {
            metadata["scopes_supported"] = json!(scopes);
        }
        whole_response(StatusCode::OK, "application/json", metadata.to_string())
    }

    pub async fn verify(&self, token: &str) -> Result<Signed, Refusal> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| Refusal::BadToken("it is unknown"))?;
        let key = self.key(header.kid.as_deref()).await?;
        let mut validation = Validation::new_for_family(key.family());
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&[&self.settings.audience]);
        validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
        (validation.leeway, validation.validate_nbf) = (LEEWAY, true);
        let decoded = jsonwebtoken::decode::<Value>(token, &key, &validation);
        let claims = decoded.map_err(|error| Refusal::BadToken(cause_of(error.kind())))?.claims;

        let subject = claims["sub"].as_str().unwrap_or("").to_owned();
        let user = claim(&claims, &self.settings.user_claim).as_str().unwrap_or(&subject);
        let mut access = Access { user: Some(user.to_owned()), ..Access::default() };
        let groups = claim(&claims, &self.settings.groups_claim);
        for group in groups.as_array().map_or(std::slice::from_ref(groups), Vec::as_slice) {
            if let Some(granted) = group.as_str().and_then(|name| self.settings.groups.get(name)) {
                access.read.extend(granted.read.clone());
                access.write.extend(granted.write.clone());
            }
        }
        if access.read.is_empty() && access.write.is_empty() {
            return Err(Refusal::NoFolders);
        }
        let expiry = (claims["exp"].as_f64().unwrap_or(0.0) as u64).saturating_add(LEEWAY);
        Ok(Signed { subject, access, expiry })
    }

    async fn key(&self, id: Option<&str>) -> Result<DecodingKey, Refusal> {
        let look_up = |oldest: Duration| {
            let (_, keys) = self.keys.lock().clone().filter(|(at, _)| at.elapsed() < oldest)?;
            let fits = |key: &&Jwk| id.is_none() || key.common.key_id.as_deref() == id;
            let key = DecodingKey::from_jwk(keys.iter().find(fits)?).ok()?;
            // A shared secret that is published would let anyone sign.
            Some(key).filter(|key| key.family() != AlgorithmFamily::Hmac)
        };
        if let Some(key) = look_up(KEEP_KEYS) {
            return Ok(key);
        }
        let mut last_try = self.last_try.lock().await;
        if last_try.is_none_or(|at| at.elapsed() > PAUSE_BETWEEN_FETCHES) {
            match self.fetch_keys().await {
                Ok(keys) => *self.keys.lock() = Some((Instant::now(), keys)),
                Err(cause) => {
                    tracing::warn!("cannot get the keys of {}: {cause}", self.settings.issuer)
                }
            }
            *last_try = Some(Instant::now());
        }
        // Keys that are a little old see the team through a short outage of its issuer.
        look_up(KEEP_KEYS * 6).ok_or_else(|| match &*self.keys.lock() {
            Some((at, _)) if at.elapsed() < KEEP_KEYS => {
                Refusal::BadToken("the issuer has no such key")
            }
            _ => Refusal::Unavailable("the issuer"),
        })
    }

    async fn fetch_keys(&self) -> Result<Arc<[Jwk]>, String> {
        let issuer = &self.settings.issuer;
        let discovery =
            format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let discovery = self.get(&discovery).await?;
        if discovery["issuer"] != **issuer {
            return Err(format!(
                "it calls itself {}; set `team.oidc.issuer` to that",
                discovery["issuer"]
            ));
        }
        let url = discovery["jwks_uri"].as_str().filter(|url| is_secure(url));
        let set = self.get(url.ok_or("its `jwks_uri` is missing, or is not https")?).await?;
        // A key of a kind that is not known does not spoil the others.
        let keys = set["keys"].as_array().into_iter().flatten();
        let keys = keys.filter_map(|key| serde_json::from_value::<Jwk>(key.clone()).ok());
        Ok(keys.filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption)).collect())
    }

    async fn get(&self, url: &str) -> Result<Value, String> {
        let body = async { self.client.get(url).send().await?.error_for_status()?.bytes().await };
        let body = body.await.map_err(|error| error.to_string())?;
        serde_json::from_slice(&body).map_err(|_| format!("{url} does not give JSON"))
    }
}

/// By its whole name, which may be a URL, or else by a path such as `realm_access.roles`.
fn claim<'a>(claims: &'a Value, name: &str) -> &'a Value {
    claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |inner, key| &inner[key]))
}

fn cause_of(kind: &ErrorKind) -> &'static str {
    match kind {
        ErrorKind::ExpiredSignature => "it has expired",
        ErrorKind::ImmatureSignature => "it is not valid yet",
        ErrorKind::InvalidAudience => "it is meant for another audience",
        ErrorKind::InvalidIssuer => "it is from another issuer",
        ErrorKind::MissingRequiredClaim(_) => "it lacks `iss`, `aud`, `exp` or `sub`",
        _ => "its signature does not hold",
    }
}
