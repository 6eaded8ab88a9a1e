//! What most servers need from this crate and from `rmcp`, in one import.

pub use rmcp::{prompt, prompt_router, tool, tool_router};

pub use crate::{
    Answer, Caller, CompletionRequest, Completions, Content, Json, ListRequest, Notifier, Page,
    Parameters, Resource, ResourceError, ResourceRouter, RouteError, Server, resource,
    resource_router,
};
