//! The attribute macros of `bookwheel-resources`. Use them through that crate.

mod options;
mod parameters;
mod resource;
mod router;

use proc_macro::TokenStream;

/// Declares a function or a `&self` method, sync or async, as a resource.
///
/// The first argument is the address: fixed, or a template with `{x}`, `{+x}` and a last `{?a,b}`.
/// Each placeholder needs a parameter of the same name, which is parsed before the function runs.
/// A query's parameters are `Option`s. A parameter of type `Caller` or `ReadRequest` is filled in
/// too. The doc comment is the description, and a parameter's doc comment goes to the twin tool.
///
/// | Option | Sets |
/// | --- | --- |
/// | `name = "…"`, `description = "…"` | these, in place of the function's name and doc comment |
/// | `title = "…"`, `size = 120` | what a host shows |
/// | `mime_type = "…"` | the MIME type, in place of the return type's |
/// | `icon = "URL"` | an icon; can be repeated |
/// | `audience = "user"` or `"assistant"`, `priority = 0.8`, `last_modified = "…"` | annotations |
/// | `ttl_ms = 60_000`, `cache_scope = "public"` or `"private"` (the default) | cache hints |
/// | `tool = "get_x"` | a read-only twin tool; its parameters' types need `JsonSchema` |
/// | `open_world` | the twin's hint that it reaches outside the server |
/// | `list = Self::f` | a lister: `async fn(&self, ListRequest) -> Page` |
/// | `complete(x = Self::f)` | a completer: `async fn(&self, CompletionRequest) -> Completions` |
///
/// Listers and completers may return a `Result`. An enum with `JsonSchema` completes by itself.
///
/// The function stays as it is, and beside it comes `NAME_resource()`, which returns its `Route`.
/// A sync function runs on the async runtime's thread, so it must not block.
#[proc_macro_attribute]
pub fn resource(arguments: TokenStream, item: TokenStream) -> TokenStream {
    resource::expand(arguments.into(), item.into()).into()
}

/// Gathers the `#[resource]` functions of an `impl` block, in their order, into
/// `fn resource_router() -> Result<ResourceRouter<Self>, RouteError>`.
///
/// It can share a block with `rmcp`'s `#[tool_router]` and `#[prompt_router]`, and takes their
/// options: `router = other_name` and `vis = "pub(crate)"`.
#[proc_macro_attribute]
pub fn resource_router(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = router::expand(arguments.into(), item.clone().into());
    expanded.unwrap_or_else(|error| with_error(item.into(), error)).into()
}

/// Keeps the item beside the error, so that its users do not fail too.
fn with_error(mut item: proc_macro2::TokenStream, error: syn::Error) -> proc_macro2::TokenStream {
    item.extend(error.into_compile_error());
    item
}
