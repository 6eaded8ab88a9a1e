//! Starts a server, reads from it as fast as it answers, and prints the cost as JSON (Linux only).
//!
//! `load stdio|http REVISION IN_FLIGHT SECONDS COMMAND…`; on HTTP the command is given a port last.
//! The load runs for SECONDS to warm the server up, and then for SECONDS more to measure it.

mod http;
mod messages;
mod stdio;

use std::{
    net::TcpListener,
    process::Stdio,
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use resources_bench::Failure;
use serde_json::{Value, json};
use tokio::{process::Command, sync::Notify, time::sleep};

use crate::messages::Messages;

static READS: AtomicU64 = AtomicU64::new(0);
static FIRST_READ: Notify = Notify::const_new();

fn count_read() {
    if READS.fetch_add(1, Ordering::Relaxed) == 0 {
        FIRST_READ.notify_one();
    }
}

/// User and system time of all the process's threads, past and present.
fn cpu_seconds(process: u32) -> Result<f64, Failure> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let status = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    let after_name = status.rsplit(") ").next().unwrap_or_default();
    let ticks: Result<f64, _> = after_name.split(' ').skip(11).take(2).map(str::parse::<f64>).sum();
    Ok(ticks? / TICKS_PER_SECOND)
}

async fn measure(server: u32, period: Duration) -> Result<Value, Failure> {
    let sample = || -> Result<_, Failure> {
        let reads = READS.load(Ordering::Relaxed) as f64;
        Ok((Instant::now(), [reads, cpu_seconds(server)?, cpu_seconds(std::process::id())?]))
    };
    FIRST_READ.notified().await;
    sleep(period).await;
    let (start, before) = sample()?;
    sleep(period).await;
    let (end, after) = sample()?;
    let [reads, server_cpu, generator_cpu] = [0, 1, 2].map(|at| after[at] - before[at]);
    let seconds = (end - start).as_secs_f64();
    Ok(
        json!({"reads": reads, "seconds": seconds, "server_cpu": server_cpu, "generator_cpu": generator_cpu}),
    )
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [transport, revision, in_flight, seconds, program, rest @ ..] = arguments.as_slice() else {
        return Err("usage: load stdio|http REVISION IN_FLIGHT SECONDS COMMAND…".into());
    };
    let (messages, in_flight) = (Messages::new(revision), in_flight.parse()?);
    let period = Duration::try_from_secs_f64(seconds.parse()?)?;
    let port = match transport.as_str() {
        "http" => Some(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port()),
        _ => None,
    };
    let mut server = Command::new(program)
        .args(rest)
        .args(port.map(|port| port.to_string()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let process = server.id().ok_or("the server has exited")?;
    let load = async {
        match port {
            Some(port) => http::load(port, messages, in_flight).await,
            None => stdio::load(&mut server, messages, in_flight).await,
        }
    };
    tokio::select! {
        Err(error) = load => Err(error),
        figures = measure(process, period) => figures.map(|figures| println!("{figures}")),
    }
}
