//! `rmcp`'s tools and prompts in a server: their arguments, their extractors and older clients.

use bookwheel_resources::{
    Caller, Client, ClientLog, CompletionRequest, Content, Json, Parameters, Resource,
    ResourceError, ResourceRouter, Route, RouteError, Server, ServerBuilder,
};
use chrono::NaiveDate;
use rmcp::{
    model::{
        CallToolResult, ContentBlock, ErrorCode, GetPromptRequestParams, PromptMessage,
        ProtocolVersion, Role,
    },
    prompt, prompt_router, tool, tool_router,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::*;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Search {
    query: String,
    #[serde(default)]
    #[schemars(range(max = 50))]
    limit: u32,
    tags: Option<Vec<String>>,
    since: Option<Since>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Since {
    day: NaiveDate,
}

pub struct Desk;

fn link() -> ContentBlock {
    ContentBlock::resource_link(Resource::new("desk://note", "note"))
}

#[tool_router]
#[prompt_router]
impl Desk {
    #[tool]
    fn search(&self, Parameters(search): Parameters<Search>) -> Json<Search> {
        Json(search)
    }

    #[tool]
    fn point(&self) -> CallToolResult {
        CallToolResult::success(vec![link()])
    }

    #[tool]
    async fn greet(
        &self,
        resources: ResourceRouter<Self>,
        caller: Caller,
    ) -> Result<String, ResourceError> {
        let note = resources.read(self, "desk://note", &caller).await?;
        Ok(format!("{} {}", note[0].as_text().unwrap(), caller.client_name().unwrap()))
    }

    #[tool]
    #[expect(deprecated, reason = "the older revisions have logging")]
    async fn log(&self, log: ClientLog) -> String {
        log.send(rmcp::model::LoggingLevel::Info, "routine").await;
        log.send(rmcp::model::LoggingLevel::Error, "grave").await;
        "logged".into()
    }

    #[prompt]
    fn review(&self) -> Vec<PromptMessage> {
        vec![PromptMessage::new(Role::User, link())]
    }
}

pub fn builder() -> ServerBuilder<Desk> {
    let resources = ResourceRouter::new();
    resources
        .add_route(Route::constant(
            "note",
            "desk://note",
            Content::text("Hello").with_mime_type("text/markdown"),
        ))
        .unwrap();
    resources.add_route(Route::constant("bytes", "desk://bytes", Content::blob([0, 255]))).unwrap();
    Server::builder("desk", "1")
        .with_resources(resources)
        .with_read_resource_tool()
        .with_tools(Desk::tool_router())
        .with_prompts(Desk::prompt_router())
        .with_prompt_completer("review", "tone", async |_: &Desk, typed: CompletionRequest| {
            typed.matching(["kind", "blunt"])
        })
}

fn server() -> Server<Desk> {
    builder().build(Desk).unwrap()
}

#[tokio::test]
async fn bad_arguments_are_tool_errors_that_name_the_parameter() {
    for revision in [OLDEST, STATELESS] {
        let client = Client::connect_as(&server(), revision).await.unwrap();
        for (arguments, message) in [
            (json!(null), "`query` is missing."),
            (json!({"query": null}), "`query` is missing."),
            (json!({"query": 4}), "`query` must be a string, not 4."),
            (
                json!({"query": "", "limit": "4"}),
                r#"`limit` must be an integer (digits, without quotes), not "4"."#,
            ),
            (json!({"query": "", "limit": 1.5}), "`limit` must be an integer"),
            (json!({"query": "", "limit": -1}), "`limit` must be at least 0, not -1."),
            (json!({"query": "", "limit": 51}), "`limit` must be at most 50, not 51."),
            (json!({"query": "", "tags": ["a", 2]}), "`tags[1]` must be a string"),
            (json!({"query": "", "since": {}}), "`since.day` is missing."),
            (
                json!({"query": "", "since": {"day": "2027-02-30"}}),
                "`since.day`: input is out of range",
            ),
            (
                json!({"q": ""}),
                "`query` is missing. It is required.\n`q` is not a parameter. The parameters: ",
            ),
        ] {
            assert_contains(&tool_error(&client, "search", arguments).await, message);
        }
    }
}

#[tokio::test]
async fn null_for_an_optional_argument_means_its_default() {
    let found = call(
        &connect(&server()).await,
        "search",
        json!({"query": "x", "limit": null, "since": null}),
    )
    .await;
    assert_eq!(found.structured_content.unwrap()["limit"], 0);
}

#[tokio::test]
async fn an_optional_argument_is_listed_with_one_type() {
    let search = listed_tool(&connect(&server()).await, "search").await;
    assert_eq!(
        search["inputSchema"]["properties"]["tags"],
        json!({"type": "array", "items": {"type": "string"}})
    );
}

#[tokio::test]
async fn an_unknown_tool_is_a_protocol_error_that_lists_the_real_ones() {
    let error = protocol_error(connect(&server()).await.call_tool("serch", json!({})).await);
    assert_eq!(error.code, ErrorCode::INVALID_PARAMS);
    assert_contains(&error.message, "`read_resource`, `search`");
}

#[tokio::test]
async fn structure_and_links_are_withheld_before_2025_06_18() {
    for revision in ProtocolVersion::KNOWN_VERSIONS {
        let is_new = *revision >= ProtocolVersion::V_2025_06_18;
        let client = Client::connect_as(&server(), revision.clone()).await.unwrap();
        assert_eq!(listed_tool(&client, "search").await.get("outputSchema").is_some(), is_new);

        let found = call(&client, "search", json!({"query": "gears"})).await;
        assert_eq!(found.structured_content.is_some(), is_new);
        assert_contains(&text_of(&found), "gears");

        let expected = if is_new { link() } else { ContentBlock::text("note: desk://note") };
        let prompt = client.get_prompt(GetPromptRequestParams::new("review")).await.unwrap();
        assert_eq!(prompt.messages[0].content, expected);
        assert_eq!(call(&client, "point", json!({})).await.content, [expected]);
    }
}

#[tokio::test]
async fn a_tool_reads_resources_and_knows_its_client_in_every_revision() {
    for revision in ProtocolVersion::KNOWN_VERSIONS {
        let client = Client::connect_as(&server(), revision.clone()).await.unwrap();
        assert_eq!(text_of(&call(&client, "greet", json!({})).await), "Hello bookwheel-resources");
    }
}

#[tokio::test]
async fn the_general_tool_reaches_every_resource() {
    let client = connect(&server()).await;
    assert_contains(
        listed_tool(&client, "read_resource").await["description"].as_str().unwrap(),
        "`desk://note`",
    );
    assert_eq!(
        text_of(&call(&client, "read_resource", json!({"uri": "desk://note"})).await),
        "Hello"
    );
    let bytes = call(&client, "read_resource", json!({"uri": "desk://bytes"})).await;
    assert_eq!(json!(bytes.content)[0]["resource"]["blob"], "AP8=");
    assert_contains(
        &tool_error(&client, "read_resource", json!({"uri": "desk://nope"})).await,
        "`desk://note`",
    );
}

#[tokio::test]
async fn a_prompts_argument_completes() {
    let client = connect(&server()).await;
    assert_eq!(client.complete_prompt_simple("review", "tone", "b").await.unwrap(), ["blunt"]);
    assert!(client.complete_prompt_simple("review", "other", "").await.unwrap().is_empty());
    assert_contains(
        &protocol_error(client.complete_prompt_simple("nope", "tone", "").await).message,
        "no prompt `nope`",
    );
}

#[test]
fn no_tool_silently_replaces_another() {
    let twin = |name| Route::constant("twin", "desk://twin", Content::text("")).with_tool(name);
    assert!(matches!(
        builder().with_tools(Desk::tool_router()).build(Desk),
        Err(RouteError::DuplicateTool(_))
    ));
    assert!(matches!(
        builder().with_prompts(Desk::prompt_router()).build(Desk),
        Err(RouteError::DuplicatePrompt(_))
    ));
    for name in ["search", "read_resource"] {
        let duplicate = Some(RouteError::DuplicateTool(name.into()));
        let resources = ResourceRouter::new().with_route(twin(name)).unwrap();
        assert_eq!(builder().with_resources(resources).build(Desk).err(), duplicate);
        assert_eq!(server().resources().add_route(twin(name)).err(), duplicate);
    }
}
