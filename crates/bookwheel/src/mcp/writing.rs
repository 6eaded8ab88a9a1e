//! The tools that change documents.

use bookwheel_core::{DocId, Edited, NewDocument, Restore, Retag, SectionWrite, Shelf, WriteMode};
use bookwheel_resources::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Bookwheel;
use crate::report::{self, bullets, counted};

const MAX_DIFF_BYTES: usize = 4000;

#[derive(Deserialize, JsonSchema)]
struct AddArguments {
    title: String,
    /// Markdown.
    content: String,
    tags: Option<Vec<String>>,
    /// A folder, a directory, or a file's name with its ending. By default, the inbox.
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct EditArguments {
    doc_id: String,
    /// The text to replace, exactly as a read shows it.
    old_str: String,
    new_str: String,
    #[serde(default)]
    replace_all: bool,
}

#[derive(Deserialize, JsonSchema)]
struct SectionArguments {
    /// With #section for that section.
    doc_id: String,
    content: String,
    #[serde(default)]
    mode: Mode,
    /// Make the document or section if it is missing.
    #[serde(default)]
    create: bool,
    /// The version that read_doc_contents showed. Needed to replace.
    version: Option<String>,
}

#[derive(Default, serde::Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Mode {
    #[default]
    Append,
    Replace,
}

#[derive(Deserialize, JsonSchema)]
struct TagArguments {
    doc_ids: Option<Vec<String>>,
    /// Every document that has this tag.
    with_tag: Option<String>,
    add: Option<Vec<String>>,
    remove: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct MoveArguments {
    doc_id: String,
    /// The whole new id (folder/dir/name.md), or a directory that ends in /.
    to: String,
}

#[derive(Deserialize, JsonSchema)]
struct DeleteArguments {
    doc_id: String,
}

#[derive(Deserialize, JsonSchema)]
struct RestoreArguments {
    doc_id: String,
    /// Go to this revision from docs://history/ID instead.
    revision: Option<i64>,
    /// Undo this change from the history instead.
    change: Option<i64>,
}

#[tool_router(router = writing_tools, vis = "pub(super)")]
impl Bookwheel {
    #[tool(
        description = "Create a new document. Never overwrites. Search first: to add to one that exists, use write_section.",
        annotations(
            read_only_hint = false,
            destructive_hint = false,
            idempotent_hint = false,
            open_world_hint = false
        )
    )]
    async fn add_document(
        &self,
        Parameters(given): Parameters<AddArguments>,
        caller: Caller,
    ) -> Answer<String> {
        self.write(&caller, move |shelf, client| {
            let AddArguments { title, content, tags, path } = &given;
            let new = NewDocument {
                title,
                content,
                tags: tags.as_deref().unwrap_or(&[]),
                path: path.as_deref(),
            };
            Ok(format!("Created {}", shelf.add_document(client, &new)?.uri()))
        })
        .await
    }

    #[tool(
        description = "Replace text in a document that you have read. old_str must match once, unless \
            replace_all is set. Answers with the diff.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = false,
            open_world_hint = false
        )
    )]
    async fn edit_document(
        &self,
        Parameters(given): Parameters<EditArguments>,
        caller: Caller,
    ) -> Answer<String> {
        self.write(&caller, move |shelf, client| {
            shelf
                .replace(client, &given.doc_id, &given.old_str, &given.new_str, given.replace_all)
                .map(edited)
        })
        .await
    }

    #[tool(
        description = "Append to a document or a #section, or replace either. A replaced section keeps \
            its heading unless the content starts with one; its subsections are replaced too.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = false,
            open_world_hint = false
        )
    )]
    async fn write_section(
        &self,
        Parameters(given): Parameters<SectionArguments>,
        caller: Caller,
    ) -> Answer<String> {
        self.write(&caller, move |shelf, client| {
            let write = SectionWrite {
                reference: &given.doc_id,
                content: &given.content,
                mode: match given.mode {
                    Mode::Append => WriteMode::Append,
                    Mode::Replace => WriteMode::Replace,
                },
                create: given.create,
                version: given.version.as_deref().filter(|version| !version.is_empty()),
            };
            shelf.write_section(client, &write).map(edited)
        })
        .await
    }

    #[tool(
        description = "Add and remove tags on many Markdown documents as one change. Choose them by doc_ids or with_tag.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn tag_documents(
        &self,
        Parameters(given): Parameters<TagArguments>,
        caller: Caller,
    ) -> Answer<String> {
        self.write(&caller, move |shelf, client| {
            let [documents, add, remove] =
                [&given.doc_ids, &given.add, &given.remove].map(|it| it.as_deref().unwrap_or(&[]));
            let with_tag = given.with_tag.as_deref().filter(|tag| !tag.is_empty());
            let done = shelf.tag_documents(client, &Retag { documents, with_tag, add, remove })?;
            let (changed, unchanged) = (counted(done.changed.len(), "document"), done.unchanged);
            let left = titled("\nLeft as they are, being read-only or not Markdown:", &done.left);
            let nested = match done.nested.is_empty() {
                true => String::new(),
                false => {
                    format!("\nTags under it need a call each:{}", bullets(done.nested.into_iter()))
                }
            };
            Ok(format!(
                "Retagged {changed}; {unchanged} needed no change.{}{left}{nested}",
                titled("", &done.changed)
            ))
        })
        .await
    }

    #[tool(
        description = "Move or rename a document. Mends the links that point at it, and its old address \
            still reads. Never overwrites.",
        annotations(
            read_only_hint = false,
            destructive_hint = false,
            idempotent_hint = false,
            open_world_hint = false
        )
    )]
    async fn move_document(
        &self,
        Parameters(given): Parameters<MoveArguments>,
        caller: Caller,
    ) -> Answer<String> {
        self.write(&caller, move |shelf, client| {
            let moved = shelf.move_document(client, &given.doc_id, &given.to)?;
            let mended = titled("\nMended the links in:", &moved.mended);
            let left = titled(
                "\nThese are read-only or hold stray bytes, so their links still have the old name:",
                &moved.left,
            );
            Ok(format!("Moved {} to {}{mended}{left}", moved.from.uri(), moved.to.uri()))
        })
        .await
    }

    #[tool(
        description = "Delete a document. restore_document brings it back.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn delete_document(
        &self,
        Parameters(given): Parameters<DeleteArguments>,
        caller: Caller,
    ) -> Answer<String> {
        self.write(&caller, move |shelf, client| {
            let id = shelf.delete_document(client, &given.doc_id)?;
            Ok(format!("Deleted {}\nrestore_document brings it back.", id.uri()))
        })
        .await
    }

    #[tool(
        description = "Undo a document's last change, a deletion too, in every document that the change \
            touched. Call it again to undo the one before.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            idempotent_hint = false,
            open_world_hint = false
        )
    )]
    async fn restore_document(
        &self,
        Parameters(given): Parameters<RestoreArguments>,
        caller: Caller,
    ) -> Answer<String> {
        if given.revision.is_some() && given.change.is_some() {
            return Err(ResourceError::invalid("Give `revision` or `change`, not both."));
        }
        self.write(&caller, move |shelf, client| {
            let document = &given.doc_id;
            let restore = match (given.revision, given.change) {
                (Some(revision), _) => Restore::Revision { document, revision },
                (_, Some(change)) => Restore::Change(change),
                (None, None) => Restore::Last { document },
            };
            let undo = |change| format!("call restore_document with change={change}.");
            Ok(report::restored(&shelf.restore(client, &restore)?, false, undo))
        })
        .await
    }
}

impl Bookwheel {
    /// Runs a change in the name that the client gave itself.
    pub(super) async fn write(
        &self,
        caller: &Caller,
        change: impl FnOnce(&Shelf, &str) -> bookwheel_core::Result<String> + Send + 'static,
    ) -> Answer<String> {
        let client = caller.client_name().unwrap_or_else(|| "unknown".into());
        self.run(move |shelf, _| change(shelf, &client)).await
    }
}

fn edited(edited: Edited) -> String {
    let Edited { id, moved_from, is_new, version, diff } = edited;
    let verb = match (is_new, diff.is_empty()) {
        (true, _) => "Created",
        (_, true) => "Nothing changed in",
        (_, false) => "Edited",
    };
    let moved = moved_from.map_or(String::new(), |old| format!(", moved from {}", old.uri()));
    let shown = if is_new { "" } else { &diff[..diff.floor_char_boundary(MAX_DIFF_BYTES)] };
    let cut = if is_new || shown.len() == diff.len() {
        ""
    } else {
        "\n[The diff is cut here; the whole change was made.]"
    };
    format!("{verb} {} (version: {version}{moved})\n{shown}{cut}", id.uri())
}

/// A list of addresses under a title, or nothing if there are none.
fn titled(title: &str, ids: &[DocId]) -> String {
    if ids.is_empty() {
        String::new()
    } else {
        format!("{title}{}", bullets(ids.iter().map(DocId::uri)))
    }
}
