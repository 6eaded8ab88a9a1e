//! Streamable HTTP on a loopback port: its guards, identities and stopping.

use bookwheel_resources::{
    HttpOptions, HttpServer, ReadRequest, ResourceError, ResourceRouter, Route,
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    stdio::{gated_server, initialize, request, stateless},
    subscriptions,
    support::*,
};

/// A connection, and as much of the last response as has been read.
struct Exchange {
    stream: TcpStream,
    response: String,
}

fn http_request(target: &str, headers: &[&str], body: &str) -> String {
    let mut head = format!(
        "{target} HTTP/1.1\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n",
        body.len()
    );
    if !headers.iter().any(|header| header.starts_with("Host:")) {
        head += "Host: localhost\r\n";
    }
    head.extend(headers.iter().flat_map(|header| [header, "\r\n"]));
    format!("{head}\r\n{body}")
}

fn stateless_request(headers: &[&str], method: &str, params: Value) -> String {
    let mut routing =
        vec!["MCP-Protocol-Version: 2026-07-28".to_owned(), format!("Mcp-Method: {method}")];
    routing.extend(params["uri"].as_str().map(|uri| format!("Mcp-Name: {uri}")));
    let headers: Vec<_> =
        routing.iter().map(String::as_str).chain(headers.iter().copied()).collect();
    http_request("POST /mcp", &headers, &request(1, method, stateless(params)).to_string())
}

fn read_request(headers: &[&str], uri: &str) -> String {
    stateless_request(headers, "resources/read", json!({"uri": uri}))
}

impl Exchange {
    async fn send(server: &HttpServer, request: &str) -> Self {
        let stream = TcpStream::connect(server.local_addr()).await.unwrap();
        Self { stream, response: String::new() }.then(request).await
    }

    /// Sends the next request on the same connection.
    async fn then(mut self, request: &str) -> Self {
        self.stream.write_all(request.as_bytes()).await.unwrap();
        self.response.clear();
        self
    }

    async fn start(server: &HttpServer, target: &str, headers: &[&str], body: &str) -> Self {
        Self::send(server, &http_request(target, headers, body)).await
    }

    async fn post(server: &HttpServer, headers: &[&str], message: Value) -> Self {
        Self::start(server, "POST /mcp", headers, &message.to_string()).await
    }

    async fn stateless(server: &HttpServer, headers: &[&str], method: &str, params: Value) -> Self {
        Self::send(server, &stateless_request(headers, method, params)).await
    }

    /// The status line and the body of a response that has a `Content-Length`.
    async fn whole(&mut self) -> (String, String) {
        let (head, _) = self.expect("\r\n\r\n").await.split_once("\r\n\r\n").unwrap();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let (status, start) = (head.lines().next().unwrap().to_owned(), head.len() + 4);
        let end = start + length.parse::<usize>().unwrap();
        let mut rest = vec![0; end - self.response.len()];
        eventually(self.stream.read_exact(&mut rest)).await.unwrap();
        (status, self.response[start..].to_owned() + str::from_utf8(&rest).unwrap())
    }

    async fn expect(&mut self, text: &str) -> &str {
        while !self.response.contains(text) {
            let mut chunk = Vec::with_capacity(4096);
            let count = eventually(self.stream.read_buf(&mut chunk)).await.unwrap();
            assert!(count > 0, "{:?} lacks {text:?}", self.response);
            self.response += str::from_utf8(&chunk).unwrap();
        }
        &self.response
    }
}

/// Opens a session of the older revisions, and gives the header that names it.
async fn open_session(server: &HttpServer) -> String {
    let mut opening = Exchange::post(server, &[], initialize()).await;
    let response = opening.expect("serverInfo").await;
    let header =
        response.lines().find(|line| line.starts_with("mcp-session-id")).unwrap().to_owned();
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    Exchange::post(server, &[&header], initialized).await.expect("202 Accepted").await;
    header
}

#[tokio::test]
async fn the_guards_answer_with_their_status() {
    const TOKEN: &str = "Authorization: Bearer secret";
    let options = HttpOptions::new()
        .with_token("secret")
        .with_allowed_host("docs.example.com")
        .with_allowed_origin("https://app.example.com:443")
        .with_max_body_bytes(1000);
    let server = subscriptions::server().serve_http("127.0.0.1:0", options).await.unwrap();
    let own_origin = format!("Origin: http://localhost:{}", server.local_addr().port());
    let cases: [(&[&str], &str); 13] = [
        (&[TOKEN], "200 OK"),
        (&["Authorization: bearer secret"], "200 OK"),
        (&[TOKEN, &own_origin], "200 OK"),
        (&[TOKEN, "Host: docs.example.com:8000", "Origin: https://app.example.com"], "200 OK"),
        (&[], "401 Unauthorized"),
        (&[], "www-authenticate: Bearer"),
        (&["Authorization: Bearer secre"], r#"error="invalid_token""#),
        (&["Authorization: Basic secret"], "401 Unauthorized"),
        (&[TOKEN, "Host: other.example.com"], "403 Forbidden"),
        (&[TOKEN, "Origin: https://other.example.com"], "403 Forbidden"),
        (&[TOKEN, "Origin: http://localhost:1"], "403 Forbidden"),
        (&[TOKEN, "Origin: null"], "403 Forbidden"),
        (&["Origin: https://other.example.com"], "403 Forbidden"),
    ];
    for (headers, expected) in cases {
        Exchange::post(&server, headers, initialize()).await.expect(expected).await;
    }
    Exchange::start(&server, "POST /mcp", &[TOKEN], &" ".repeat(1001))
        .await
        .expect("HTTP/1.1 413")
        .await;
    Exchange::start(&server, "GET /mcp", &[], "").await.expect("401 Unauthorized").await;
    Exchange::start(&server, "GET /", &[TOKEN], "").await.expect("404 Not Found").await;
}

#[tokio::test]
async fn what_the_bearer_hook_returns_reaches_the_handler() {
    #[derive(Clone)]
    struct Member(String);
    let who =
        async |_: &(), request: ReadRequest| Some(request.caller().identity::<Member>()?.0.clone());
    let router = ResourceRouter::new().with_route(Route::new("who", "t://who", who)).unwrap();
    let options = HttpOptions::new().with_bearer(async |token: String| {
        token.strip_prefix("key-").map(|name| Member(name.into()))
    });
    let server = serve(router, ()).serve_http("127.0.0.1:0", options).await.unwrap();
    for (header, expected) in [
        ("Authorization: Bearer key-kim", r#""text":"kim""#),
        ("Authorization: Bearer kim", "401 Unauthorized"),
    ] {
        Exchange::stateless(&server, &[header], "resources/read", json!({"uri": "t://who"}))
            .await
            .expect(expected)
            .await;
    }
}

#[tokio::test]
async fn updates_reach_a_session_and_a_stream_and_stopping_ends_both() {
    let mcp = subscriptions::server();
    let server = mcp.serve_http("127.0.0.1:0", HttpOptions::new()).await.unwrap();
    let session = open_session(&server).await;
    let mut events = Exchange::start(&server, "GET /mcp", &[&session], "").await;
    events.expect("200 OK").await;
    let subscribe = request(1, "resources/subscribe", json!({"uri": "doc://a"}));
    Exchange::post(&server, &[&session], subscribe).await.expect(r#""result":{}"#).await;
    let filter = json!({"notifications": {"resourceSubscriptions": ["doc://a"]}});
    let mut stream = Exchange::stateless(&server, &[], "subscriptions/listen", filter).await;
    stream.expect("acknowledged").await;

    mcp.notifier().updated("doc://a");
    events.expect("notifications/resources/updated").await;
    stream.expect("notifications/resources/updated").await;

    eventually(server.stop()).await;
    stream.expect(r#""resultType":"complete""#).await;
    events.expect("\r\n0\r\n\r\n").await;
}

#[tokio::test]
async fn stopping_lets_open_requests_finish() {
    let (mcp, mut events) = gated_server();
    let server = mcp.serve_http("127.0.0.1:0", HttpOptions::new()).await.unwrap();
    let (address, session) = (server.local_addr(), open_session(&server).await);
    let slow = json!({"uri": "t://slow"});
    let open = [
        Exchange::post(&server, &[&session], request(1, "resources/read", slow.clone())).await,
        Exchange::stateless(&server, &[], "resources/read", slow).await,
    ];
    for _ in &open {
        assert_eq!(eventually(events.recv()).await, Some("started"));
    }
    let stopped = tokio::spawn(server.stop());
    eventually(async { while TcpStream::connect(address).await.is_ok() {} }).await;

    mcp.state().permits.add_permits(open.len());
    for mut exchange in open {
        exchange.expect(r#""text":"slow""#).await;
    }
    eventually(stopped).await.unwrap();
}

#[tokio::test]
async fn hanging_up_cancels_a_stateless_request() {
    let (mcp, mut events) = gated_server();
    let server = mcp.serve_http("127.0.0.1:0", HttpOptions::new()).await.unwrap();
    for earlier in [http_request("GET /", &[], ""), read_request(&[], "t://quick")] {
        let mut connection = Exchange::send(&server, &earlier).await;
        connection.whole().await;
        let open = connection.then(&read_request(&[], "t://slow")).await;
        assert_eq!(eventually(events.recv()).await, Some("started"));
        drop(open);
        assert_eq!(eventually(events.recv()).await, Some("dropped"));
    }
}

/// A connection's first read goes through `rmcp`, and later ones may take the shortcut.
#[tokio::test]
async fn a_later_read_on_a_connection_is_answered_just_as_a_first_one() {
    const KIM: &str = "Authorization: Bearer kim";
    let echo = async |_: &(), request: ReadRequest| match request.param::<u8>("n")? {
        0 => panic!("a bug in a handler"),
        n => Ok::<_, ResourceError>(json!([n, request.caller().identity::<String>()])),
    };
    let router = ResourceRouter::new().with_route(Route::new("echo", "t://{n}", echo)).unwrap();
    let options = HttpOptions::new()
        .with_bearer(async |token: String| (token.len() == 3).then_some(token))
        .with_max_body_bytes(1000);
    let server = serve(router, ()).serve_http("127.0.0.1:0", options).await.unwrap();
    let good = read_request(&[KIM], "t://1");
    for (request, expected) in [
        (read_request(&[KIM], "t://2"), r#"[2,\"kim\"]"#),
        (read_request(&["Authorization: Bearer lee"], "t://2"), r#"[2,\"lee\"]"#),
        (read_request(&[KIM], "t://0"), "-32603"),
        (read_request(&[KIM], "t://x"), "-32602"),
        (read_request(&[KIM], "u://1"), "No resource"),
        (read_request(&[], "t://1"), "401"),
        (read_request(&[KIM, "Origin: https://other.example.com"], "t://1"), "403"),
        (read_request(&[KIM, "Host: other.example.com"], "t://1"), "403"),
        (read_request(&[KIM, "Mcp-Name: t://2"], "t://1"), "400"),
        (read_request(&[KIM], &format!("t://{}", "1".repeat(1000))), "413"),
        (good.replace("Mcp-Name: t://1", "Mcp-Name: t://2"), "-32020"),
        (good.replace("\"2026-07-28\"", "\"2025-11-25\""), "400"),
        (good.replace("clientCapabilities", "clientCapabilitiez"), "400"),
        (good.replace("text/event-stream", "text/plain"), "406"),
    ] {
        let as_first = Exchange::send(&server, &request).await.whole().await;
        assert_contains(&(as_first.0.clone() + &as_first.1), expected);
        let mut connection = Exchange::send(&server, &good).await;
        connection.whole().await;
        assert_eq!(connection.then(&request).await.whole().await, as_first);
    }
}
