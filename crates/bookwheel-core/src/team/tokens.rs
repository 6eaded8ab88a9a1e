//! The tokens that callers of a team's server present. Only their hashes are kept.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;
use tokio_postgres::Row;

use super::{Access, Team};
use crate::error::{listed, refuse};
use crate::history::hash;
use crate::{Error, Result};

/// Lets secret scanners and the server tell these from other tokens.
pub const TOKEN_PREFIX: &str = "bw_";
const MAX_NAME_BYTES: usize = 100;
const COLUMNS: &str = "name, reads, writes, created";

#[derive(Debug, Serialize)]
pub struct Token {
    #[serde(flatten)]
    pub access: Access,
    pub created: Timestamp,
}

/// A secret's hash, by which the server remembers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenId([u8; 32]);

impl TokenId {
    /// A fast hash will do, since a secret is 256 random bits.
    pub fn of(secret: &str) -> Self {
        Self(hash(secret.as_bytes()))
    }
}

/// 256 random bits, in hexadecimal.
pub fn new_secret() -> Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|cause| Error::Invalid(cause.to_string()))?;
    Ok(blake3::Hash::from(random).to_string())
}

impl Team {
    /// Gives the secret, which cannot be had again. The token is named after its user.
    pub fn create_token(&self, access: &Access) -> Result<String> {
        let name = access.user.as_deref().unwrap_or("");
        let is_plain = |it: char| it.is_alphanumeric() || "-_.@".contains(it);
        if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.chars().all(is_plain) {
            refuse!("a token's name is up to {MAX_NAME_BYTES} letters, digits and `-_.@`.");
        }
        let secret = format!("{TOKEN_PREFIX}{}", new_secret()?);
        let (reads, writes) = (Vec::from_iter(&access.read), Vec::from_iter(&access.write));
        let (id, created) = (TokenId::of(&secret), Timestamp::now().as_second());
        let sql = "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        match self
            .database
            .write(|db| db.execute(sql, &[&name, &&id.0[..], &reads, &writes, &created]))?
        {
            0 => refuse!("there already is a token `{name}`. Revoke it, or choose another name."),
            _ => Ok(secret),
        }
    }

    /// By name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        let rows =
            self.database.query(&format!("SELECT {COLUMNS} FROM tokens ORDER BY name"), &[])?;
        Ok(rows.iter().map(token).collect())
    }

    pub fn revoke_token(&self, name: &str) -> Result<()> {
        if self.database.write(|db| db.execute("DELETE FROM tokens WHERE name = $1", &[&name]))?
            == 0
        {
            let names: Vec<_> =
                self.tokens()?.into_iter().filter_map(|it| it.access.user).collect();
            let names = if names.is_empty() { "none".into() } else { listed(&names) };
            refuse!("there is no token `{name}`. The tokens are: {names}.");
        }
        Ok(())
    }

    /// Of all the tokens that have not been revoked.
    pub fn token_ids(&self) -> Result<HashSet<TokenId>> {
        let rows = self.database.query("SELECT hash FROM tokens", &[])?;
        Ok(rows
            .iter()
            .filter_map(|row| row.get::<_, &[u8]>(0).try_into().ok().map(TokenId))
            .collect())
    }

    /// `None` if there is no such token, or it has been revoked.
    pub fn access_of(&self, id: TokenId) -> Result<Option<Access>> {
        let sql = format!("SELECT {COLUMNS} FROM tokens WHERE hash = $1");
        Ok(self.database.query(&sql, &[&&id.0[..]])?.first().map(|row| token(row).access))
    }
}

fn token(row: &Row) -> Token {
    let folders = |column: usize| row.get::<_, Vec<String>>(column).into_iter().collect();
    Token {
        access: Access { user: row.get(0), read: folders(1), write: folders(2) },
        created: Timestamp::from_second(row.get(3)).unwrap_or_default(),
    }
}
