//! Which addresses pages may be read from. Nothing here touches the network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};

use crate::error::refuse;
use crate::text::clipped;
use crate::{Error, Result};

const MAX_URL_BYTES: usize = 8 * 1024;

/// What IANA's registries of special addresses mark as not globally reachable, with multicast, and
/// the address of Azure's platform, which looks public.
const NOT_PUBLIC: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 \
    169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 \
    198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 2001::/23 2001:db8::/32 3fff::/20";
/// Top-level domains that only private networks use.
const PRIVATE_DOMAINS: [&str; 8] =
    ["localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa"];

/// An http or https URL as it would be requested: without a fragment, and with any spelling of an
/// IP address turned into the usual one.
pub fn parse_url(text: &str) -> Result<Url> {
    if text.len() > MAX_URL_BYTES {
        refuse!("the URL has {} bytes. Give one of at most {MAX_URL_BYTES}.", text.len());
    }
    match Url::parse(text.trim()) {
        // `10.0.0.1..` would pass as a name, and a proxy might take it for the address.
        Ok(url) if url.domain().is_some_and(|name| name.ends_with("..")) => {
            refuse!("that is not a URL (its host ends in several dots). Leave them out.")
        }
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            url.set_fragment(None);
            Ok(url)
        }
        Ok(url) => refuse!(
            "only http and https are fetched, not `{}:`. Give a URL that starts with https://.",
            clipped(url.scheme(), 40)
        ),
        Err(cause) => {
            refuse!("that is not a URL ({cause}). Give a whole one that starts with https://.")
        }
    }
}

pub(crate) fn is_public(address: IpAddr) -> bool {
    static NETS: LazyLock<Vec<IpNet>> =
        LazyLock::new(|| NOT_PUBLIC.split(' ').filter_map(|net| net.parse().ok()).collect());
    let address = match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(wide) => match embedded(wide) {
            Some(narrow) => narrow.into(),
            None if wide.segments()[0] >> 13 == 1 => address,
            // Only 2000::/3 is global unicast.
            None => return false,
        },
    };
    !NETS.iter().any(|net| net.contains(&address))
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address stands for.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some((u32::from(high) << 16 | u32::from(low)).into()),
        _ => None,
    }
}

/// Whether the host is private on its face. A name may still lead to a private address.
pub(crate) fn looks_private(url: &Url) -> bool {
    match host_of(url) {
        Some(Host::Ipv4(address)) => !is_public(address.into()),
        Some(Host::Ipv6(address)) => !is_public(address.into()),
        Some(Host::Domain(name)) => {
            name.rsplit_once('.').is_none_or(|(_, last)| PRIVATE_DOMAINS.contains(&last))
        }
        None => true,
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match host_of(url) {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name.rsplit('.').next() == Some("localhost"),
        None => false,
    }
}

/// Without the dot that may end a name.
fn host_of(url: &Url) -> Option<Host<&str>> {
    url.host().map(|host| match host {
        Host::Domain(name) => Host::Domain(name.trim_end_matches('.')),
        address => address,
    })
}

pub(crate) fn private(url: &Url) -> Error {
    Error::Private { host: url.host_str().unwrap_or_default().to_owned() }
}

/// The hosts that the user allows, each on any port or on one.
pub(crate) struct AllowList(Vec<(Host, Option<u16>)>);

impl AllowList {
    pub fn new(entries: &[String]) -> Result<Self> {
        let hosts = entries.iter().map(|entry| match parse_entry(entry.trim()) {
            Some(host) => Ok(host),
            None => refuse!(
                "`{entry}` in `allow_hosts` is no host. Write a name or an IP address, with a port \
                 if you like, as in \"wiki.lan\" or \"10.0.0.5:8080\"."
            ),
        });
        hosts.collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, url: &Url) -> bool {
        self.0.iter().any(|(host, port)| {
            host_of(url).is_some_and(|it| *host == it)
                && (port.is_none() || *port == url.port_or_known_default())
        })
    }

    /// Refuses what can be refused without looking up a name.
    pub fn check(&self, url: &Url) -> Result<()> {
        if looks_private(url) && !self.has(url) {
            return Err(private(url));
        }
        if !url.username().is_empty() || url.password().is_some() {
            refuse!("a URL with a user name or password is not fetched. Leave them out.");
        }
        Ok(())
    }
}

fn parse_entry(entry: &str) -> Option<(Host, Option<u16>)> {
    if let Ok(address) = entry.parse() {
        return Some((Host::Ipv6(address), None));
    }
    let (host, port) = match entry.rsplit_once(':').filter(|_| !entry.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok()?)),
        None => (entry, None),
    };
    let host = Host::parse(host.trim_end_matches('.')).ok().filter(|_| !host.contains('*'))?;
    Some((host, port))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(allowed: &[&str], host: &str) -> bool {
        let allowed: Vec<_> = allowed.iter().map(ToString::to_string).collect();
        let url = parse_url(&format!("http://{host}/")).unwrap();
        matches!(AllowList::new(&allowed).unwrap().check(&url), Err(Error::Private { .. }))
    }

    #[test]
    fn private_addresses_are_refused_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 127.0.0.1. 0 \
            %31%32%37.0.0.1 ①②⑦.0.0.1 127。0。0。1 example.com@127.0.0.1 localhost LOCALHOST. \
            a.localhost wiki wiki.lan printer.local db.internal router.home.arpa 10.1.2.3 \
            172.31.255.255 192.168.0.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 \
            [::1] [::] [::127.0.0.1] [::ffff:127.0.0.1] [::ffff:a00:1] [::ffff:0:a00:1] \
            [64:ff9b::a00:1] [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fe80::1] [fd00::1] [fec0::1] \
            [ff02::1]";
        for host in hosts.split(' ') {
            assert!(is_refused(&[], host), "{host}");
        }
        assert!(NOT_PUBLIC.split(' ').all(|net| net.parse::<IpNet>().is_ok()));
    }

    #[test]
    fn public_addresses_pass() {
        let hosts = "example.org localhost.example.org 172.32.0.1 100.128.0.1 11.0.0.1 \
            [2600::1] [::ffff:11.0.0.1] [64:ff9b::b00:1] [2001:4000::1]";
        for host in hosts.split(' ') {
            assert!(!is_refused(&[], host), "{host}");
        }
    }

    #[test]
    fn an_allowed_host_is_that_host_alone() {
        let allowed = ["Wiki.lan", "10.0.0.5:8080", "::1", "[fd00::1]:80"];
        for host in ["wiki.lan", "WIKI.lan.:81", "10.0.0.5:8080", "[::1]:9", "[fd00::1]"] {
            assert!(!is_refused(&allowed, host), "{host}");
        }
        for host in ["a.wiki.lan", "10.0.0.5", "localhost", "wiki.lan@10.0.0.6", "[fd00::1]:81"] {
            assert!(is_refused(&allowed, host), "{host}");
        }
        for entry in ["https://wiki.lan", "*.lan", "10.0.0.0/8", ""] {
            assert!(AllowList::new(&[entry.into()]).is_err(), "{entry}");
        }
    }
}
