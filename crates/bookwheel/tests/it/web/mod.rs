//! The web, against servers on loopback that follow each service's documented contract.

mod commits;
mod leaks;
mod live;
pub mod mock;
mod pages;
mod providers;
mod saved;
mod settings;

use std::fs;
use std::process::Command;

use self::mock::Mock;
use crate::support::{Home, Session};

/// A home whose config points every provider, and GitHub, at the mock, which pages may be read
/// from too. `more` goes on from the keys of `[web]`.
fn home_at(mock: &Mock, more: &str) -> Home {
    let home = Home::with(&[("plan.md", "# Plan\n\nThe secret word is tangerine.\n")]);
    let urls = ["serply", "brave", "tavily", "keenable", "github"];
    let urls = urls.map(|name| format!("base_urls.{name} = \"{}\"\n", mock.url("/"))).concat();
    configure(&home, &format!("[web]\nallow_hosts = [\"{}\"]\n{urls}{more}", mock.host()));
    home
}

fn configure(home: &Home, config: &str) {
    fs::create_dir_all(home.path("home")).unwrap();
    fs::write(home.path("home/config.toml"), config).unwrap();
}

/// The environment is empty, so there is no proxy and no key.
fn server(home: &Home) -> Command {
    home.command(&["serve", "--web"])
}

fn serve(home: &Home) -> Session {
    Session::start(&mut server(home))
}

fn page_uri(url: &str) -> String {
    let encoded = percent_encoding::utf8_percent_encode(url, percent_encoding::NON_ALPHANUMERIC);
    format!("page://web/{encoded}")
}

/// A page whose main content is `body`, after enough prose to make it an article.
fn article(title: &str, body: &str) -> String {
    let prose = "The harbour office publishes its tables every spring, and sailors rely on them. ";
    format!(
        "<!doctype html><html><head><title>{title}</title></head><body>\
         <nav><a href=\"/\">Home</a> <a href=\"/login\">Sign in now</a></nav>\
         <main><article><h1>{title}</h1><p>{}</p>{body}</article></main></body></html>",
        prose.repeat(5)
    )
}
