//! Commits, read from repositories that `git` itself makes.

use std::fs;
use std::path::Path;
use std::process::Command;

use bookwheel_core::commit::{self, CommitError, Source};
use tempfile::TempDir;

const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let repository = Self(TempDir::new().unwrap());
        repository.git(&["init", "--initial-branch=main"]);
        repository
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn git(&self, args: &[&str]) -> String {
        let output = Command::new("git")
            .args(["-c", "user.name=Kim Lee", "-c", "user.email=kim@example.com"])
            .args(args)
            .current_dir(self.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(
                ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]
                    .map(|name| (name, "2024-05-06T07:08:09+02:00")),
            )
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            let path = self.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn read(&self, commit: &str) -> Result<String, CommitError> {
        commit::read(&[source("notes", self.path())], commit)
    }
}

fn source<'a>(name: &'a str, root: &'a Path) -> Source<'a> {
    Source { name, root, is_visible: &|path| !path.split('/').any(|part| part.starts_with('.')) }
}

#[track_caller]
fn assert_has(markdown: &str, expected: &str) {
    assert!(markdown.contains(expected), "no {expected:?} in:\n{markdown}");
}

#[test]
fn a_commit_shows_its_message_author_date_files_and_diff() {
    let repository = Repository::new();
    let parent = repository.commit("Start", &[("leave.md", "ten days\n"), ("old.md", "gone\n")]);
    repository.git(&["rm", "old.md"]);
    let hash = repository.commit("Extend leave\n\nAs agreed.", &[("leave.md", "twelve days\n")]);
    let expected = format!(
        "# Extend leave\n\n- Commit: notes/{hash}\n- Author: Kim Lee <kim@example.com>\n\
         - Date: 2024-05-06T07:08:09+02:00\n- Parent: {}\n\n```text\nAs agreed.\n```\n\n\
         ## Files\n\n- leave.md: modified, +1 -1\n- old.md: deleted, +0 -1\n\n## Diff\n\n\
         ### leave.md\n\n```diff\n@@ -1 +1 @@\n-ten days\n+twelve days\n```\n\n\
         ### old.md\n\n```diff\n@@ -1 +0,0 @@\n-gone\n```\n",
        &parent[..12]
    );
    repository.git(&["tag", "--annotate", "--message=Release", "releases/1"]);
    repository.git(&["gc"]);
    let upper_case = hash.to_uppercase();
    for name in
        ["notes/HEAD", "notes/main", "notes/releases/1", "HEAD", &hash, &hash[..7], &upper_case]
    {
        assert_eq!(repository.read(name).unwrap(), expected, "{name}");
    }
}

#[test]
fn a_root_commit_adds_its_files_and_binary_ones_have_no_diff() {
    let repository = Repository::new();
    repository.commit("Start", &[("a/b.md", "```\ncode\n```\n"), ("logo.png", "PNG\0secret")]);
    let markdown = repository.read("notes/HEAD").unwrap();
    assert_has(&markdown, "root commit");
    assert_has(&markdown, "- a/b.md: added, +3 -0\n- logo.png: added, binary\n");
    assert_has(&markdown, "````diff\n");
    assert!(!markdown.contains("secret"));
}

#[test]
fn renames_are_found_with_and_without_an_edit() {
    let repository = Repository::new();
    repository.commit("Start", &[("a.md", POEM), ("b.md", "still\n")]);
    repository.git(&["mv", "a.md", "c.md"]);
    repository.git(&["mv", "b.md", "d.md"]);
    repository.commit("Move", &[("c.md", &POEM.replace("six", "seven")), ("e.md", "new\n")]);
    assert_has(
        &repository.read("notes/HEAD").unwrap(),
        "- c.md: renamed from a.md, +1 -1\n- d.md: renamed from b.md\n- e.md: added, +1 -0\n",
    );
}

#[test]
fn a_file_may_become_a_directory_or_change_only_its_line_ends() {
    let repository = Repository::new();
    repository.commit("Start", &[("plan", "draft\n"), ("poem.md", POEM)]);
    repository.git(&["rm", "plan"]);
    repository
        .commit("Split", &[("plan/a.md", "first\n"), ("poem.md", &POEM.replace('\n', "\r\n"))]);
    assert_has(
        &repository.read("HEAD").unwrap(),
        "- plan: deleted, +0 -1\n- plan/a.md: added, +1 -0\n- poem.md: modified, only line ends",
    );
}

#[test]
fn a_merge_shows_what_it_brought_to_the_first_parent() {
    let repository = Repository::new();
    repository.commit("Start", &[]);
    repository.git(&["switch", "--create", "side"]);
    repository.commit("Side", &[("side.md", "brought\n")]);
    repository.git(&["switch", "main"]);
    repository.commit("Main", &[("main.md", "already here\n")]);
    repository.git(&["merge", "side", "--message=Merge"]);
    let markdown = repository.read("notes/HEAD").unwrap();
    assert_has(&markdown, "- Merge of: ");
    assert_has(&markdown, "+brought");
    assert!(!markdown.contains("already here"));
}

#[test]
fn hidden_files_and_those_outside_the_folder_stay_out() {
    let repository = Repository::new();
    let secret = format!("{POEM}secret\n");
    repository.commit("Start", &[("docs/.env", &secret), ("docs-secret/a.md", "secret\n")]);
    repository.git(&["mv", "docs/.env", "docs/poem.md"]);
    repository.commit("Publish", &[("docs/poem.md", POEM), ("secret.rs", "secret\n")]);
    let docs = repository.path().join("docs");
    assert!(commit::is_repository(&docs));
    let read = |revision| commit::read(&[source("docs", &docs)], revision);
    for revision in ["docs/HEAD", "docs/HEAD~1"] {
        let markdown = read(revision).unwrap();
        assert_has(&markdown, "2 changed files are left out");
        assert!(!markdown.contains("secret") && !markdown.contains(".env"), "{markdown}");
    }
    assert_has(&read("docs/HEAD").unwrap(), "- poem.md: added, +6 -0");
    assert!(matches!(read("docs/HEAD:secret.rs"), Err(CommitError::NotFound { .. })));
}

#[test]
fn a_web_url_is_matched_to_a_remote() {
    let repository = Repository::new();
    let hash = repository.commit("Start", &[]);
    repository.git(&["remote", "add", "origin", "unset"]);
    for (remote, url) in [
        ("git@github.com:Acme/notes.git", "https://github.com/acme/notes/commit/HASH#diff-1"),
        ("git@github.com-work:acme/notes", "https://www.github.com/acme/notes/pull/7/commits/HASH"),
        (
            "https://me:token@github.com/acme/notes/",
            "https://github.com/acme/notes/commit/HASH.patch",
        ),
        (
            "ssh://git@git.example:2222/a/b/notes.git",
            "https://git.example/a/b/notes/-/commit/HASH?w=1",
        ),
        (
            "https://gitlab.com/a/b.git",
            "https://gitlab.com/a/b/-/merge_requests/3/diffs?commit_id=HASH",
        ),
        ("git@bitbucket.org:acme/notes.git", "https://bitbucket.org/acme/notes/commits/HASH/"),
        (
            "git@ssh.dev.azure.com:v3/acme/web/notes",
            "https://dev.azure.com/acme/web/_git/notes/commit/HASH",
        ),
        ("git://git.example/pub/notes.git", "https://git.example/pub/notes.git/commit/?id=HASH"),
    ] {
        repository.git(&["remote", "set-url", "origin", remote]);
        assert_eq!(repository.read(&url.replace("HASH", &hash)), repository.read(&hash), "{url}");
    }
    for other in ["git.example/pub/notes-2", "elsewhere.example/pub/notes"] {
        let error =
            repository.read(&format!("https://me:token@{other}/commit/{hash}")).unwrap_err();
        assert_eq!(error, CommitError::NoClone { url: format!("{other}/commit/{hash}") });
    }
    assert_eq!(repository.read("https://git.example/pub/notes"), Err(CommitError::NotACommitUrl));
}

#[test]
fn a_bare_revision_is_sought_in_every_folder() {
    let (first, second) = (Repository::new(), Repository::new());
    first.commit("First", &[]);
    let hash = second.commit("Second", &[("a/x.md", "x\n")]);
    let sources = [source("first", first.path()), source("second", second.path())];
    assert_has(&commit::read(&sources, &hash).unwrap(), "- Commit: second/");
    let error = commit::read(&sources, "HEAD").unwrap_err().to_string();
    assert_has(&error, "first/HEAD, second/HEAD");

    let hash = second.commit("Third", &[("b/y.md", "y\n")]);
    let [a, b] = ["a", "b"].map(|name| second.path().join(name));
    assert_has(&commit::read(&[source("a", &a), source("b", &b)], &hash).unwrap(), "- y.md: added");
}

#[test]
fn what_names_no_commit_gets_an_error_with_a_next_step() {
    let repository = Repository::new();
    assert!(commit::recent(&source("notes", repository.path()), 5).is_empty());
    repository.commit("Start", &[]);
    for wrong in
        ["", "notes", "notes/", "deadbeef", "notes/HEAD~9", "HEAD..HEAD", "HEAD^{tree}", "@{", "\0"]
    {
        assert_has(&repository.read(wrong).unwrap_err().to_string(), "such as `notes/HEAD`");
    }
    let missing = repository.path().join("missing");
    let sources = [source("plain", &missing)];
    assert_eq!(commit::read(&sources, "HEAD"), Err(CommitError::NoRepository));
    assert!(matches!(
        commit::read(&sources, "plain/HEAD"),
        Err(CommitError::NotARepository { .. })
    ));
}

#[test]
fn a_shallow_clone_says_that_it_lacks_the_parent() {
    let repository = Repository::new();
    repository.commit("Start", &[("a.md", "a\n")]);
    repository.commit("Go on", &[("b.md", "b\n")]);
    repository.git(&["clone", "--depth=1", "--no-local", ".", "shallow"]);
    let shallow = repository.path().join("shallow");
    let markdown = commit::read(&[source("shallow", &shallow)], "HEAD").unwrap();
    assert_has(&markdown, "# Go on");
    assert_has(&markdown, "--unshallow");
}

#[test]
fn recent_commits_come_newest_first_in_a_form_that_reads() {
    let repository = Repository::new();
    let hashes = ["First", "Second", "Third"].map(|message| repository.commit(message, &[]));
    let recent = commit::recent(&source("notes", repository.path()), 2);
    assert_eq!(recent, [2, 1].map(|index| format!("notes/{}", &hashes[index][..12])));
    assert_has(&repository.read(&recent[1]).unwrap(), "No file changed.");
}
