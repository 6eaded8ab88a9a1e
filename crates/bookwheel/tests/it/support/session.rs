use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{PATIENCE, column};

/// A running `bookwheel serve`, killed when dropped.
pub struct Session {
    pub child: Child,
    pub stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    last_id: u64,
    /// Those that came while an answer was awaited.
    pub notifications: Vec<Value>,
}

impl Session {
    pub fn start(command: &mut Command) -> Self {
        Self::start_as(command, "tester", "2025-11-25")
    }

    pub fn start_as(command: &mut Command, client: &str, revision: &str) -> Self {
        let mut session = Self::spawn(command);
        let info = json!({"name": client, "version": "1"});
        session.result(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": info}),
        );
        session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    /// Without a handshake.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { stdin: child.stdin.take(), child, lines, last_id: 0, notifications: Vec::new() }
    }

    pub fn send(&mut self, message: &Value) {
        // A server that has ended shows in the answer that never comes.
        let _ = self.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes());
    }

    /// Sends a request, and gives its id.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    /// `None` once the server has ended.
    pub fn receive(&mut self) -> Option<Value> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => Some(serde_json::from_str(&line).expect("stdout carries only protocol")),
            Err(mpsc::RecvTimeoutError::Disconnected) => None,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("the server said nothing"),
        }
    }

    /// `None` if the server ends first.
    pub fn answer(&mut self, id: u64) -> Option<Value> {
        loop {
            let message = self.receive()?;
            if message["id"] == id {
                return Some(message);
            }
            self.notifications.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.answer(id).expect("the server ended")
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let mut answer = self.request(method, params);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.result("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The text of a tool's answer, or of its error.
    #[track_caller]
    pub fn try_tool(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.call(tool, arguments);
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn tool(&mut self, tool: &str, arguments: Value) -> String {
        self.try_tool(tool, arguments).unwrap()
    }

    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.try_tool(tool, arguments).unwrap_err()
    }

    #[track_caller]
    pub fn edit(&mut self, id: &str, old: &str, new: &str) -> String {
        self.tool("edit_document", json!({"doc_id": id, "old_str": old, "new_str": new}))
    }

    #[track_caller]
    pub fn search(&mut self, arguments: Value) -> Value {
        let mut result = self.call("search_knowledge", arguments);
        assert_ne!(result["isError"], true, "{result}");
        result["structuredContent"].take()
    }

    /// The hits' addresses, without `doc://notes/`.
    #[track_caller]
    pub fn found(&mut self, arguments: Value) -> Vec<String> {
        let uris = column(&self.search(arguments)["hits"], "uri");
        uris.iter().map(|uri| uri.trim_start_matches("doc://notes/").to_owned()).collect()
    }

    #[track_caller]
    pub fn find(&mut self, query: &str) -> Vec<String> {
        self.found(json!({"query": query}))
    }

    #[track_caller]
    pub fn contents(&mut self, uri: &str) -> Value {
        self.result("resources/read", json!({"uri": uri}))["contents"][0].take()
    }

    #[track_caller]
    pub fn read(&mut self, uri: &str) -> String {
        self.contents(uri)["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn read_json(&mut self, uri: &str) -> Value {
        serde_json::from_str(&self.read(uri)).unwrap()
    }

    /// Waits for a notification, and takes it.
    pub fn notified(&mut self, method: &str, uri: Option<&str>) {
        let is_it = |it: &Value| it["method"] == method && it["params"]["uri"].as_str() == uri;
        while !self.notifications.iter().any(is_it) {
            let message = self.receive().expect("the server ended");
            self.notifications.push(message);
        }
        self.notifications.retain(|it| !is_it(it));
    }

    pub fn subscribe(&mut self, uri: &str) {
        self.result("resources/subscribe", json!({"uri": uri}));
    }

    pub fn updated(&mut self, uri: &str) {
        self.notified("notifications/resources/updated", Some(uri));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
