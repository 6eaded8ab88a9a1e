//! The line transport, byte by byte: broken input, cancellation and the end of input.

use std::{io, sync::Arc};

use bookwheel_resources::{MAX_LINE_BYTES, ReadRequest, ResourceRouter, Route, Server};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex},
    sync::{Semaphore, mpsc},
    task::JoinHandle,
};

use crate::{support::*, tools};

/// A client that writes raw lines, and reads only when told to.
pub struct Wire {
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    serving: JoinHandle<io::Result<()>>,
}

pub fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn initialize() -> Value {
    let client = json!({"name": "wire", "version": "1"});
    request(
        0,
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    )
}

/// `params` with the metadata that 2026-07-28 needs on every request.
pub fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

impl Wire {
    fn open<S: Send + Sync + 'static>(server: &Server<S>) -> Self {
        let ((input, server_input), (output, server_output)) = (duplex(64 * 1024), duplex(512));
        let server = server.clone();
        let serving =
            tokio::spawn(async move { server.serve_streams(server_input, server_output).await });
        Self { input, output: BufReader::new(output).lines(), serving }
    }

    pub async fn initialized<S: Send + Sync + 'static>(server: &Server<S>) -> Self {
        let mut wire = Self::open(server);
        wire.send(initialize()).await;
        wire.receive().await;
        wire
    }

    async fn write(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).await.unwrap();
    }

    async fn send(&mut self, message: Value) {
        self.write(format!("{message}\n").as_bytes()).await;
    }

    async fn receive(&mut self) -> Value {
        serde_json::from_str(&eventually(self.output.next_line()).await.unwrap().unwrap()).unwrap()
    }

    /// Sends a request whose answer must be the next line.
    pub async fn ask(&mut self, id: u32, method: &str, params: Value) -> Value {
        self.send(request(id, method, params)).await;
        let answer = self.receive().await;
        assert_eq!(answer["id"], id, "{answer}");
        answer
    }

    /// Closes the input, and gives all that the server wrote before it returned.
    pub async fn finish(mut self) -> Vec<Value> {
        drop(self.input);
        let mut rest = Vec::new();
        while let Some(line) = eventually(self.output.next_line()).await.unwrap() {
            rest.push(serde_json::from_str(&line).unwrap());
        }
        eventually(self.serving).await.unwrap().unwrap();
        rest
    }
}

/// `t://slow` says when it starts and when it is dropped, and waits for a permit between.
pub struct Gate {
    events: mpsc::UnboundedSender<&'static str>,
    pub permits: Arc<Semaphore>,
}

struct SayWhenDropped(mpsc::UnboundedSender<&'static str>);

impl Drop for SayWhenDropped {
    fn drop(&mut self) {
        let _ = self.0.send("dropped");
    }
}

pub fn gated_server() -> (Server<Gate>, mpsc::UnboundedReceiver<&'static str>) {
    let slow = async |gate: &Gate, _: ReadRequest| {
        let _guard = SayWhenDropped(gate.events.clone());
        gate.events.send("started").unwrap();
        gate.permits.acquire().await.unwrap().forget();
        "slow"
    };
    let router = ResourceRouter::new();
    router.add_route(Route::new("slow", "t://slow", slow).with_tool("slow")).unwrap();
    router
        .add_route(Route::new("quick", "t://quick", async |_: &Gate, _: ReadRequest| "quick"))
        .unwrap();
    let (events, heard) = mpsc::unbounded_channel();
    (serve(router, Gate { events, permits: Arc::new(Semaphore::new(0)) }), heard)
}

#[tokio::test]
async fn a_broken_line_is_answered_or_skipped_and_serving_goes_on() {
    let oversized = vec![b'x'; MAX_LINE_BYTES + 10];
    let deep = vec![b'['; 10_000];
    let cases: [(&[u8], Option<Value>); 12] = [
        (b"{not json", Some(json!([null, -32700]))),
        (b"\xff\xfe", Some(json!([null, -32700]))),
        (&deep, Some(json!([null, -32700]))),
        (&oversized, Some(json!([null, -32600]))),
        (b"42", Some(json!([null, -32600]))),
        (br#"["2.0",7,"ping",null,null]"#, Some(json!([null, -32600]))),
        (
            br#"{"jsonrpc":"1.0","id":7,"method":"resources/read","params":{"uri":"t://quick"}}"#,
            Some(json!([7, -32600])),
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":4}}"#,
            Some(json!([7, -32602])),
        ),
        (b" \r", None),
        (br#"{"jsonrpc":"2.0","id":7,"result":{}}"#, None),
        (br#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"echo"}}"#, None),
        (br#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":4}"#, None),
    ];
    let (server, _) = gated_server();
    for mut wire in [Wire::open(&server), Wire::initialized(&server).await] {
        for (line, expected) in &cases {
            wire.write(line).await;
            wire.write(b"\n").await;
            if let Some(expected) = expected {
                let answer = wire.receive().await;
                assert_eq!(&json!([answer["id"], answer["error"]["code"]]), expected, "{answer}");
            }
            assert_eq!(wire.ask(1, "ping", json!({})).await["result"], json!({}));
        }
        assert_eq!(wire.finish().await, [] as [Value; 0]);
    }
}

#[tokio::test]
async fn a_cancelled_request_is_dropped_and_never_answered() {
    let (server, mut events) = gated_server();
    let mut wire = Wire::initialized(&server).await;
    for (method, params) in
        [("resources/read", json!({"uri": "t://slow"})), ("tools/call", json!({"name": "slow"}))]
    {
        wire.send(request(1, method, params)).await;
        assert_eq!(eventually(events.recv()).await, Some("started"));
        wire.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})).await;
        assert_eq!(eventually(events.recv()).await, Some("dropped"));
        wire.ask(2, "resources/read", json!({"uri": "t://quick"})).await;
    }
    assert_eq!(wire.finish().await, [] as [Value; 0]);
}

#[tokio::test(start_paused = true)]
async fn at_the_end_of_input_quick_requests_are_answered_and_a_stuck_one_is_dropped() {
    let (server, mut events) = gated_server();
    let mut wire = Wire::open(&server);
    wire.write("\u{feff}".as_bytes()).await;
    wire.send(initialize()).await;
    wire.send(request(1, "resources/read", json!({"uri": "t://slow"}))).await;
    for id in 2..200 {
        wire.send(request(id, "resources/read", json!({"uri": "t://quick"}))).await;
    }
    let without_line_break = request(200, "ping", json!({})).to_string();
    wire.write(without_line_break.as_bytes()).await;

    let mut answers = wire.finish().await;
    answers.retain(|answer| answer.get("result").is_some());
    let mut answered: Vec<_> =
        answers.iter().map(|answer| answer["id"].as_u64().unwrap()).collect();
    answered.sort_unstable();
    assert_eq!(answered, (0..=200).filter(|id| *id != 1).collect::<Vec<_>>());
    assert_eq!(
        [events.recv().await, eventually(events.recv()).await],
        [Some("started"), Some("dropped")]
    );
}

#[tokio::test]
async fn the_end_of_input_closes_a_subscription_stream_with_its_result() {
    let mut wire = Wire::open(&gated_server().0);
    let filter = json!({"notifications": {"resourcesListChanged": true}});
    wire.send(request(1, "subscriptions/listen", stateless(filter))).await;
    assert_eq!(wire.receive().await["method"], "notifications/subscriptions/acknowledged");
    let rest = wire.finish().await;
    assert_eq!(
        json!([rest.len(), rest[0]["id"], rest[0]["result"]["resultType"]]),
        json!([1, 1, "complete"])
    );
}

#[tokio::test]
async fn a_client_that_stops_reading_ends_the_server() {
    let Wire { mut input, output, serving } = Wire::initialized(&gated_server().0).await;
    drop(output);
    input.write_all(format!("{}\n", request(1, "ping", json!({}))).as_bytes()).await.unwrap();
    assert!(eventually(serving).await.unwrap().is_ok());
}

#[tokio::test]
async fn log_messages_follow_the_level_that_the_client_set() {
    let logged = |lines: Vec<Value>| -> Vec<_> {
        lines.iter().filter_map(|line| line["params"]["data"].as_str().map(str::to_owned)).collect()
    };
    let server = tools::builder().with_logging().build(tools::Desk).unwrap();

    let mut session = Wire::initialized(&server).await;
    session.ask(1, "logging/setLevel", json!({"level": "warning"})).await;
    session.send(request(2, "tools/call", json!({"name": "log"}))).await;
    assert_eq!(logged(session.finish().await), ["grave"]);

    let mut unasked = Wire::open(&server);
    let answer = unasked.ask(1, "tools/call", stateless(json!({"name": "log"}))).await;
    assert_eq!(answer["result"]["content"][0]["text"], "logged");
}
