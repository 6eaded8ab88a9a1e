//! `bookwheel serve`.

use std::fs;
use std::io::{ErrorKind, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use bookwheel_core::{Access, Settings, Shelf};
use bookwheel_resources::{HttpEndpoint, HttpOptions, HttpServer, Server};
use bookwheel_web::Web;
use tokio::net::TcpListener;
use tokio::runtime::Builder;

use crate::cli::Serve;
use crate::failure::{Failure, Outcome};
use crate::gateway::{Callers, Gateway, Recipe};
use crate::mcp::{self, Bookwheel};
use crate::{config, terminal};

type WebSettings = Option<bookwheel_web::Settings>;

pub fn run(mut settings: Settings, web: WebSettings, serve: &Serve) -> Outcome {
    settings.folders.iter_mut().for_each(|folder| folder.read_only |= serve.read_only);
    let mut shelf = Shelf::open(&settings)?;
    if serve.read_only && shelf.team().is_some() {
        shelf = shelf.with_access(Access::full().without_writing())?;
    }
    let web = web.map(|settings| config::web_beside(&shelf, settings));
    let mut builder = if serve.http.is_some() {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(async {
        let Some(address) = serve.http else {
            return start(shelf, web, serve)?.serve_stdio().await.map_err(Failure::new);
        };
        let (stop, listener) = (stop_signal()?, listen(address).await?);
        let http = match shelf.team() {
            Some(_) => for_team(listener, shelf, web, serve)?,
            None => for_one(listener, &start(shelf, web, serve)?, serve, &settings.data_dir)?,
        };
        stop.await;
        http.stop().await;
        Ok(())
    });
    // Whatever is under way is safe to drop, as it would be in a crash.
    runtime.shutdown_background();
    outcome
}

fn start(shelf: Shelf, web: WebSettings, serve: &Serve) -> Outcome<Server<Bookwheel>> {
    let web = web.map(Web::new).transpose()?;
    let server = mcp::server(shelf.clone(), web, serve.read_only).map_err(Failure::new)?;
    let (notifier, watched) = (server.notifier().clone(), shelf.clone());
    shelf.watch(move |changes| mcp::announce(&notifier, &watched, changes));
    tokio::spawn(mcp::poll(server.clone()));
    Ok(server)
}

async fn listen(address: SocketAddr) -> Outcome<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| {
        Failure::new(format!(
            "cannot listen on {address}: {error}. Choose another address with --http."
        ))
    })
}

fn options(serve: &Serve) -> HttpOptions {
    let options = serve.allow_host.iter().fold(HttpOptions::new(), HttpOptions::with_allowed_host);
    serve.allow_origin.iter().fold(options, HttpOptions::with_allowed_origin)
}

fn for_one(
    listener: TcpListener,
    server: &Server<Bookwheel>,
    serve: &Serve,
    data_dir: &Path,
) -> Outcome<HttpServer> {
    let file = data_dir.join("token");
    let (token, source) = match config::variable("BOOKWHEEL_TOKEN") {
        Some(token) => (token, "BOOKWHEEL_TOKEN".to_owned()),
        None => (stored_token(&file)?, file.display().to_string()),
    };
    let endpoint =
        HttpEndpoint::new(server, listener.local_addr()?, options(serve).with_token(token.trim()));
    let http = HttpServer::start(listener, Arc::new(endpoint))?;
    terminal::note(&format!("Serving {} with the bearer token in {source}", http.url()));
    Ok(http)
}

fn for_team(
    listener: TcpListener,
    shelf: Shelf,
    web: WebSettings,
    serve: &Serve,
) -> Outcome<HttpServer> {
    let team = config::team_settings()?;
    let public_host = team.url.as_ref().and_then(|url| url.host_str());
    let callers = Arc::new(Callers::new(Recipe {
        shelf: shelf.clone(),
        web,
        is_read_only: serve.read_only,
        bound: listener.local_addr()?,
        options: public_host.into_iter().fold(options(serve), HttpOptions::with_allowed_host),
        requests_per_minute: team.requests_per_minute,
    }));
    let operator = config::variable("BOOKWHEEL_TOKEN");
    let gateway =
        Gateway::new(shelf.clone(), callers.clone(), team, operator.as_deref().map(str::trim));
    let gateway = Arc::new(gateway?);
    tokio::spawn(gateway.clone().sweep());
    let http = HttpServer::start(listener, gateway)?;
    tracing::info!("Serving {} from the database", http.url());
    shelf.watch(move |changes| callers.announce(changes));
    Ok(http)
}

/// Makes the token at the first start, in a file that only the user can read.
fn stored_token(file: &Path) -> Outcome<String> {
    let unusable =
        |error: std::io::Error| Failure::new(format!("cannot use {}: {error}.", file.display()));
    if !file.exists() {
        let mut new =
            tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file)).map_err(unusable)?;
        new.write_all(bookwheel_core::new_secret()?.as_bytes())?;
        new.as_file().sync_all()?;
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
