//! `bookwheel web` and `bookwheel news`, and reading a URL. Each is itself a request for the web.

use std::io::Write;

use bookwheel_web::{Kind, Provider, Query, Web};
use serde_json::json;

use super::block_on;
use crate::failure::Outcome;
use crate::report::web as report;
use crate::terminal::{self, ADDRESS, FAINT, STRONG};
use crate::{cli, config};

fn open(providers: &[Provider]) -> Outcome<Web> {
    Ok(Web::new(config::web_settings(providers)?)?)
}

pub fn search(given: cli::Web, kind: Kind) -> Outcome {
    let cli::Web { query, num, country, since, providers, json } = given;
    let query = Query { text: query.join(" "), kind, rows: num, country, since };
    let found = block_on(open(&providers.names)?.search(&query))??;
    if json {
        let provider = found.provider.name();
        let answer = json!({"provider": provider, "results": found.rows, "notes": found.notes});
        return Ok(terminal::print_json(&answer)?);
    }
    let mut out = terminal::styled();
    for (row, number) in found.rows.iter().zip(1..) {
        writeln!(out, "{number}. {STRONG}{}{STRONG:#}", row.title)?;
        for (style, line) in [
            (ADDRESS, &row.link),
            (FAINT, &report::byline(row, kind)),
            (anstyle::Style::new(), &row.snippet),
        ] {
            if !line.is_empty() {
                writeln!(out, "   {style}{line}{style:#}")?;
            }
        }
        writeln!(out)?;
    }
    match found.rows.is_empty() {
        true => writeln!(out, "{}", report::no_results(&found))?,
        false => writeln!(out, "{FAINT}Results from {}.{FAINT:#}", found.provider)?,
    }
    found.notes.iter().for_each(|note| terminal::note(note));
    Ok(())
}

pub fn read(url: &str) -> Outcome {
    let web = open(&[])?;
    let page = block_on(web.page(&web.page_url(url)?))??;
    terminal::note(&report::page_origin(&page));
    Ok(terminal::print_text(&page.markdown)?)
}
