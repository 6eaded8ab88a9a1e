use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Home, PATIENCE, Session, assert_has};

/// The server, and the address that it listens on.
fn listen(command: &mut Command) -> (Session, String) {
    let mut server = Session::spawn(command.stderr(Stdio::piped()));
    let mut line = String::new();
    BufReader::new(server.child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    (server, line.split('/').nth(2).expect(&line).to_owned())
}

/// A stateless search, with `headers` in place of the usual ones of those names.
fn search(address: &str, headers: &[(&str, &str)]) -> String {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let params =
        json!({"name": "search_knowledge", "arguments": {"query": "gears"}, "_meta": meta});
    let body =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let usual = [
        ("Host", address),
        ("Connection", "close"),
        ("Accept", "application/json, text/event-stream"),
        ("Content-Type", "application/json"),
        ("Content-Length", &body.len().to_string()),
        ("MCP-Protocol-Version", "2026-07-28"),
        ("Mcp-Method", "tools/call"),
        ("Mcp-Name", "search_knowledge"),
    ];
    let kept = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
    let head: String =
        kept.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(format!("POST /mcp HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn http_needs_the_token_and_checks_host_origin_and_size() {
    let home = Home::with(&[("a.md", "gears")]);
    let mut command =
        home.command(&["serve", "--http", "127.0.0.1:0", "--allow-host", "docs.example.com"]);
    let (_server, address) = listen(command.env("BOOKWHEEL_TOKEN", "sesame"));
    let token = ("Authorization", "Bearer sesame");
    assert_has(&search(&address, &[token]), &["HTTP/1.1 200", "doc://notes/a.md"]);
    for (headers, status) in [
        (vec![], 401),
        (vec![("Authorization", "Bearer other")], 401),
        (vec![token, ("Origin", "https://example.org")], 403),
        (vec![token, ("Host", "example.org")], 403),
        (vec![token, ("Host", "docs.example.com")], 200),
        (vec![token, ("Content-Length", "999999999")], 413),
    ] {
        assert_has(&search(&address, &headers), &[&format!("HTTP/1.1 {status}")]);
    }
}

#[cfg(unix)]
#[test]
fn a_token_is_made_once_in_a_private_file_and_the_server_stops_gracefully() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::with(&[("a.md", "gears")]);
    let file = home.path("home/data/token");
    drop(listen(home.command(&["serve", "--http", "0"]).env("BOOKWHEEL_TOKEN", "")));
    let token = std::fs::read_to_string(&file).unwrap();
    assert_eq!((token.len(), file.metadata().unwrap().permissions().mode() & 0o777), (64, 0o600));

    let (mut server, address) = listen(&mut home.command(&["serve", "--http", "localhost:0"]));
    assert_has(
        &search(&address, &[("Authorization", &format!("Bearer {token}"))]),
        &["HTTP/1.1 200"],
    );
    Command::new("sh").args(["-c", &format!("kill -TERM {}", server.child.id())]).status().unwrap();
    assert!(server.child.wait().unwrap().success());
}
