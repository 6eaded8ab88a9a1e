//! Reading a database's URL, with `sslmode` and `sslrootcert` meaning what they do in libpq.

use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use crate::Result;
use crate::address::decode;
use crate::error::refuse;

/// No error repeats the URL, which may hold a password.
pub(super) fn parse(url: &str) -> Result<(Config, MakeRustlsConnect)> {
    let (base, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
    let (mut mode, mut roots, mut others) = (None, None, Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some(("sslmode", value)) => mode = Some(value),
            Some(("sslrootcert", value)) => roots = Some(decode(value)),
            _ => others.push(pair),
        }
    }
    let is_url = base.starts_with("postgres://") || base.starts_with("postgresql://");
    let Some(mut config) =
        format!("{base}?{}", others.join("&")).parse::<Config>().ok().filter(|_| is_url)
    else {
        refuse!(
            "the database's URL is not valid. Write it as \
             postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, with any `@`, `/` \
             or `?` in the password percent-encoded."
        );
    };
    let mode =
        mode.unwrap_or(if roots.as_deref() == Some("system") { "verify-full" } else { "prefer" });
    config.ssl_mode(match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => refuse!("`sslmode` must be disable, prefer, require, verify-ca or verify-full."),
    });
    if config.get_application_name().is_none() {
        config.application_name("bookwheel");
    }
    // A database that fails over may never close the old socket.
    config.keepalives_idle(Duration::from_secs(10)).tcp_user_timeout(Duration::from_secs(15));

    match tls::connector(mode, roots.as_deref()) {
        Ok(connector) => Ok((config, connector)),
        Err(cause) => refuse!("cannot set up TLS to the database: {cause}."),
    }
}
