//! The fixture that the official MCP conformance suite expects. The suite fixes its names and texts.
//!
//! `cargo run -p bookwheel-resources --example conformance -- --http 127.0.0.1:3001`

#![expect(deprecated, reason = "the suite covers logging, sampling and roots")]

mod input_required;
mod prompts;
mod questions;
mod resources;
mod tools;

use bookwheel_resources::{CompletionRequest, HttpOptions, Server};
use rmcp::model::RequestStateCodec;

/// A PNG of one red pixel.
const PIXEL: &[u8] = include_bytes!("pixel.png");

struct Fixture {
    /// Signs the state that a client carries between the rounds of a request.
    codec: RequestStateCodec,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let codec = RequestStateCodec::try_new(uuid::Uuid::new_v4().to_string())?;
    let complete =
        async |_: &Fixture, typed: CompletionRequest| typed.matching(["paris", "park", "party"]);
    let server = Server::builder("conformance-fixture", env!("CARGO_PKG_VERSION"))
        .with_resources(Fixture::resource_router()?)
        .with_tools(Fixture::tool_router())
        .with_tools(Fixture::input_required_tools())
        .with_prompts(Fixture::prompt_router())
        .with_prompt_completer("test_prompt_with_arguments", "arg1", complete)
        .with_logging()
        .build(Fixture { codec })?;

    match std::env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [] => server.serve_stdio().await?,
        [flag, address] if flag == "--http" => {
            let listening = server.serve_http(address.as_str(), HttpOptions::new()).await?;
            eprintln!("Serving {}", listening.url());
            tokio::signal::ctrl_c().await?;
            listening.stop().await;
        }
        _ => return Err("usage: conformance [--http ADDR]".into()),
    }
    Ok(())
}
