//! An HTTP server on loopback that records what it is asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use bookwheel_web::Url;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As sent: to a proxy, it is a whole URL.
    pub target: String,
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    /// The query's parameters, or the fields of the JSON body.
    pub fields: Value,
}

#[derive(Clone)]
pub struct Response {
    /// `None` never answers.
    status: Option<u16>,
    headers: String,
    body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: Some(status), headers: String::new(), body: body.into() }
            .with("Content-Type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, "text/html", body)
    }

    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, "text/markdown", body)
    }

    pub fn status(status: u16) -> Self {
        Self::new(status, "text/html", "<html><body><h1>Sorry</h1></body></html>")
    }

    pub fn redirect(location: &str) -> Self {
        Self::status(302).with("Location", location)
    }

    pub fn stall() -> Self {
        Self { status: None, ..Self::text("") }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

type Handler = Box<dyn FnMut(&Request) -> Response + Send>;

struct State {
    handler: Handler,
    requests: Vec<Request>,
}

pub struct Mock {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start(handler: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state =
            Arc::new(Mutex::new(State { handler: Box::new(handler), requests: Vec::new() }));
        let mock = Self { address: listener.local_addr().unwrap(), state: state.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || answer(&stream, &state));
            }
        });
        mock
    }

    pub fn always(response: Response) -> Self {
        Self::start(move |_| response.clone())
    }

    /// Answers in this way from now on, and forgets what was asked before.
    pub fn answer_with(&self, handler: impl FnMut(&Request) -> Response + Send + 'static) {
        *self.state.lock().unwrap() = State { handler: Box::new(handler), requests: Vec::new() };
    }

    pub fn answer(&self, response: Response) {
        self.answer_with(move |_| response.clone());
    }

    pub fn host(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.path).collect()
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let request = read(stream)?;
    let Response { status, headers, body } = {
        let mut state = state.lock().unwrap();
        state.requests.push(request.clone());
        (state.handler)(&request)
    };
    let Some(status) = status else { return stream.read(&mut [0]).map(drop) };
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {length}\r\n");
    stream.write_all(&[head.as_bytes(), headers.as_bytes(), b"\r\n", &body].concat())
}

fn read(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let first: Vec<_> = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').collect();
    let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        headers.map(|(name, it)| (name.to_lowercase(), it.into())).collect();
    let length = headers.get("content-length").map_or(0, |it: &String| it.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    let url = Url::parse("http://mock.invalid").unwrap().join(first[1]).unwrap();
    let fields = serde_json::from_slice(&body).unwrap_or_else(|_| url.query_pairs().collect());
    let (method, target, path) = (first[0].into(), first[1].into(), url.path().into());
    Ok(Request { method, target, path, headers, fields })
}
