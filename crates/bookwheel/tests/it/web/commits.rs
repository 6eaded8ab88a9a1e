use serde_json::json;

use super::mock::{Mock, Response};
use super::{home_at, serve, server};
use crate::support::{Session, assert_has};

const URL: &str = "https://github.com/acme/tides/commit/abc1234";

#[test]
fn a_commit_without_a_clone_comes_from_github_with_all_its_files() {
    let mock = Mock::start(|request| {
        let commit = |file| {
            let author =
                json!({"name": "Kim", "email": "kim@example.org", "date": "2026-12-07T08:00:00Z"});
            let about = json!({"message": "Mend tides\n\nThey were late.", "author": author});
            Response::json(
                200,
                json!({"sha": "abc1234def", "commit": about, "parents": [], "files": [file]}),
            )
        };
        match (&*request.path, request.fields["page"].as_str()) {
            ("/repos/acme/old/commits/abc1234", _) => {
                Response::redirect("/repos/acme/tides/commits/abc1234")
            }
            (_, None) => commit(json!({
                "filename": "a.md", "status": "modified", "additions": 1, "deletions": 1,
                "patch": "@@ -1 +1 @@\n-late\n+```",
            }))
            .with("Link", "<?page=2>; rel=\"next\""),
            _ => commit(
                json!({"filename": "c.png", "status": "renamed", "previous_filename": "b.png"}),
            ),
        }
    });
    let home = home_at(&mock, "");
    let mut session = Session::start(server(&home).env("GITHUB_TOKEN", "token"));
    let text = session.tool("read_commit", json!({"commit": format!("{URL}.patch?w=1")}));
    assert_has(
        &text,
        &["Outside content", "# Mend tides", "Kim", "They were late.", "````diff\n@@"],
    );
    assert_has(&text, &["- a.md: modified, +1 -1", "- c.png: renamed from b.png"]);
    assert_eq!(mock.paths(), ["/repos/acme/tides/commits/abc1234"; 2]);
    assert_eq!(mock.requests()[0].headers["authorization"], "Bearer token");
    assert_eq!(session.read(&format!("commit://{URL}")), text);
    let renamed = json!({"commit": "https://github.com/acme/old/pull/7/commits/abc1234"});
    assert_has(&session.tool("read_commit", renamed), &["# Mend tides"]);

    mock.answer(Response::status(500));
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": format!("commit://{URL}")})),
        &["read_commit"],
    );
    let elsewhere = json!({"commit": "https://git.invalid/acme/tides/commit/abc1234"});
    assert_has(&session.refusal("read_commit", elsewhere), &["clone it"]);
    assert_eq!(mock.paths(), [""; 0]);
}

#[test]
fn githubs_refusals_are_explained_and_its_token_follows_no_redirect_away() {
    let (mock, other) = (Mock::always(Response::status(500)), Mock::always(Response::status(500)));
    let home = home_at(&mock, "");
    let mut session = serve(&home);
    let reset = (jiff::Timestamp::now().as_second() + 600).to_string();
    let spent =
        Response::status(403).with("X-RateLimit-Remaining", "0").with("X-RateLimit-Reset", &reset);
    for (response, expected) in [
        (Response::status(404), "private repository needs GITHUB_TOKEN"),
        (Response::status(401), "refused the token"),
        (spent, "rate limited; try again in"),
        (Response::status(200), "no commit"),
        (Response::redirect(&other.url("/")), "HTTP 302"),
    ] {
        mock.answer(response);
        assert_has(&session.refusal("read_commit", json!({"commit": URL})), &[expected]);
    }
    assert_eq!(other.paths(), [""; 0]);
}
