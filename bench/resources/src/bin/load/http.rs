//! Load on Streamable HTTP: one kept-alive connection for each request in flight, in one session.

use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::{
    HeaderMap, Request,
    body::Bytes,
    client::conn::http1::{SendRequest, handshake},
};
use hyper_util::rt::TokioIo;
use resources_bench::Failure;
use tokio::{
    net::TcpStream,
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::messages::{INITIALIZED, Messages, address, check};

const SESSION: &str = "mcp-session-id";

type Connection = SendRequest<Full<Bytes>>;

pub async fn load(port: u16, messages: Messages, in_flight: usize) -> Result<(), Failure> {
    let mut headers = HeaderMap::new();
    headers.insert("host", format!("127.0.0.1:{port}").parse()?);
    headers.insert("content-type", "application/json".parse()?);
    headers.insert("accept", "application/json, text/event-stream".parse()?);
    headers.insert("mcp-protocol-version", messages.revision.parse()?);
    if messages.has_sessions() {
        let mut connection = connect(port).await?;
        let (answered, _) = post(&mut connection, headers.clone(), messages.initialize()).await?;
        headers
            .insert(SESSION, answered.get(SESSION).ok_or("the server opened no session")?.clone());
        post(&mut connection, headers.clone(), INITIALIZED.to_owned()).await?;
    }
    let mut readers = JoinSet::new();
    for first in 1..=in_flight {
        let (mut connection, headers, messages) =
            (connect(port).await?, headers.clone(), messages.clone());
        readers.spawn(async move {
            for id in (first..).step_by(in_flight) {
                let mut headers = headers.clone();
                if !messages.has_sessions() {
                    headers.insert("mcp-method", "resources/read".parse()?);
                    headers.insert("mcp-name", address(id).parse()?);
                }
                let (_, answer) = post(&mut connection, headers, messages.read(id)).await?;
                check(str::from_utf8(&answer)?)?;
            }
            Ok(())
        });
    }
    readers.join_next().await.ok_or("nothing is in flight")??
}

/// Waits for the server to listen.
async fn connect(port: u16) -> Result<Connection, Failure> {
    let attempts = async {
        loop {
            match TcpStream::connect(("127.0.0.1", port)).await {
                Ok(stream) => return stream,
                Err(_) => sleep(Duration::from_millis(50)).await,
            }
        }
    };
    let stream = timeout(Duration::from_secs(60), attempts).await?;
    stream.set_nodelay(true)?;
    let (connection, driver) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(driver);
    Ok(connection)
}

async fn post(
    connection: &mut Connection,
    headers: HeaderMap,
    body: String,
) -> Result<(HeaderMap, Bytes), Failure> {
    let mut request = Request::post("/mcp").body(Full::from(body))?;
    *request.headers_mut() = headers;
    connection.ready().await?;
    let (head, body) = connection.send_request(request).await?.into_parts();
    Ok((head.headers, body.collect().await?.to_bytes()))
}
