//! `bookwheel serve`.

use std::fs;
use std::io::{ErrorKind, Write};
use std::net::SocketAddr;
use std::path::Path;

use bookwheel_core::{Settings, Shelf};
use bookwheel_resources::{HttpOptions, Server};
use bookwheel_web::Web;
use tokio::runtime::Builder;

use crate::cli::Serve;
use crate::failure::{Failure, Outcome};
use crate::mcp::{self, Bookwheel};
use crate::{config, terminal};

pub fn run(mut settings: Settings, web: Option<Web>, serve: &Serve) -> Outcome {
    settings.folders.iter_mut().for_each(|folder| folder.read_only |= serve.read_only);
    let shelf = Shelf::open(&settings)?;
    let server = mcp::server(shelf.clone(), web, serve.read_only).map_err(Failure::new)?;
    let (notifier, watched) = (server.notifier().clone(), shelf.clone());
    shelf.watch(move |changes| mcp::announce(&notifier, &watched, changes));

    let mut builder = if serve.http.is_some() {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    let runtime = builder.enable_all().build()?;
    runtime.spawn(mcp::poll(server.clone()));
    let outcome = runtime.block_on(async {
        match serve.http {
            Some(address) => on_http(&server, address, serve, &settings.data_dir).await,
            None => server.serve_stdio().await.map_err(Failure::new),
        }
    });
    // Whatever is under way is safe to drop, as it would be in a crash.
    runtime.shutdown_background();
    outcome
}

async fn on_http(
    server: &Server<Bookwheel>,
    address: SocketAddr,
    serve: &Serve,
    data_dir: &Path,
) -> Outcome {
    let file = data_dir.join("token");
    let (token, source) = match config::variable("BOOKWHEEL_TOKEN") {
        Some(token) => (token, "BOOKWHEEL_TOKEN".to_owned()),
        None => (stored_token(&file)?, file.display().to_string()),
    };
    let options = HttpOptions::new().with_token(token.trim());
    let options = serve.allow_host.iter().fold(options, HttpOptions::with_allowed_host);
    let options = serve.allow_origin.iter().fold(options, HttpOptions::with_allowed_origin);
    let stop = stop_signal()?;
    let http = server.serve_http(address, options).await.map_err(|error| {
        Failure::new(format!(
            "cannot listen on {address}: {error}. Choose another address with --http."
        ))
    })?;
    terminal::note(&format!("Serving {} with the bearer token in {source}", http.url()));
    stop.await;
    http.stop().await;
    Ok(())
}

/// Makes the token at the first start, in a file that only the user can read.
fn stored_token(file: &Path) -> Outcome<String> {
    let unusable =
        |error: std::io::Error| Failure::new(format!("cannot use {}: {error}.", file.display()));
    if !file.exists() {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(Failure::new)?;
        let mut new =
            tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file)).map_err(unusable)?;
        secret
            .iter()
            .try_for_each(|byte| write!(new, "{byte:02x}"))
            .and_then(|()| new.as_file().sync_all())?;
        match new.persist_noclobber(file) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => {
                return Err(unusable(failure.error));
            }
            _ => {}
        }
    }
    match fs::read_to_string(file).map_err(unusable)? {
        token if token.trim().is_empty() => {
            Err(Failure::new(format!("{} is empty. Delete it to get a new token.", file.display())))
        }
        token => Ok(token),
    }
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
