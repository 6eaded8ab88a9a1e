//! Pages, news and saved searches as resources, and the checks for their subscribers.

use bookwheel_core::fuzzy;
use bookwheel_resources::UriTemplate;
use bookwheel_resources::prelude::*;
use bookwheel_web::{Kind, SavedSearch, Subject};
use percent_encoding::percent_decode_str;
use serde::Serialize;

use super::{Bookwheel, refusal};
use crate::report::web as report;

const SAVED: &str = "search://saved";

#[derive(Serialize)]
struct Listed {
    uri: String,
    name: String,
    #[serde(flatten)]
    search: SavedSearch,
}

#[resource_router(router = web_resources, vis = "pub(in crate::mcp)")]
impl Bookwheel {
    /// The saved web searches, with their queries.
    #[resource("search://saved", title = "Saved searches", mime_type = "application/json")]
    async fn saved_searches(&self) -> Answer<Content> {
        let all = self.web()?.read_saved_list().await.map_err(refusal)?.into_iter();
        let all = all.map(|(name, search)| Listed { uri: saved_uri(&name), name, search });
        Content::json(&all.collect::<Vec<_>>())
    }

    /// Fresh results of a saved web search.
    #[resource("search://saved/{name}", title = "Saved search", mime_type = "text/markdown", list = Self::list_saved, complete(name = Self::complete_saved))]
    async fn saved_search(&self, name: String) -> Answer<String> {
        Ok(report::results(&self.web()?.read_saved(&name).await.map_err(refusal)?, Kind::Web))
    }

    /// Recent news on a topic: title, source, date, link and summary.
    #[resource("news://{topic}", title = "News", mime_type = "text/markdown")]
    async fn news(&self, topic: String) -> Answer<String> {
        Ok(report::results(&self.web()?.read_news(&topic).await.map_err(refusal)?, Kind::News))
    }

    /// A web page's main text. Percent-encode the URL.
    #[resource("page://web/{url}", title = "Web page", mime_type = "text/markdown")]
    async fn page(&self, url: String) -> Answer<String> {
        let web = self.web()?;
        let url = web.page_url(&url).map_err(refusal)?;
        let page = web.read_page(&url).await.map_err(refusal)?;
        self.leaks.trust(url.as_str());
        Ok(format!("{}\n\n{}", report::page_origin(&page), page.markdown))
    }

    /// The same as page://web/, but some hosts put the URL into lower case.
    #[resource("page://{url}", title = "Web page, short form", mime_type = "text/markdown")]
    async fn page_in_short(&self, url: String) -> Answer<String> {
        self.page(url).await
    }
}

impl Bookwheel {
    /// A damaged file must not hide the documents that are listed after these.
    async fn saved_or_configured(&self) -> Answer<Vec<(String, SavedSearch)>> {
        let saved = self.web()?.saved_searches().clone();
        let all = self.run(move |_, _| {
            let all = saved.all().inspect_err(|error| tracing::warn!("{error}"));
            Ok(all.unwrap_or_else(|_| saved.configured().clone()))
        });
        Ok(all.await?.into_iter().collect())
    }

    async fn list_saved(&self, request: ListRequest) -> Answer<Page> {
        request.page(self.saved_or_configured().await?.into_iter().map(|(name, search)| {
            Resource::new(saved_uri(&name), name).with_description(search.query)
        }))
    }

    async fn complete_saved(&self, request: CompletionRequest) -> Answer<Completions> {
        let names = self.saved_or_configured().await?.into_iter().map(|(name, _)| name);
        Ok(Completions::new(fuzzy(&request.value, names)))
    }
}

pub(super) fn saved_uri(name: &str) -> String {
    let template: UriTemplate = "search://saved/{name}".parse().expect("the template is valid");
    template.expand(|_| Some(name))
}

/// The decoded rest of an address that starts with `prefix`, in any letter case.
fn after(address: &str, prefix: &str) -> Option<String> {
    let (start, rest) = address.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then(|| percent_decode_str(rest).decode_utf8_lossy().into())
}

/// Whether only the web has a resource of this scheme.
pub fn is_web_address(address: &str) -> bool {
    ["page://", "news://", "search://"].iter().any(|scheme| after(address, scheme).is_some())
}

pub(super) fn is_saved_list(address: &str) -> bool {
    subject(address) == Some(Subject::SavedList)
}

/// The tool for an address that may need the network.
pub(super) fn tool_for(address: &str) -> Option<&'static str> {
    if after(address, "commit://").is_some_and(|it| bookwheel_web::parse_url(&it).is_ok()) {
        return Some("read_commit");
    }
    let tools = [
        ("page://", "read_page"),
        ("http://", "read_page"),
        ("https://", "read_page"),
        ("news://", "search_news"),
        ("search://saved/", "web_search with `saved`"),
    ];
    tools.into_iter().find(|(prefix, _)| after(address, prefix).is_some()).map(|(_, tool)| tool)
}

fn subject(address: &str) -> Option<Subject> {
    if let Some(url) = after(address, "page://web/").or_else(|| after(address, "page://")) {
        return bookwheel_web::parse_url(&url).ok().map(Subject::Page);
    }
    if let Some(topic) = after(address, "news://") {
        return Some(Subject::News(topic.to_lowercase()));
    }
    Some(match after(address, SAVED)?.strip_prefix('/') {
        Some(name) => Subject::Saved(name.to_lowercase()),
        None => Subject::SavedList,
    })
}

/// Checks what the server's clients subscribe to, and tells them of changes. With the web off, it
/// ends at once.
pub async fn poll(server: Server<Bookwheel>) {
    let Some(web) = &server.state().web else { return };
    let notifier = server.notifier();
    web.poll(
        || notifier.subscriptions().iter().filter_map(|address| subject(address)).collect(),
        || notifier.subscribed(),
        |changed| notifier.updated_where(|address| subject(address).as_ref() == Some(changed)),
    )
    .await;
}
