//! `serve_stdio` in a real process, on the two kinds of stream that hosts give it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Command, Stdio},
};

use bookwheel_resources::{Content, ResourceRouter, Route};
use serde_json::{Value, json};

use crate::{
    stdio::{initialize, request},
    support::serve,
};

const BE_THE_SERVER: &str = "BOOKWHEEL_TEST_BE_THE_SERVER";
/// More than a pipe or a socket holds, so that the server has to wait in the middle of a write.
const TEXT_BYTES: usize = 1 << 20;

/// The test runs a second copy of itself as the server.
#[tokio::test]
async fn a_process_serves_on_pipes_and_on_sockets_and_exits_when_its_input_ends() {
    if std::env::var_os(BE_THE_SERVER).is_some() {
        let long = Route::constant("long", "t://long", Content::text("x".repeat(TEXT_BYTES)));
        serve(ResourceRouter::new().with_route(long).unwrap(), ()).serve_stdio().await.unwrap();
        return;
    }
    let ((its_input, input), (output, its_output)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    converse(input, output, its_input.into(), its_output.into());

    let ((its_input, input), (output, its_output)) =
        (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    converse(input, output, its_input.into(), its_output.into());
}

fn converse(mut input: impl Write, output: impl Read, its_input: OwnedFd, its_output: OwnedFd) {
    let mut server = Command::new(std::env::current_exe().unwrap())
        .args(["process::a_process_serves", "--quiet"])
        .env(BE_THE_SERVER, "1")
        .stdin(Stdio::from(its_input))
        .stdout(Stdio::from(its_output))
        .spawn()
        .unwrap();
    // The test harness prints lines of its own.
    let mut answers = BufReader::new(output)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(&line.unwrap()).ok());

    writeln!(input, "{}", initialize()).unwrap();
    assert_eq!(answers.next().unwrap()["result"]["serverInfo"]["name"], "test");
    writeln!(input, "{}", request(1, "resources/read", json!({"uri": "t://long"}))).unwrap();
    drop(input);
    let read = answers.next().unwrap();
    assert_eq!(read["result"]["contents"][0]["text"].as_str().unwrap().len(), TEXT_BYTES);
    assert!(server.wait().unwrap().success());
}
