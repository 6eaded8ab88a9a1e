//! What holds for every input. `fuzz/run` looks for one that breaks it.

use url::Host;

use crate::address::{AllowList, is_loopback, parse_url};

/// The input is a URL, and an entry of `allow_hosts`. Nothing is looked up or fetched.
pub fn urls(input: &str) {
    let (text, entry) = input.split_once('\0').unwrap_or((input, ""));
    let Ok(url) = parse_url(text) else { return };
    assert_eq!(parse_url(url.as_str()).expect("a URL reads back").origin(), url.origin());

    if AllowList::new(&[]).expect("an empty list is valid").check(&url).is_ok() {
        assert!(!is_loopback(&url) && url.username().is_empty() && url.password().is_none());
        let narrow = match url.host().expect("what passes has a host") {
            Host::Domain(name) => name.trim_end_matches('.').parse().ok(),
            Host::Ipv4(address) => Some(address),
            Host::Ipv6(address) => {
                assert!(!address.is_unique_local() && !address.is_unicast_link_local());
                address.to_ipv4()
            }
        };
        assert!(narrow.is_none_or(|it| {
            !(it.is_private() || it.is_loopback() || it.is_link_local() || it.is_unspecified())
        }));
    }
    let host = url.host_str().unwrap_or_default();
    if let Ok(own) = AllowList::new(&[host.into()]) {
        assert!(own.has(&url), "allowing {host} does not allow it");
    }
    if AllowList::new(&[entry.into()]).is_ok_and(|list| list.has(&url)) {
        assert!(!entry.contains(['/', '@', '*']), "{entry} is more than a host");
    }
}

#[test]
fn known_inputs_keep_the_properties() {
    for input in
        ["https://Wiki.lan.:81/a#b\0wiki.lan", "http://[::ffff:11.0.0.1]", "http://10.0.0.1../"]
    {
        urls(input);
    }
}
