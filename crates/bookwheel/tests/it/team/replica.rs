//! A running `serve --http`, and a client of it in the stateless revision.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{Home, PATIENCE, Session, column, eventually};

pub struct Replica {
    pub process: Session,
    pub origin: String,
    home: Home,
}

#[derive(Clone)]
pub struct Caller {
    client: Client,
    url: String,
    token: String,
}

fn client() -> Client {
    Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only([]).build().unwrap()
}

impl Replica {
    pub fn start(mut command: Command, home: Home) -> Self {
        let process = Session::spawn(command.stderr(File::create(home.path("log")).unwrap()));
        let mut replica = Self { process, origin: String::new(), home };
        eventually(|| {
            assert!(replica.process.child.try_wait().unwrap().is_none(), "{}", replica.log());
            replica.log().contains("/mcp")
        });
        let log = replica.log();
        replica.origin = log[log.find("http://").unwrap()..log.find("/mcp").unwrap()].to_owned();
        replica
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.home.path("log")).unwrap()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let response = client().get(format!("{}{path}", self.origin)).send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    pub fn caller(&self, token: &str) -> Caller {
        Caller { client: client(), url: format!("{}/mcp", self.origin), token: token.to_owned() }
    }
}

impl Caller {
    pub fn post(&self, message: Value) -> RequestBuilder {
        let request =
            self.client.post(&self.url).bearer_auth(&self.token).body(message.to_string());
        let request = request.header("Content-Type", "application/json");
        request.header("Accept", "application/json, text/event-stream")
    }

    pub fn get(&self) -> RequestBuilder {
        self.client.get(&self.url).bearer_auth(&self.token).header("Accept", "text/event-stream")
    }

    pub fn send(&self, method: &str, mut params: Value) -> reqwest::Result<Response> {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "tester", "version": "1"},
        });
        let name = params["name"].as_str().or(params["uri"].as_str()).map(String::from);
        let request =
            self.post(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let request =
            request.header("MCP-Protocol-Version", "2026-07-28").header("Mcp-Method", method);
        name.into_iter().fold(request, |request, name| request.header("Mcp-Name", name)).send()
    }

    pub fn status(&self) -> u16 {
        self.send("tools/list", json!({})).unwrap().status().as_u16()
    }

    /// The JSON-RPC answer, or what came in its place.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, String> {
        let text =
            self.send(method, params).and_then(Response::text).map_err(|it| it.to_string())?;
        let json = text.lines().rev().find_map(|it| it.strip_prefix("data: ")).unwrap_or(&text);
        serde_json::from_str(json).map_err(|_| text)
    }

    pub fn try_tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        let mut answer =
            self.request("tools/call", json!({"name": name, "arguments": arguments}))?;
        match answer["result"].is_null() || answer["result"]["isError"] == true {
            true => Err(answer.to_string()),
            false => Ok(answer["result"].take()),
        }
    }

    pub fn append(&self, id: &str, line: &str) -> Result<Value, String> {
        self.try_tool("write_section", json!({"doc_id": id, "content": line}))
    }

    #[track_caller]
    pub fn find(&self, query: &str) -> Vec<String> {
        let found = self.try_tool("search_knowledge", json!({"query": query})).unwrap();
        column(&found["structuredContent"]["hits"], "uri")
    }

    #[track_caller]
    pub fn read(&self, uri: &str) -> String {
        let answer = self.request("resources/read", json!({"uri": uri})).unwrap();
        let text = answer["result"]["contents"][0]["text"].as_str();
        text.unwrap_or_else(|| panic!("{answer}")).to_owned()
    }

    /// Returns once the server has acknowledged the subscription.
    pub fn listen(&self, uris: &[&str]) -> Receiver<Value> {
        let wanted = json!({"resourceSubscriptions": uris, "resourcesListChanged": true});
        let events =
            events(self.send("subscriptions/listen", json!({"notifications": wanted})).unwrap());
        let first = events.recv_timeout(PATIENCE).unwrap();
        assert_eq!(first["method"], "notifications/subscriptions/acknowledged");
        events
    }
}

/// The channel closes when the stream does.
pub fn events(stream: Response) -> Receiver<Value> {
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let mut events =
            lines.filter_map(|it| serde_json::from_str(it.strip_prefix("data: ")?).ok());
        events.try_for_each(|event| sender.send(event))
    });
    events
}

/// Gives the events that came before it.
#[track_caller]
pub fn await_update(events: &Receiver<Value>, uri: &str) -> Vec<Value> {
    let events = std::iter::repeat_with(|| events.recv_timeout(PATIENCE).unwrap());
    events.take_while(|event| event["params"]["uri"] != uri).collect()
}

#[track_caller]
pub fn await_end(events: &Receiver<Value>) {
    // Well before the client's own time-out would end it.
    let end = std::iter::repeat_with(|| events.recv_timeout(PATIENCE / 2)).find_map(Result::err);
    assert_eq!(end, Some(mpsc::RecvTimeoutError::Disconnected));
}
