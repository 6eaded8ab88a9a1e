//! Keeping what revision 2025-06-18 added from the clients that came before it.

use rmcp::{
    RoleServer,
    model::{CallToolResult, ContentBlock, ProtocolVersion},
    service::RequestContext,
};

/// Whether the client knows `structuredContent`, `outputSchema` and `resource_link`.
pub(super) fn knows_structure(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_none_or(|version| version >= ProtocolVersion::V_2025_06_18)
}

/// Says the same in text alone.
pub(super) fn flatten_result(result: &mut CallToolResult) {
    if let Some(structure) = result.structured_content.take()
        && result.content.is_empty()
    {
        result.content.push(ContentBlock::text(structure.to_string()));
    }
    result.content.iter_mut().for_each(flatten_link);
}

pub(super) fn flatten_link(block: &mut ContentBlock) {
    if let ContentBlock::ResourceLink(link) = block {
        let label = link.title.as_ref().unwrap_or(&link.name);
        *block = ContentBlock::text(format!("{label}: {}", link.uri));
    }
}
