//! A model on loopback. It speaks OpenAI's two formats, Anthropic's and Ollama's, by the path.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Reply {
    Text(String),
    Calls(Vec<(&'static str, Value)>),
    /// Starts an answer, and says no more until the client hangs up.
    Stall(&'static str),
    /// Starts an answer, and hangs up.
    Break(&'static str),
    /// The reply without the last event of its stream.
    Unended(Box<Reply>),
    Status(u16, Value),
}

pub fn say(text: &str) -> Reply {
    Reply::Text(text.into())
}

pub fn call(tool: &'static str, arguments: Value) -> Reply {
    Reply::Calls(vec![(tool, arguments)])
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    /// Every string in the messages, a line each.
    pub fn text(&self) -> String {
        fn strings(value: &Value) -> String {
            match value {
                Value::String(text) => format!("{text}\n"),
                Value::Array(items) => items.iter().map(strings).collect(),
                Value::Object(fields) => fields.values().map(strings).collect(),
                _ => String::new(),
            }
        }
        strings(self.body.get("messages").unwrap_or(&self.body["input"]))
    }

    /// In OpenAI's chat format.
    pub fn tool_results(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap().iter();
        messages
            .filter(|it| it["role"] == "tool")
            .map(|it| it["content"].as_str().unwrap())
            .collect()
    }

    /// In OpenAI's chat format.
    pub fn tool_names(&self) -> Vec<&str> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
    }
}

#[derive(Default)]
struct State {
    replies: VecDeque<Reply>,
    /// What a GET of each path gives.
    files: HashMap<String, (&'static str, String)>,
    requests: Vec<Request>,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = State { replies: replies.into_iter().collect(), ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = shared.clone();
                thread::spawn(move || serve(stream, &state));
            }
        });
        Self { url, state }
    }

    pub fn add(&self, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().unwrap().replies.extend(replies);
    }

    pub fn put(&self, path: &str, mime_type: &'static str, body: impl ToString) {
        self.state.lock().unwrap().files.insert(path.into(), (mime_type, body.to_string()));
    }

    pub fn all_requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// Those for an answer.
    pub fn requests(&self) -> Vec<Request> {
        self.all_requests().into_iter().filter(|request| !request.body.is_null()).collect()
    }

    pub fn last(&self) -> Request {
        self.requests().pop().unwrap()
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let request = read_request(&stream)?;
    let (path, is_get) = (request.path.clone(), request.body.is_null());
    let mut state = state.lock().unwrap();
    state.requests.push(request);
    let head = |status: u16, mime_type: &str| {
        format!("HTTP/1.1 {status} -\r\ncontent-type: {mime_type}\r\nconnection: close\r\n\r\n")
    };
    if is_get {
        return match state.files.get(path.split('?').next().unwrap()) {
            Some((mime_type, body)) => write!(stream, "{}{body}", head(200, mime_type)),
            None => write!(stream, "{}", head(404, "text/plain")),
        };
    }
    let reply = state.replies.pop_front().unwrap_or(Reply::Status(500, json!("no reply is left")));
    let number = state.requests.len();
    drop(state);
    let (reply, left_out) = match reply {
        Reply::Unended(reply) => (*reply, 1),
        reply => (reply, 0),
    };
    let (text, calls) = match &reply {
        Reply::Unended(_) => panic!("a stream has one end"),
        Reply::Status(status, body) => {
            return write!(stream, "{}{body}", head(*status, "application/json"));
        }
        Reply::Text(text) => (text.as_str(), &[][..]),
        Reply::Stall(text) | Reply::Break(text) => (*text, &[][..]),
        Reply::Calls(calls) => ("", &calls[..]),
    };
    let calls = calls.iter().enumerate().map(|(at, it)| (format!("id_{number}_{at}"), it.0, &it.1));
    let answer = Answer { words: text.split_inclusive(' ').collect(), calls: calls.collect() };
    let (mime_type, [start, end]) = match path.as_str() {
        "/v1/chat/completions" => ("text/event-stream", answer.completions()),
        "/v1/responses" => ("text/event-stream", answer.responses()),
        "/v1/messages" => ("text/event-stream", answer.anthropic()),
        "/api/chat" => ("application/x-ndjson", answer.ollama()),
        _ => return write!(stream, "{}", head(404, "text/plain")),
    };
    write!(stream, "{}", head(200, mime_type))?;
    start.iter().try_for_each(|event| stream.write_all(event.as_bytes()))?;
    match reply {
        Reply::Stall(_) => stream.read(&mut [0]).map(drop),
        Reply::Break(_) => Ok(()),
        _ => stream.write_all(end[..end.len() - left_out].concat().as_bytes()),
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let path = lines.next().unwrap_or_default().split(' ').nth(1).unwrap_or_default().to_owned();
    let header = |line: String| line.split_once(": ").map(|it| (it.0.to_lowercase(), it.1.into()));
    let headers: HashMap<String, String> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok(Request { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// Each format gives the events of the content, and those that end the stream.
struct Answer<'a> {
    words: Vec<&'a str>,
    calls: Vec<(String, &'a str, &'a Value)>,
}

/// Arguments arrive in fragments that are not JSON by themselves. A string is sent as it is.
fn halves(arguments: &Value) -> [String; 2] {
    let mut first = arguments.as_str().map_or(arguments.to_string(), str::to_owned);
    let second = first.split_off(first.floor_char_boundary(first.len() / 2));
    [first, second]
}

fn typed(events: Vec<Value>) -> Vec<String> {
    let frame = |it: &Value| format!("event: {}\ndata: {it}\n\n", it["type"].as_str().unwrap());
    events.iter().map(frame).collect()
}

impl Answer<'_> {
    fn completions(&self) -> [Vec<String>; 2] {
        let chunk = |delta: Value, reason: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
            format!("data: {}\n\n", json!({"object": "chat.completion.chunk", "choices": [choice]}))
        };
        let mut deltas: Vec<Value> = self.words.iter().map(|it| json!({"content": it})).collect();
        for (index, (id, name, arguments)) in self.calls.iter().enumerate() {
            let [first, second] = halves(arguments);
            let function = json!({"name": name, "arguments": first});
            let opening =
                json!({"index": index, "id": id, "type": "function", "function": function});
            let rest = json!({"index": index, "function": {"arguments": second}});
            deltas.extend([opening, rest].map(|call| json!({"tool_calls": [call]})));
        }
        let reason = if self.calls.is_empty() { "stop" } else { "tool_calls" };
        let end = vec![chunk(json!({}), Some(reason)), "data: [DONE]\n\n".into()];
        [deltas.into_iter().map(|delta| chunk(delta, None)).collect(), end]
    }

    fn responses(&self) -> [Vec<String>; 2] {
        let text = |word| json!({"type": "response.output_text.delta", "delta": word});
        let mut events: Vec<Value> = self.words.iter().map(text).collect();
        for (index, (id, name, arguments)) in self.calls.iter().enumerate() {
            let item =
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": ""});
            let [added, delta] =
                ["response.output_item.added", "response.function_call_arguments.delta"];
            events.push(json!({"type": added, "output_index": index, "item": item}));
            let fragment = |it| json!({"type": delta, "output_index": index, "delta": it});
            events.extend(halves(arguments).map(fragment));
        }
        let response = json!({"id": "resp_1", "status": "completed", "model": "m", "output": []});
        [events, vec![json!({"type": "response.completed", "response": response})]].map(typed)
    }

    fn anthropic(&self) -> [Vec<String>; 2] {
        let mut events = vec![json!({"type": "message_start", "message": {"role": "assistant"}})];
        let words = self.words.iter().map(|it| json!({"type": "text_delta", "text": it})).collect();
        let mut blocks: Vec<(Value, Vec<Value>)> =
            vec![(json!({"type": "text", "text": ""}), words)];
        for (id, name, arguments) in &self.calls {
            let deltas =
                halves(arguments).map(|it| json!({"type": "input_json_delta", "partial_json": it}));
            blocks.push((
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                deltas.into(),
            ));
        }
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            let delta = |it| json!({"type": "content_block_delta", "index": index, "delta": it});
            events.extend(deltas.into_iter().map(delta));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let reason = if self.calls.is_empty() { "end_turn" } else { "tool_use" };
        let last = json!({"type": "message_delta", "delta": {"stop_reason": reason}});
        [events, vec![last, json!({"type": "message_stop"})]].map(typed)
    }

    fn ollama(&self) -> [Vec<String>; 2] {
        let line =
            |message: Value, done| format!("{}\n", json!({"message": message, "done": done}));
        let words = self.words.iter().map(|word| json!({"role": "assistant", "content": word}));
        let calls = self.calls.iter().map(|(_, name, arguments)| {
            let call = json!({"function": {"name": name, "arguments": arguments}});
            json!({"role": "assistant", "content": "", "tool_calls": [call]})
        });
        let end = line(json!({"role": "assistant", "content": ""}), true);
        [words.chain(calls).map(|message| line(message, false)).collect(), vec![end]]
    }
}
