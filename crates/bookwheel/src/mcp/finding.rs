//! The tools that find documents.

use std::fmt::Write;

use bookwheel_core::{Filter, Listing, Order, Search, parse_moment};
use bookwheel_resources::prelude::*;
use rmcp::handler::server::common::schema_for_output;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Bookwheel;
use crate::report::{self, Hits};

const LIST_PAGE: usize = 50;

#[derive(Deserialize, JsonSchema)]
struct SearchArguments {
    /// Words, a question or an identifier. Put an exact phrase in double quotes.
    query: String,
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = bookwheel_core::MAX_HITS))]
    limit: usize,
    /// A folder, directory or pattern (*.pdf). One document gives its best sections.
    path: Option<String>,
    /// Documents must have all of these.
    tags: Option<Vec<String>>,
    /// A date, or how long ago (3d).
    changed_after: Option<String>,
    /// Give every line that holds the query's text, with a total.
    #[serde(default)]
    exact: bool,
    #[serde(default)]
    offset: usize,
}

fn default_limit() -> usize {
    5
}

#[derive(Deserialize, JsonSchema)]
struct ListArguments {
    /// A folder, directory or pattern (*.pdf).
    path: Option<String>,
    tag: Option<String>,
    /// A date, or how long ago (3d). Lists the newest first.
    changed_after: Option<String>,
    /// From the page before.
    cursor: Option<String>,
}

#[tool_router(router = finding_tools, vis = "pub(super)")]
impl Bookwheel {
    #[tool(
        description = "Search the user's documents by words and meaning. Start here. Gives one hit a \
            document: the address of its best section, and a snippet. Then read the addresses that \
            matter with read_doc_contents.",
        output_schema = schema_for_output::<Hits>(),
        annotations(read_only_hint = true, destructive_hint = false, idempotent_hint = true, open_world_hint = false)
    )]
    async fn search_knowledge(
        &self,
        Parameters(given): Parameters<SearchArguments>,
    ) -> Answer<CallToolResult> {
        self.run(move |shelf, cancel| {
            let SearchArguments { query, limit, path, tags, changed_after, exact, offset } = given;
            let filter = filter(path, tags.unwrap_or_default(), changed_after)?;
            let search = Search { query, limit, offset, filter, exact, cancel: cancel.clone() };
            let hits = Hits::new(&search, shelf.search(&search)?);
            let mut result =
                CallToolResult::success(vec![ContentBlock::text(hits_as_text(&hits, offset))]);
            result.structured_content = serde_json::to_value(hits).ok();
            Ok(result)
        })
        .await
    }

    #[tool(
        description = "List documents, a page at a time, with title, date and size. Use it to browse \
            or to see what has changed; to find something, use search_knowledge.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn list_documents(&self, Parameters(given): Parameters<ListArguments>) -> Answer<String> {
        self.run(move |shelf, _| {
            let filter = filter(given.path, Vec::from_iter(given.tag), given.changed_after)?;
            let order =
                if filter.changed_after.is_some() { Order::NewestFirst } else { Order::ById };
            let cursor = given.cursor.as_deref().filter(|cursor| !cursor.is_empty());
            shelf.list(&filter, order, cursor, LIST_PAGE).map(listing_as_text)
        })
        .await
    }
}

fn filter(
    path: Option<String>,
    tags: Vec<String>,
    changed_after: Option<String>,
) -> bookwheel_core::Result<Filter> {
    let changed_after = changed_after.filter(|text| !text.is_empty());
    Ok(Filter {
        path,
        tags,
        changed_after: changed_after.as_deref().map(parse_moment).transpose()?,
    })
}

fn hits_as_text(hits: &Hits, offset: usize) -> String {
    let mut text = hits
        .total
        .map_or(String::new(), |total| format!("Total: {}.\n", report::counted(total, "line")));
    for (hit, number) in hits.hits.iter().zip(offset.saturating_add(1)..) {
        let label = report::label(&hit.title, &hit.section);
        let _ = writeln!(text, "{number}. {} ({label}, line {})", hit.uri, hit.line);
        for line in hit.snippet.lines() {
            let _ = writeln!(text, "   {line}");
        }
    }
    if let Some(offset) = hits.next_offset {
        let _ = writeln!(text, "More with offset={offset}.");
    }
    text + &hits.note
}

fn listing_as_text(listing: Listing) -> String {
    let mut text =
        format!("{} of {}.\n", listing.documents.len(), report::counted(listing.total, "document"));
    for it in &listing.documents {
        let tags: String = it.tags.iter().take(10).map(|tag| format!(" #{tag}")).collect();
        let date = it.modified.strftime("%F");
        let _ = writeln!(text, "- {} ({}, {date}, {} bytes){tags}", it.uri, it.title, it.size);
    }
    if let Some(cursor) = listing.next_cursor {
        let _ = writeln!(text, "More with cursor=\"{cursor}\"");
    }
    text + &report::pending(listing.pending).unwrap_or_default()
}
