//! The real services, for those who have keys. Each search may cost a credit:
//! `BOOKWHEEL_LIVE=brave,keenable cargo test --test it web::live -- --ignored`

use std::env;

use bookwheel_web::Provider;
use serde_json::Value;

use crate::support::{Home, succeeded};

#[test]
#[ignore = "uses the internet"]
fn each_chosen_provider_finds_pages_and_news() {
    let chosen = env::var("BOOKWHEEL_LIVE").expect("BOOKWHEEL_LIVE names the providers to try");
    let home = Home::new();
    for provider in chosen.split(',').map(|name| name.parse::<Provider>().unwrap()) {
        for command in ["web", "news"] {
            let mut search =
                home.command(&[command, "ocean tides", "--json", "--provider", provider.name()]);
            let passed = [provider.variable(), "HTTPS_PROXY", "https_proxy"];
            search.envs(env::vars().filter(|(name, _)| passed.contains(&name.as_str())));
            let answer: Value = serde_json::from_str(&succeeded(&mut search)).unwrap();
            let rows = answer["results"].as_array().unwrap();
            assert!(rows.iter().any(|row| row["snippet"] != ""), "{provider}, {command}: {answer}");
        }
    }
}
