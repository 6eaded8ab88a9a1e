//! Reading the resource that a mention names, from whichever server has it.

use std::sync::Arc;

use futures::future::join_all;
use percent_encoding::{AsciiSet, utf8_percent_encode};

use super::{DOCUMENT_SCHEME, IN_PATH, IN_VALUE, Mention, decoded, names, page_in};
use crate::piece::Piece;
use crate::servers::{Listed, Server, Servers};

/// A typed name may have a fragment, and escapes of its own.
const IN_NAME: &AsciiSet = &IN_PATH.remove(b'#').remove(b'=').remove(b'%');

pub struct Found {
    pub server: Arc<Server>,
    pub uri: String,
    pub pieces: Vec<Piece>,
}

/// The error names the mention, the cause and, where there are any, the closest names.
pub async fn find(servers: &Servers, mention: &Mention) -> Result<Found, String> {
    let mut causes = Vec::new();
    for reading in &mention.readings {
        match read_name(servers, reading).await {
            Ok(found) => return Ok(found),
            Err(why) if causes.is_empty() || *reading == mention.name => {
                causes.push(format!("@{reading}: {why}"));
            }
            Err(_) => {}
        }
    }
    Err(causes.join("\n"))
}

/// A `%` is first taken as part of the name, as the menu means it, and then as an escape.
async fn read_name(servers: &Servers, name: &str) -> Result<Found, String> {
    // A server's own listing counts before any spelling of ours.
    if name.contains(':') {
        for server in servers.iter() {
            let is_it = |it: &Listed| !it.is_document && *it.name == *name;
            if server.listed().0.iter().any(|page| page.iter().any(is_it)) {
                return Ok(found(server, name, None, server.read(name).await?));
            }
        }
    }
    if name.contains('%')
        && !name.contains("://")
        && let Ok(found) = read(servers, &address(&name.replace('%', "%25"))).await
    {
        return Ok(found);
    }
    read(servers, &address(name)).await
}

/// The address at which a name, as a person writes it, is read.
pub fn address(name: &str) -> String {
    let page = page_in(name).unwrap_or(name);
    if page.starts_with("http://") || page.starts_with("https://") {
        return format!("page://web/{}", utf8_percent_encode(page, IN_VALUE));
    }
    if name.contains("://") {
        return name.replace(' ', "%20");
    }
    format!("{DOCUMENT_SCHEME}{}", utf8_percent_encode(name, IN_NAME))
}

/// Only a server that has addresses of the same scheme is asked, so no other learns of this one.
async fn read(servers: &Servers, uri: &str) -> Result<Found, String> {
    let scheme = uri.split_inclusive("://").next().unwrap_or_default().to_lowercase();
    let has_scheme = |known: &String| known.to_lowercase().starts_with(&scheme);
    let is_document = scheme == DOCUMENT_SCHEME;
    let (mut cause, mut known) = (None, Vec::new());
    let mut candidates: Vec<&Arc<Server>> = servers.iter().collect();
    candidates.sort_by_key(|server| !templates(server).iter().any(has_scheme));
    for server in candidates {
        let mut addresses = templates(server);
        if !addresses.iter().any(has_scheme) {
            addresses.extend(server.first_addresses().await);
        }
        if addresses.iter().any(has_scheme) {
            let (pieces, full) = tokio::join!(server.read(uri), full_address(server, uri));
            match pieces {
                Ok(pieces) => return Ok(found(server, uri, full, pieces)),
                Err(why) => cause = cause.or(Some(why)),
            }
        }
        known.extend(addresses);
    }
    match cause {
        // A server of documents names the closest ones itself.
        Some(cause) if is_document || scheme == "page://" => Err(cause),
        None if ["page://", "news://", "search://"].contains(&scheme.as_str()) => {
            Err("the web is off. Start the chat with --web.".into())
        }
        cause => {
            known.extend(join_all(servers.iter().map(|it| it.first_addresses())).await.concat());
            let cause = cause.unwrap_or(format!("no server has {scheme} addresses."));
            Err(cause + &closest(uri, known))
        }
    }
}

fn templates(server: &Server) -> Vec<String> {
    server.offer().templates.iter().map(|template| template.uri_template.clone()).collect()
}

fn found(server: &Arc<Server>, asked: &str, full: Option<String>, mut pieces: Vec<Piece>) -> Found {
    let uri = full.unwrap_or(asked.to_owned());
    for piece in pieces.iter_mut().filter(|piece| piece.uri.as_deref() == Some(asked)) {
        piece.uri = Some(uri.clone());
    }
    Found { server: server.clone(), uri, pieces }
}

/// A document's one full address, by which it is cited and told from others, given a short one.
async fn full_address(server: &Server, uri: &str) -> Option<String> {
    let short = uri.strip_prefix(DOCUMENT_SCHEME)?;
    // A `#` may be part of a file's name.
    for end in [short.rfind('#'), Some(short.len())].into_iter().flatten() {
        let (name, fragment) = short.split_at(end);
        let mut ids = complete_document(server, &decoded(name).replace('#', "")).await;
        ids.retain(|id| names(name, &id.replace('%', "%25")));
        if let [id] = &ids[..] {
            return Some(format!(
                "{DOCUMENT_SCHEME}{}{fragment}",
                utf8_percent_encode(id, IN_PATH)
            ));
        }
    }
    None
}

/// The server's completions of a document's id, or of its sections after `#`.
pub async fn complete_document(server: &Server, typed: &str) -> Vec<String> {
    for template in templates(server) {
        let placeholder =
            template.strip_prefix(DOCUMENT_SCHEME).and_then(|it| it.strip_suffix('}'));
        if let Some(name) = placeholder.map(|it| it.trim_start_matches(['{', '+'])) {
            return server.complete_template(&template, (name, typed), None).await;
        }
    }
    Vec::new()
}

fn closest(uri: &str, known: Vec<String>) -> String {
    let likeness = |it: &str| strsim::normalized_damerau_levenshtein(it, uri);
    let mut close: Vec<(f64, String)> = known.into_iter().map(|it| (likeness(&it), it)).collect();
    close.retain(|(likeness, address)| *likeness >= 0.5 && address != uri);
    close.sort_by(|one, other| other.0.total_cmp(&one.0).then_with(|| one.1.cmp(&other.1)));
    close.dedup();
    let close: Vec<String> = close.into_iter().take(3).map(|(_, address)| address).collect();
    if close.is_empty() { String::new() } else { format!(" The closest are: {}", close.join(", ")) }
}
