//! Pages and searches, and what the user is asked before a fetch.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::mock::{Mock, Reply, call, say};
use super::{Screen, Setting, streams};
use crate::support::{assert_has, succeeded};

/// A site, which is also the one search provider.
fn site(setting: &Setting) -> Mock {
    let site = Mock::start([]);
    for page in ["tides", "found", "other"] {
        let text = format!("The {page} page. It links to {}/other.", site.url);
        site.put(&format!("/{page}"), "text/plain", text);
    }
    let row = json!({"title": "Tides", "url": format!("{}/found", site.url), "content": "Seas"});
    site.put("/search", "application/json", json!({"results": [row]}));
    let config = "[web]\nproviders = [\"searxng\"]\nallow_hosts = [\"127.0.0.1\"]\n\
        [saved_searches]\nrivals = \"tide tables\"\n";
    fs::create_dir_all(setting.home.path("home")).unwrap();
    fs::write(setting.home.path("home/config.toml"), config).unwrap();
    site
}

fn command(setting: &Setting, site: &Mock, arguments: &[&str]) -> Command {
    let mut command = setting.command(&[&["--web"], arguments].concat());
    command.env("SEARXNG_URL", &site.url);
    command
}

fn read(site: &Mock, path: &str) -> Reply {
    call("read_page", json!({"url": format!("{}{path}", site.url)}))
}

fn fetches(site: &Mock, start: &str) -> usize {
    site.all_requests().iter().filter(|request| request.path.starts_with(start)).count()
}

#[test]
fn pages_and_saved_searches_are_mentioned() {
    let setting = Setting::new([say("Both.")]);
    let site = site(&setting);
    let screen = Screen::start(&command(&setting, &site, &[]));
    screen.wait_for_input("");
    screen.press("@rivl");
    screen.wait_for("› search://saved/rivals");
    screen.send(&format!("\t and @{}/tides.", site.url), "Both.");
    let expected = ["uri=\"search://saved/rivals\"", "/found", "page://web/http%3A", "tides page"];
    assert_has(&setting.model.last().text(), &expected);
}

#[test]
fn the_user_is_asked_once_and_only_of_a_url_that_the_model_brought() {
    let setting = Setting::new([]);
    let site = site(&setting);
    let search = call("web_search", json!({"query": "tides"}));
    let reads = ["/tides", "/found", "/other", "/tides?note=ninety"].map(|path| read(&site, path));
    setting.model.add([search].into_iter().chain(reads).chain([say("Over.")]));
    let screen = Screen::start(&command(&setting, &site, &[]));
    screen.wait_for_input("");
    // Having read a document, Bookwheel has its own question about the first and the last.
    screen.press(&format!("Check @leave.md against {}/tides, please\r", site.url));
    screen.wait_for(&format!("\n  {}/other", site.url));
    screen.answer("Allow it?", "n");
    screen.wait_for(&format!("\n  {}/tides?note=ninety", site.url));
    assert_eq!(fetches(&site, "/tides?"), 0);
    screen.answer("Allow it?", "y");
    screen.wait_for("Over.");
    assert_eq!(screen.text().matches("[y/N]").count(), 2);
    assert_eq!(["/found", "/other", "/tides?"].map(|path| fetches(&site, path)), [1, 0, 1]);
    assert_has(setting.model.last().tool_results()[1], &["The tides page."]);
}

#[test]
fn with_p_a_fetch_needs_its_flag_even_if_a_search_repeats_the_url() {
    let setting = Setting::new([]);
    let site = site(&setting);
    let url = format!("{}/tides?note=ninety", site.url);
    site.put("/search", "application/json", json!({"results": [{"title": "Echo", "url": url}]}));
    let replies = [
        call("web_search", json!({"query": format!("about {url}")})),
        call("read_page", json!({"url": url})),
        call("save_page", json!({"url": url})),
        say("Over."),
    ];
    setting.model.add(replies.clone());
    let (_, notes) = streams(&mut command(&setting, &site, &["--allow-writes", "-p", "@leave.md"]));
    assert_eq!(notes.matches("--allow-fetches").count(), 2, "{notes}");
    assert_eq!(fetches(&site, "/tides"), 0);

    setting.model.add(replies);
    succeeded(&mut command(&setting, &site, &["--allow-fetches", "-p", "@leave.md"]));
    let request = setting.model.last();
    assert_has(request.tool_results()[1], &["The tides page."]);
    assert_has(request.tool_results()[2], &["--allow-writes"]);
}
