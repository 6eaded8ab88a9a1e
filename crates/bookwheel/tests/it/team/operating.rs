//! What operators rely on: probes, metrics, logs, the rate limit and a graceful stop.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::Team;
use super::replica::await_end;
use crate::support::{assert_has, eventually, succeeded};

#[test]
#[ignore = "needs PostgreSQL"]
fn probes_metrics_and_logs_tell_of_the_server_and_not_of_documents() {
    let team = Team::with(&[("notes/a.md", "zanzibar")]);
    let mut replica = team.replica_with("team.url = \"https://docs.example.com/mcp\"", |_| {});
    eventually(|| replica.get("/readyz").0 == 200);
    let token = team.token("ada", "--write notes");
    let caller = replica.caller(&token);
    caller.append("a.md", "more zanzibar").unwrap();
    assert_eq!(caller.find("zanzibar").len(), 1);
    let with = |token, name, value| {
        replica.caller(token).get().header(name, value).send().unwrap().status()
    };
    assert_eq!(with("bw_wrong", "Host", "docs.example.com"), 401);
    assert_eq!(with("bw_wrong", "Host", "example.org"), 403);
    assert_eq!(with(&token, "Origin", "https://example.org"), 403);

    let metrics = replica.get("/metrics").1;
    let counts = ["requests_total{status=\"200\"} 2", "duration_seconds_count 5", "database_up 1"];
    assert_has(&metrics, &counts);
    let log = replica.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines
            .iter()
            .any(|it| it["user"] == "ada" && it["method"] == "tools/call" && it["status"] == 200)
    );
    assert!(![&log, &metrics].iter().any(|it| it.contains("zanzibar") || it.contains(&token)));

    let stream = caller.listen(&["docs://status"]);
    succeeded(
        Command::new("sh").args(["-c", &format!("kill -TERM {}", replica.process.child.id())]),
    );
    await_end(&stream);
    assert!(replica.process.child.wait().unwrap().success());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_token_has_a_rate_limit_of_its_own() {
    let team = Team::with(&[("notes/a.md", "gears")]);
    let replica = team
        .replica_with("team.requests_per_minute = 2", |it| _ = it.env("BOOKWHEEL_TOKEN", "sesame"));
    let caller = replica.caller(&team.token("ada", "--read notes"));
    assert_eq!([(); 2].map(|()| caller.status()), [200, 200]);
    let refused = caller.send("tools/list", json!({})).unwrap();
    let wait: u64 = refused.headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!(refused.status() == 429 && (1..=30).contains(&wait), "{refused:?}");
    assert_eq!(replica.caller("sesame").find("gears").len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_doctor_says_how_to_fill_an_empty_folder_in_a_database() {
    let team = Team::new();
    fs::create_dir(team.home.path("plans")).unwrap();
    team.run(&["import", "plans"]);
    assert_has(&team.run(&["doctor"]), &["has no documents", "Fix: bookwheel import plans=PATH"]);
}
