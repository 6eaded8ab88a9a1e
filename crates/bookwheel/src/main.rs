//! The `bookwheel` program: it owns the terminal, the environment and the MCP surface.

mod cli;
mod commands;
mod config;
mod examples;
mod failure;
mod gateway;
mod mcp;
mod report;
mod terminal;

use std::process::ExitCode;

/// Indexing and converting make many small allocations on several threads, and the system's
/// allocator is slower at those and keeps the memory afterwards.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = cli::Cli::read();
    // Does nothing unless the build has fail points, as only the tests' does.
    let _fail_points = fail::FailScenario::setup();
    let is_on_http = matches!(&cli.command, cli::Command::Serve(serve) if serve.http.is_some());
    terminal::start_logging(is_on_http && config::database_url().is_some());
    commands::run(cli).map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
