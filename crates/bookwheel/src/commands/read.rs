//! `bookwheel read` and `bookwheel convert`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use bookwheel_convert::{Format, MAX_FILE_BYTES, PageOrigin, Workers};
use bookwheel_core::Shelf;
use bookwheel_resources::{Caller, Content};
use bookwheel_web::Web;

use super::block_on;
use crate::failure::{Failure, Outcome};
use crate::{config, mcp, terminal};

pub fn document(shelf: &Shelf, address: &str) -> Outcome {
    let document = shelf.read(address)?;
    if let Some(old) = &document.moved_from {
        terminal::note(&format!("{} has moved to {}", old.uri(), document.id.uri()));
    }
    print(&mcp::content(&document))
}

pub fn resource(shelf: Shelf, web: Option<Web>, address: &str) -> Outcome {
    let server = mcp::server(shelf, web, true).map_err(Failure::new)?;
    let contents = block_on(server.resources().read(server.state(), address, &Caller::local()))?;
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

pub fn convert(file: &Path, main_content: bool) -> Outcome {
    let failed = |cause: &dyn std::error::Error| {
        Failure::new(format!("cannot convert {}: {cause}.", file.display()))
    };
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|it| failed(&it))?;
    let (program, arguments) = config::converter()?;
    let workers = Workers::new(program, arguments);
    let format = Format::of(&file.to_string_lossy());
    // A page that was saved from the web often has no ending, or one such as `.php`.
    let is_page =
        |it| it == Format::Html || it == Format::Text && bytes.trim_ascii().starts_with(b"<");
    if main_content && format.is_none_or(is_page) {
        let page = workers.convert_page(&bytes, &PageOrigin::default());
        return Ok(terminal::print_text(&page.map_err(|it| failed(&it))?.markdown)?);
    }
    let converted = match format.unwrap_or(Format::Text) {
        format if format.is_converted() => workers.convert(&bytes, format),
        format => bookwheel_convert::convert(&bytes, format),
    };
    Ok(terminal::print_text(&converted.map_err(|it| failed(&it))?.markdown)?)
}
