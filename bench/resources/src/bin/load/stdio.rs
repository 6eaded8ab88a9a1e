//! Load on standard streams: a new request for each answer.

use resources_bench::Failure;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Child,
};

use crate::messages::{INITIALIZED, Messages, check};

pub async fn load(server: &mut Child, messages: Messages, in_flight: usize) -> Result<(), Failure> {
    let mut input = server.stdin.take().ok_or("no stdin")?;
    let mut output = BufReader::new(server.stdout.take().ok_or("no stdout")?);
    let mut line = String::new();
    if messages.has_sessions() {
        input.write_all((messages.initialize() + "\n").as_bytes()).await?;
        output.read_line(&mut line).await?;
        input.write_all(format!("{INITIALIZED}\n").as_bytes()).await?;
    }
    let mut requests = (1..).map(|id| messages.read(id) + "\n");
    let mut due = in_flight;
    loop {
        // Answers that came together are replaced together.
        if output.buffer().is_empty() {
            let batch: String = requests.by_ref().take(std::mem::take(&mut due)).collect();
            input.write_all(batch.as_bytes()).await?;
        }
        line.clear();
        output.read_line(&mut line).await?;
        check(&line)?;
        due += 1;
    }
}
