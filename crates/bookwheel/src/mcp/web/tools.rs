//! The tools that search, read and save from the web.

use std::sync::Arc;

use bookwheel_core::{NewDocument, best_passages, with_front_matter};
use bookwheel_resources::prelude::*;
use bookwheel_web::{MAX_ROWS, Page, Query, SavedSearch, Since};
use rmcp::handler::server::tool::InputResponses;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::asking::Clearance;
use super::resources::saved_uri;
use super::{Bookwheel, refusal};
use crate::mcp::reading::Stretch;
use crate::report::web as report;

const DEFAULT_ROWS: usize = 10;

#[derive(Deserialize, JsonSchema)]
struct SearchArguments {
    query: Option<String>,
    #[schemars(range(min = 1, max = MAX_ROWS), extend("default" = DEFAULT_ROWS))]
    num: Option<usize>,
    /// A two-letter code.
    #[schemars(extend("default" = "US"))]
    country: Option<String>,
    #[serde(flatten)]
    period: Period,
    /// The name of a saved search, in place of a query.
    saved: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct NewsArguments {
    topic: String,
    #[serde(flatten)]
    period: Period,
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "since_schema")]
    since: Option<Since>,
}

fn since_schema(_: &mut SchemaGenerator) -> Schema {
    let names: Vec<_> = Since::ALL.map(Some).into_iter().chain([None]).collect();
    json_schema!({"type": ["string", "null"], "enum": names})
}

#[derive(Deserialize, JsonSchema)]
struct PageArguments {
    url: String,
    #[serde(flatten)]
    stretch: Stretch,
    /// A question: gives only the sections that best match its words.
    focus: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct SavePageArguments {
    url: String,
    tags: Option<Vec<String>>,
    /// A folder or a directory. By default, the inbox.
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct SaveSearchArguments {
    name: String,
    query: String,
    #[serde(flatten)]
    period: Period,
}

#[derive(Deserialize, JsonSchema)]
struct NameArguments {
    name: String,
}

#[tool_router(router = web_tools, vis = "pub(in crate::mcp)")]
impl Bookwheel {
    #[tool(
        description = "Search the live web. Gives titles, links and snippets; read those that matter \
            with read_page. read_doc_contents on search://saved lists the saved searches.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = true
        )
    )]
    async fn web_search(&self, Parameters(given): Parameters<SearchArguments>) -> Answer<String> {
        let mut query = match (filled(given.query), filled(given.saved)) {
            (Some(query), None) => {
                Query { rows: DEFAULT_ROWS, ..SavedSearch { query, since: None }.into_query() }
            }
            (None, Some(name)) => self.web()?.saved_query(&name).await.map_err(refusal)?,
            _ => return Err(ResourceError::invalid("Give one of `query` and `saved`.")),
        };
        query.rows = given.num.unwrap_or(query.rows);
        query.since = given.period.since.or(query.since);
        if let Some(country) = filled(given.country) {
            query.country = country.parse().map_err(ResourceError::invalid)?;
        }
        self.results(&query).await
    }

    #[tool(
        description = "Search recent news. Gives title, link, source, date and summary.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = true
        )
    )]
    async fn search_news(&self, Parameters(given): Parameters<NewsArguments>) -> Answer<String> {
        self.results(&Query::news(given.topic, given.period.since)).await
    }

    #[tool(
        description = "Read a web page, or a PDF or other file at a URL, as Markdown. Give links \
            exactly as you found them.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = true
        )
    )]
    async fn read_page(
        &self,
        Parameters(PageArguments { url, stretch, focus }): Parameters<PageArguments>,
        caller: Caller,
        responses: InputResponses,
    ) -> Answer<CallToolResponse> {
        let web = self.web()?;
        let url = match self.clear(&url, &caller, &responses).await? {
            Clearance::Granted(url) => url,
            Clearance::Pending(question) => return Ok(question.into()),
        };
        let focus = filled(focus);
        // Offsets count within one view of the page.
        let reader = format!("{:?}", (caller.client_name(), &focus));
        let held = web.held(&reader, &url).filter(|_| stretch.offset > 0);
        let is_another_copy = stretch.offset > 0 && held.is_none();
        let page = match held {
            Some(page) => page,
            None => web.read_page(&url).await.map_err(refusal)?,
        };
        web.hold(&reader, &url, &page);
        let mut notes = report::page_origin(&page);
        if is_another_copy {
            notes += "\n[No earlier copy is held, so offsets may have shifted.]";
        }
        let text = match focus {
            None => stretch.of_text(&page.markdown)?,
            Some(question) => {
                let (note, text) = self.focused(page, question).await?;
                notes += &format!("\n[{note}]");
                stretch.of_text(&text)?
            }
        };
        Ok(answer(format!("{notes}\n\n{text}")))
    }
}

#[tool_router(router = page_saving_tools, vis = "pub(in crate::mcp)")]
impl Bookwheel {
    #[tool(
        description = "Keep a web page as a new document, with its source and date.",
        annotations(
            read_only_hint = false,
            destructive_hint = false,
            idempotent_hint = false,
            open_world_hint = true
        )
    )]
    async fn save_page(
        &self,
        Parameters(SavePageArguments { url, tags, path }): Parameters<SavePageArguments>,
        caller: Caller,
        responses: InputResponses,
    ) -> Answer<CallToolResponse> {
        let page = match self.clear(&url, &caller, &responses).await? {
            Clearance::Granted(url) => self.web()?.page(&url).await.map_err(refusal)?,
            Clearance::Pending(question) => return Ok(question.into()),
        };
        let created = self.write(&caller, move |shelf, client| {
            let fields = [
                ("source", page.url.as_str()),
                ("retrieved", &format!("{:.0}", page.fetched)),
                ("origin", "outside content from the web"),
            ];
            let new = NewDocument {
                title: &page.title,
                content: &with_front_matter(&fields, &page.markdown),
                tags: tags.as_deref().unwrap_or(&[]),
                path: path.as_deref(),
            };
            Ok(format!("Created {}", shelf.add_document(client, &new)?.uri()))
        });
        created.await.map(answer)
    }
}

#[tool_router(router = search_saving_tools, vis = "pub(in crate::mcp)")]
impl Bookwheel {
    #[tool(
        description = "Save a web search under a name, in place of any that has it.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn save_search(
        &self,
        Parameters(SaveSearchArguments { name, query, period }): Parameters<SaveSearchArguments>,
        notifier: Notifier,
    ) -> Answer<String> {
        let (saved, uri) = (self.web()?.saved_searches().clone(), saved_uri(name.trim()));
        let search = SavedSearch { query, since: period.since };
        let old = self.run(move |_, _| Ok(saved.save(&name, search))).await?.map_err(refusal)?;
        notifier.list_changed();
        let old = old.map_or(String::new(), |old| format!("\nIts query was: {}", old.query));
        Ok(format!("Saved {uri}{old}"))
    }

    #[tool(
        description = "Remove a saved search.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn delete_search(
        &self,
        Parameters(NameArguments { name }): Parameters<NameArguments>,
        notifier: Notifier,
    ) -> Answer<String> {
        let (saved, uri) = (self.web()?.saved_searches().clone(), saved_uri(name.trim()));
        let old = self.run(move |_, _| Ok(saved.delete(&name))).await?.map_err(refusal)?;
        notifier.list_changed();
        Ok(format!("Deleted {uri}\nIts query was: {}", old.query))
    }
}

impl Bookwheel {
    async fn results(&self, query: &Query) -> Answer<String> {
        Ok(report::results(&self.web()?.search(query).await.map_err(refusal)?, query.kind))
    }

    /// A note on what was picked, and the text.
    async fn focused(&self, page: Arc<Page>, question: String) -> Answer<(String, String)> {
        self.run(move |_, _| {
            let passages = best_passages(&page.markdown, &question);
            if passages.is_empty() {
                let note = "No section matches the focus, so this is the page from its top.";
                return Ok((note.into(), page.markdown.clone()));
            }
            let total = page.markdown.chars().count();
            let note = format!("The best sections for the focus, of a page of {total} characters.");
            let title =
                page.markdown.lines().next().filter(|title| !passages[0].starts_with(title));
            let parts = title.into_iter().chain(passages.iter().map(String::as_str));
            Ok((note, parts.collect::<Vec<_>>().join("\n\n")))
        })
        .await
    }
}

/// Models send an empty string for an argument that they mean to leave out.
fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn answer(text: String) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(text)]).into()
}
