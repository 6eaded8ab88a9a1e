//! Resources for [`rmcp`] servers, as easy to write as tools.
//!
//! ```no_run
//! use bookwheel_resources::prelude::*;
//!
//! struct Shelf {
//!     notes: Vec<String>,
//! }
//!
//! #[resource_router]
//! impl Shelf {
//!     /// How many notes there are.
//!     #[resource("notes://count")]
//!     fn count(&self) -> Json<usize> {
//!         Json(self.notes.len())
//!     }
//!
//!     /// One note, by its number.
//!     #[resource("notes://note/{number}", mime_type = "text/markdown", tool = "read_note")]
//!     async fn note(&self, number: usize) -> Option<String> {
//!         self.notes.get(number).cloned()
//!     }
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let shelf = Shelf { notes: vec!["# Milk".into()] };
//!     let server = Server::builder("notes", "1.0").with_resources(Shelf::resource_router()?);
//!     Ok(server.build(shelf)?.serve_stdio().await?)
//! }
//! ```
//!
//! # The plain router
//!
//! [`#[resource]`](resource) expands to a [`Route`], which can as well be written by hand, and be
//! added or removed while the server runs. A router can be read with no client at all.
//!
//! ```
//! use bookwheel_resources::{Caller, ReadRequest, ResourceError, ResourceRouter, Route};
//!
//! async fn greet(greeting: &String, request: ReadRequest) -> Result<String, ResourceError> {
//!     let name: String = request.param("name")?;
//!     Ok(format!("{greeting}, {name}!"))
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let router = ResourceRouter::new().with_route(Route::new("greeting", "hello://to/{name}", greet))?;
//! let contents = router.read(&"Hello".to_owned(), "hello://to/Zo%C3%AB", &Caller::local()).await?;
//! assert_eq!(contents[0].as_text(), Some("Hello, Zoë!"));
//! # Ok(()) }
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! | --- | --- |
//! | choose what is sent, and its MIME type | [`IntoContents`], [`Content`] |
//! | fail with a message | [`ResourceError`], in resources and tools alike |
//! | get a value undecoded | [`Raw`], [`ReadRequest::raw`] |
//! | list a template's instances | [`Route::with_lister`], [`Page`], [`WithLastModified`] |
//! | complete | [`Route::with_completer`], [`ServerBuilder::with_prompt_completer`] |
//! | say that something changed | [`Notifier`] |
//! | add `rmcp`'s tools and prompts | [`ServerBuilder::with_tools`], [`ServerBuilder::with_prompts`], [`Parameters`] |
//! | read, notify or know the client in a tool | a parameter of type [`ResourceRouter<Self>`], [`Notifier`] or [`Caller`] |
//! | see every call and read, or list tools differently for each client | [`Observer`] |
//! | poll only what clients subscribe to | [`Notifier::subscriptions`] |
//! | serve | [`Server::serve_stdio`], [`Server::serve_http`] (feature `http`) |
//! | test, or read from another server | [`Client`] (feature `client`) |

#![warn(missing_docs)]

mod caller;
#[cfg(feature = "client")]
mod client;
mod completion;
mod content;
mod error;
mod handler;
#[doc(hidden)]
pub mod macro_support;
mod notifier;
mod page;
pub mod prelude;
mod request;
mod router;
mod schema;
mod server;
mod transport;

pub use bookwheel_macros::{resource, resource_router};
pub use bookwheel_uri_template::{TemplateError, UriTemplate};
pub use rmcp::{Json, model::Resource};

#[cfg(feature = "client")]
pub use self::client::{Client, ClientError, Data};
#[cfg(feature = "http")]
pub use self::transport::http::{
    HttpEndpoint, HttpOptions, HttpRequest, HttpResponse, HttpServer, Site, whole_response,
};
pub use self::{
    caller::Caller,
    completion::{CompletionRequest, Completions},
    content::{Content, IntoContents},
    error::{Answer, ResourceError, RouteError},
    handler::{Handler, Outcome},
    notifier::{Change, Notifier},
    page::{ListRequest, PAGE_SIZE, Page, WithLastModified},
    request::{FromParam, Raw, ReadRequest},
    router::{MAX_URI_BYTES, ResourceRouter, Route},
    server::{ClientLog, Connection, Observer, Parameters, Server, ServerBuilder},
    transport::MAX_LINE_BYTES,
};

/// Compiles the README's example.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
