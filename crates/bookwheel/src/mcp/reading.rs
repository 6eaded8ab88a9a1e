//! The tools that turn an address into text, a stretch at a time.

use bookwheel_core::{Body, Document, Window, is_document_reference};
use bookwheel_resources::prelude::*;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Deserialize;

use super::resources::content;
use super::{Bookwheel, refusal};
use crate::report::bullets;

/// What the common models take as one image, before base64.
const MAX_BLOB_BYTES: usize = 3_750_000;
const VIEWABLE: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

#[derive(Deserialize, JsonSchema)]
struct ReadArguments {
    /// An id (folder/path.md), a file's name or an address, with #section, #L10-L20 or #page=3 for a part.
    doc_id: String,
    #[serde(flatten)]
    stretch: Stretch,
}

#[derive(Deserialize, JsonSchema)]
struct CommitArguments {
    /// FOLDER/REV (notes/HEAD~1), a hash, or a commit's web URL.
    commit: String,
    #[serde(flatten)]
    stretch: Stretch,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Stretch {
    #[serde(default = "default_max_chars")]
    #[schemars(range(min = 1))]
    max_chars: usize,
    /// In characters; a cut answer gives the next.
    #[serde(default)]
    pub offset: usize,
}

fn default_max_chars() -> usize {
    15_000
}

#[tool_router(router = reading_tools, vis = "pub(super)")]
impl Bookwheel {
    #[tool(
        description = "Read a document or a part of one, usually at an address from search_knowledge. \
            Also reads docs://outline/ID (sections, links), docs://history/ID, docs://tags and docs://status.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn read_doc_contents(
        &self,
        Parameters(ReadArguments { doc_id, stretch }): Parameters<ReadArguments>,
        resources: ResourceRouter<Self>,
        caller: Caller,
    ) -> Answer<CallToolResult> {
        let blocks = if !is_document_reference(&doc_id) {
            self.refuse_network(&doc_id)?;
            let contents = resources.read(self, &doc_id, &caller).await?;
            contents
                .into_iter()
                .map(|content| stretch.of_content(content))
                .collect::<Answer<_>>()?
        } else {
            self.run(move |shelf, _| shelf.read(&doc_id).map(|it| stretch.of_document(&it)))
                .await??
        };
        Ok(CallToolResult::success(blocks))
    }

    #[tool(
        description = "Read a git commit: its message, author, files and diff.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn read_commit(&self, Parameters(given): Parameters<CommitArguments>) -> Answer<String> {
        given.stretch.of_text(&self.commit(given.commit).await?)
    }
}

impl Stretch {
    fn window(self, text: &str) -> Answer<Window<'_>> {
        Window::of(text, self.offset, self.max_chars).map_err(refusal)
    }

    fn cut_note(self, window: &Window<'_>) -> Option<String> {
        let (from, total) = (self.offset, window.total);
        window.next.map(|next| {
            format!("Cut: characters {from} to {next} of {total}. Go on with offset={next}")
        })
    }

    pub fn of_text(self, text: &str) -> Answer<String> {
        let window = self.window(text)?;
        Ok(window.text.to_owned()
            + &self.cut_note(&window).map_or(String::new(), |it| format!("\n\n[{it}.]")))
    }

    fn of_content(self, content: Content) -> Answer<ContentBlock> {
        let (mime_type, size) = (content.mime_type(), content.as_bytes().len());
        let svg = || {
            std::str::from_utf8(content.as_bytes()).ok().filter(|_| mime_type == "image/svg+xml")
        };
        if let Some(text) = content.as_text().or_else(svg) {
            return self.of_text(text).map(ContentBlock::text);
        }
        // A model's provider refuses the whole conversation over an image that it cannot take.
        if size > MAX_BLOB_BYTES
            || (mime_type.starts_with("image/") && !VIEWABLE.contains(&mime_type))
        {
            return Err(ResourceError::invalid(format!(
                "This is {size} bytes of {mime_type}. A tool gives files of up to {MAX_BLOB_BYTES} \
                 bytes, and images as PNG, JPEG, GIF or WebP. Ask the user to attach it."
            )));
        }
        Ok(content.into())
    }

    fn of_document(self, document: &Document) -> Answer<Vec<ContentBlock>> {
        let moved = document
            .moved_from
            .as_ref()
            .map_or(String::new(), |old| format!("{} has moved to ", old.uri()));
        let mut notes = format!("[{moved}{} version: {}]", document.uri(), document.version);
        let Body::Text(text) = document.body() else {
            return Ok(vec![self.of_content(content(document))?, ContentBlock::text(notes)]);
        };
        let window = self.window(text)?;
        let mut header = document.repeated_header(window.start).unwrap_or("");
        // What a model may copy into an edit must be the file's own text.
        if !header.is_empty() && !document.is_converted() {
            notes += &format!(
                "\n[The table's header, from further up: {}]",
                header.lines().next().unwrap_or("")
            );
            header = "";
        }
        if let Some(cut) = self.cut_note(&window) {
            let outline = outline(document);
            let or_section = if outline.is_empty() { "" } else { ", or read one of its sections:" };
            notes += &format!("\n[{cut}{or_section}{outline}]");
        }
        let gap = if window.text.ends_with('\n') { "\n" } else { "\n\n" };
        Ok(vec![ContentBlock::text([header, window.text, gap, &notes].concat())])
    }
}

/// As many levels of headings as fit in a short list.
fn outline(document: &Document) -> String {
    const SHORT: usize = 50;
    let mut headings = document.headings();
    for level in (3..=6).rev() {
        if headings.len() > SHORT && headings.iter().filter(|it| it.level < level).count() > 1 {
            headings.retain(|heading| heading.level < level);
        }
    }
    bullets(headings.iter().map(|it| format!("#{} ({} bytes)", it.slug, it.size)))
}
