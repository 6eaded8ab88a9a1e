//! The web address of a commit on GitHub, GitLab and their like.

use std::fmt;

/// Parts of a path that a host has in its web addresses or its clone addresses, but not in both.
const FILLER: [&str; 5] = ["_git", "v3", "scm", "projects", "repos"];
const BEFORE_HASH: [&str; 4] = ["commit", "commits", "changes", "+"];
const HASH_PARAMETERS: [&str; 2] = ["commit_id", "id"];

pub(crate) struct WebUrl<'a> {
    host: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> WebUrl<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        ["http", "https"].iter().find(|web| web.eq_ignore_ascii_case(scheme))?;
        let rest = rest.split('#').next()?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let host = authority.rsplit('@').next()?.split(':').next()?;
        Some(Self { host, path, query })
    }

    pub fn commit_hash(&self) -> Option<&'a str> {
        let parts: Vec<&str> = self.path.split('/').collect();
        let in_path = parts.windows(2).rev().filter(|pair| BEFORE_HASH.contains(&pair[0]));
        // A suffix such as `.patch` picks another view of the same commit.
        let in_path = in_path.filter_map(|pair| pair[1].split(['.', '^', '%']).next());
        let parameters = self.query.split('&').filter_map(|pair| pair.split_once('='));
        let in_query = parameters.filter(|(name, _)| HASH_PARAMETERS.contains(name));
        in_path
            .chain(in_query.map(|(_, value)| value))
            .find(|hash| hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    /// Whether this is a page of the repository that `remote` is cloned from.
    pub fn is_within(&self, remote: &gix::Url) -> bool {
        let repository = significant_parts(&remote.path.to_string());
        remote.host().is_some_and(|host| is_same_site(self.host, host))
            && !repository.is_empty()
            && significant_parts(self.path).starts_with(&repository)
    }
}

/// Without any password or token that the URL had.
impl fmt::Display for WebUrl<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.host, self.path)
    }
}

fn significant_parts(path: &str) -> Vec<String> {
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let parts = path.split('/').filter(|part| !part.is_empty() && !FILLER.contains(part));
    parts.map(|part| part.trim_end_matches(".git").to_owned()).collect()
}

fn is_same_site(web_host: &str, remote_host: &str) -> bool {
    let [web, remote] = [web_host, remote_host].map(|host| {
        let host = host.to_lowercase();
        let bare = ["www.", "ssh.", "altssh."].iter().find_map(|prefix| host.strip_prefix(prefix));
        bare.unwrap_or(&host).to_owned()
    });
    // People with two accounts give the host an SSH alias, such as `github.com-work` or `work`.
    remote == web || remote.starts_with(&format!("{web}-")) || !remote.contains('.')
}
