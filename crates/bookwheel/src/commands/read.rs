//! `bookwheel read` and `bookwheel convert`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use bookwheel_convert::{Format, MAX_FILE_BYTES, Workers};
use bookwheel_core::Shelf;
use bookwheel_resources::{Caller, Content};

use crate::failure::{Failure, Outcome};
use crate::{config, mcp, terminal};

pub fn run(shelf: Shelf, address: &str) -> Outcome {
    if bookwheel_core::is_document_reference(address) {
        let document = shelf.read(address)?;
        if let Some(old) = &document.moved_from {
            terminal::note(&format!("{} has moved to {}", old.uri(), document.id.uri()));
        }
        return print(&mcp::content(&document));
    }
    let server = mcp::server(shelf).map_err(Failure::new)?;
    let caller = Caller::local();
    let read = server.resources().read(server.state(), address, &caller);
    let contents = tokio::runtime::Builder::new_current_thread().build()?.block_on(read);
    contents.map_err(Failure::new)?.iter().try_for_each(print)
}

fn print(content: &Content) -> Outcome {
    match content.as_text() {
        Some(text) => Ok(terminal::print_text(text)?),
        None if io::stdout().is_terminal() => Err(Failure::new(format!(
            "this is {}, which a terminal cannot show. Send it to a file with `> FILE`.",
            content.mime_type()
        ))),
        None => Ok(io::stdout().write_all(content.as_bytes())?),
    }
}

pub fn convert(file: &Path) -> Outcome {
    let failed = |cause: &dyn std::error::Error| {
        Failure::new(format!("cannot convert {}: {cause}.", file.display()))
    };
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|it| failed(&it))?;
    let format = Format::of(&file.to_string_lossy()).unwrap_or(Format::Text);
    let converted = match format.is_converted() {
        true => {
            let (program, arguments) = config::converter()?;
            Workers::new(program, arguments).convert(&bytes, format)
        }
        false => bookwheel_convert::convert(&bytes, format),
    };
    Ok(terminal::print_text(&converted.map_err(|it| failed(&it))?.markdown)?)
}
