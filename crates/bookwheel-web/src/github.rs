//! A commit from GitHub's REST API, as Markdown.
//! <https://docs.github.com/en/rest/commits/commits#get-a-commit>

use std::fmt;

use bookwheel_convert::markdown::{self, escape};
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use crate::error::spoken;
use crate::network::{Call, Reply, seconds};
use crate::recent::Recent;
use crate::text::clipped;
use crate::{Error, Result, Web};

const API: &str = "https://api.github.com";
/// GitHub gives 300 files a page, and no more than this many pages.
const MAX_PAGES: usize = 10;
pub(crate) const CACHE_BYTES: usize = 16 << 20;

/// A commit never changes, and GitHub allows few requests to read on in a long one.
pub(crate) type Commits = Recent<GitHubCommit, String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitHubCommit {
    owner: String,
    repository: String,
    hash: String,
}

impl GitHubCommit {
    /// From a commit's web URL, within a pull request or not.
    pub fn parse(url: &str) -> Option<Self> {
        let url = crate::parse_url(url).ok()?;
        url.host_str().filter(|host| ["github.com", "www.github.com"].contains(host))?;
        let (owner, repository, hash) = match url.path_segments()?.collect::<Vec<_>>()[..] {
            [owner, repository, "commit" | "commits", hash, ..]
            | [owner, repository, "pull", _, "commits" | "changes", hash, ..] => {
                (owner, repository, hash.split('.').next()?)
            }
            _ => return None,
        };
        let is_name = |name: &str| {
            !name.is_empty()
                && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        let is_hash =
            (4..=64).contains(&hash.len()) && hash.chars().all(|it| it.is_ascii_hexdigit());
        (is_name(owner) && is_name(repository) && is_hash).then(|| Self {
            owner: owner.into(),
            repository: repository.trim_end_matches(".git").into(),
            hash: hash.into(),
        })
    }
}

impl fmt::Display for GitHubCommit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { owner, repository, hash } = self;
        write!(formatter, "https://github.com/{owner}/{repository}/commit/{hash}")
    }
}

impl Web {
    /// Its message, author, files and diff.
    pub async fn github_commit(&self, commit: &GitHubCommit) -> Result<String> {
        if let Some(markdown) = self.commits.get(commit) {
            return Ok(markdown);
        }
        let (mut facts, mut files) = (Value::Null, Vec::new());
        for page in 1..=MAX_PAGES {
            let reply = self.commit_page(commit, page).await?;
            facts = reply.json();
            if !facts["sha"].is_string() {
                return Err(unreadable(commit, "GitHub's answer is no commit; try again later"));
            }
            files.extend(facts["files"].as_array_mut().map(std::mem::take).unwrap_or_default());
            if !reply.header("link").is_some_and(|links| links.contains(r#"rel="next""#)) {
                break;
            }
        }
        let markdown = render(commit, &facts, &files);
        self.commits.put(commit.clone(), markdown.clone(), markdown.len());
        Ok(markdown)
    }

    async fn commit_page(&self, commit: &GitHubCommit, page: usize) -> Result<Reply> {
        let usual = || Url::parse(API).expect("the URL is valid");
        let base = self.settings.github_url.clone().unwrap_or_else(usual);
        let path = ["repos", &commit.owner, &commit.repository, "commits", &commit.hash];
        let mut call = (Call::new(&base, &path).with_some("page", (page > 1).then_some(page)))
            .with_header("accept", "application/vnd.github+json");
        if let Some(token) = &self.settings.github_token {
            call = call.with_header("authorization", format!("Bearer {}", token.trim()));
        }
        let send = async |call: &Call| {
            self.network.call(call, self.settings.timeout).await.map_err(|trouble| {
                unreadable(commit, format!("GitHub is out of reach ({trouble}); try again later"))
            })
        };
        let mut reply = send(&call).await?;
        // A repository that was renamed.
        let location = reply.header("location").filter(|_| reply.status.is_redirection());
        if let Some(moved) = location.and_then(|location| call.redirected(location)) {
            reply = send(&moved).await?;
        }
        if reply.status.is_success() { Ok(reply) } else { Err(failure(commit, &reply)) }
    }
}

fn failure(commit: &GitHubCommit, reply: &Reply) -> Error {
    let reset = || {
        reply.header("x-ratelimit-remaining").filter(|left| *left == "0")?;
        let reset: f64 = reply.header("x-ratelimit-reset")?.parse().ok()?;
        seconds(reset - Timestamp::now().as_second() as f64)
    };
    let cause = match (reply.status.as_u16(), reply.retry_after().or_else(reset)) {
        (404 | 409 | 422, _) => {
            return Error::NotFound(format!(
                "GitHub has no {commit}. Check the URL; a private repository needs GITHUB_TOKEN."
            ));
        }
        (401, _) => "GitHub refused the token; check GITHUB_TOKEN".into(),
        (403 | 429, Some(wait)) => format!(
            "GitHub is rate limited; try again in {}. The limit is higher with GITHUB_TOKEN",
            spoken(wait)
        ),
        (code @ (403 | 429), None) => {
            format!("GitHub refused (HTTP {code}); wait a minute, or check GITHUB_TOKEN's access")
        }
        (code, _) => format!("GitHub answered HTTP {code}; try again later"),
    };
    unreadable(commit, cause)
}

fn unreadable(commit: &GitHubCommit, cause: impl Into<String>) -> Error {
    Error::Unreadable { url: commit.to_string(), cause: cause.into() }
}

fn render(commit: &GitHubCommit, facts: &Value, files: &[Value]) -> String {
    let author = &facts["commit"]["author"];
    let parents = facts["parents"].as_array().into_iter().flatten();
    let parents: Vec<_> = parents.map(|parent| line(&parent["sha"])).collect();
    let about = format!(
        "- Commit: {}\n- Author: {} <{}>\n- Date: {}\n- Parents: {}",
        GitHubCommit { hash: line(&facts["sha"]), ..commit.clone() },
        line(&author["name"]),
        line(&author["email"]),
        line(&author["date"]),
        if parents.is_empty() { "none".into() } else { parents.join(", ") },
    );
    let list: String = files.iter().map(file_line).collect();
    let diffs =
        files.iter().filter_map(|it| Some((text(&it["filename"]), it["patch"].as_str()?.into())));
    markdown::commit(text(&facts["commit"]["message"]), &about, &list, &diffs.collect::<Vec<_>>())
}

fn file_line(file: &Value) -> String {
    let old_name = &file["previous_filename"];
    let from =
        if old_name.is_string() { format!(" from {}", line(old_name)) } else { String::new() };
    let [added, removed] = ["additions", "deletions"].map(|it| file[it].as_u64().unwrap_or(0));
    let no_diff = if file["patch"].is_string() { "" } else { ", GitHub gives no diff" };
    let [name, status] = ["filename", "status"].map(|it| line(&file[it]));
    format!("- {name}: {status}{from}, +{added} -{removed}{no_diff}\n")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn line(value: &Value) -> String {
    escape::inline(&clipped(text(value), 1000))
}
