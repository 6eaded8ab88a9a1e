//! The suite's tools for content, notifications and, through 2025-11-25, requests to the client.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use bookwheel_resources::{ClientLog, Content, Notifier, Parameters, ResourceError};
use rmcp::{
    ErrorData, Peer, RoleServer,
    model::{
        CallToolResult, ClientCapabilities, ContentBlock, JsonObject, LoggingLevel,
        ProgressNotificationParam, ResourceContents, object,
    },
    service::RequestContext,
    tool, tool_router,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{Fixture, PIXEL, questions};

const PAUSE: Duration = Duration::from_millis(50);

type Text = Result<String, ResourceError>;

#[derive(Deserialize, JsonSchema)]
struct Sampling {
    prompt: String,
}

#[derive(Deserialize, JsonSchema)]
struct Elicitation {
    message: String,
}

/// The keywords of JSON Schema 2020-12 that a server must pass on untouched.
fn contact_schema() -> JsonObject {
    let text = json!({"type": "string"});
    let address = json!({"street": text, "city": text});
    object(json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": address}},
        "properties": {
            "name": text,
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"type": "string", "enum": ["phone", "email"]},
            "phone": text,
            "email": text,
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    }))
}

fn header_schema() -> JsonObject {
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    object(json!({"type": "object", "properties": {"region": region}, "required": ["region"]}))
}

fn image() -> ContentBlock {
    Content::blob(PIXEL).with_mime_type("image/png").into()
}

async fn send(client: Peer<RoleServer>, question: Value) -> Result<Value, ResourceError> {
    let request = serde_json::from_value(question).map_err(ResourceError::failed)?;
    let response = client.send_request(request).await.map_err(ResourceError::failed)?;
    serde_json::to_value(response).map_err(ResourceError::failed)
}

async fn elicit(client: Peer<RoleServer>, properties: Value) -> Text {
    let schema = json!({"type": "object", "properties": properties});
    let response = send(client, questions::elicitation("Please fill this in", schema)).await?;
    Ok(format!(
        "Elicitation completed: action={}, content={}",
        response["action"], response["content"]
    ))
}

#[tool_router(vis = "pub(crate)")]
impl Fixture {
    /// Answers with text.
    #[tool]
    fn test_simple_text(&self) -> String {
        "This is a simple text response for testing.".into()
    }

    /// Answers with an image.
    #[tool]
    fn test_image_content(&self) -> ContentBlock {
        image()
    }

    /// Answers with sound.
    #[tool]
    fn test_audio_content(&self) -> ContentBlock {
        ContentBlock::audio(BASE64_STANDARD.encode(include_bytes!("silence.wav")), "audio/wav")
    }

    /// Answers with a resource.
    #[tool]
    fn test_embedded_resource(&self) -> ContentBlock {
        ContentBlock::embedded_text(
            "test://embedded-resource",
            "This is an embedded resource content.",
        )
    }

    /// Answers with text, an image and a resource.
    #[tool]
    fn test_multiple_content_types(&self) -> CallToolResult {
        let json = ResourceContents::text(
            r#"{"test":"data","value":123}"#,
            "test://mixed-content-resource",
        );
        let resource = ContentBlock::resource(json.with_mime_type("application/json"));
        CallToolResult::success(vec![
            ContentBlock::text("Multiple content types test:"),
            image(),
            resource,
        ])
    }

    /// Always fails.
    #[tool]
    fn test_error_handling(&self) -> ResourceError {
        ResourceError::failed("This tool intentionally returns an error for testing")
    }

    /// Reports progress three times.
    #[tool]
    async fn test_tool_with_progress(&self, context: RequestContext<RoleServer>) -> Text {
        for progress in [0.0, 50.0, 100.0] {
            if let Some(token) = context.meta.get_progress_token() {
                let report = ProgressNotificationParam::new(token, progress).with_total(100.0);
                context.peer.notify_progress(report).await.map_err(ResourceError::failed)?;
            }
            sleep(PAUSE).await;
        }
        Ok("Done.".into())
    }

    /// Logs three times.
    #[tool]
    async fn test_tool_with_logging(&self, log: ClientLog) -> String {
        for message in
            ["Tool execution started", "Tool processing data", "Tool execution completed"]
        {
            log.send(LoggingLevel::Info, message).await;
            sleep(PAUSE).await;
        }
        "Done.".into()
    }

    /// The same, under the name that the 2026-07-28 scenarios use.
    #[tool]
    async fn test_logging_tool(&self, log: ClientLog) -> String {
        self.test_tool_with_logging(log).await
    }

    /// Asks the client's model.
    #[tool]
    async fn test_sampling(
        &self,
        Parameters(Sampling { prompt }): Parameters<Sampling>,
        client: Peer<RoleServer>,
    ) -> Text {
        let response = send(client, questions::sampling(&prompt)).await?;
        Ok(format!("LLM response: {}", response["content"]["text"]))
    }

    /// Asks the user.
    #[tool]
    async fn test_elicitation(
        &self,
        Parameters(Elicitation { message }): Parameters<Elicitation>,
        client: Peer<RoleServer>,
    ) -> Text {
        let question = questions::form(&message, &[("username", "string"), ("email", "string")]);
        Ok(format!("User response: {}", send(client, question).await?))
    }

    /// Asks the user, with a default for each type of field.
    #[tool]
    async fn test_elicitation_sep1034_defaults(&self, client: Peer<RoleServer>) -> Text {
        let properties = json!({
            "name": {"type": "string", "default": "John Doe"},
            "age": {"type": "integer", "default": 30},
            "score": {"type": "number", "default": 95.5},
            "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
            "verified": {"type": "boolean", "default": true},
        });
        elicit(client, properties).await
    }

    /// Asks the user, with each form of choice.
    #[tool]
    async fn test_elicitation_sep1330_enums(&self, client: Peer<RoleServer>) -> Text {
        let plain = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
        let titled =
            json!([{"const": "value1", "title": "First"}, {"const": "value2", "title": "Second"}]);
        let properties = json!({
            "untitledSingle": plain,
            "titledSingle": {"type": "string", "oneOf": titled},
            "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
            "untitledMulti": {"type": "array", "items": plain},
            "titledMulti": {"type": "array", "items": {"anyOf": titled}},
        });
        elicit(client, properties).await
    }

    /// Echoes arguments that have an intricate schema.
    #[tool(input_schema = contact_schema())]
    fn json_schema_2020_12_tool(&self, arguments: JsonObject) -> String {
        Value::Object(arguments).to_string()
    }

    /// Echoes an argument that is repeated in an HTTP header.
    #[tool(input_schema = header_schema())]
    fn test_custom_header(&self, arguments: JsonObject) -> String {
        Value::Object(arguments).to_string()
    }

    /// Refuses a client that cannot sample.
    #[tool]
    fn test_missing_capability(
        &self,
        context: RequestContext<RoleServer>,
    ) -> Result<String, ErrorData> {
        let sampling = context.client_capabilities().and_then(|client| client.sampling);
        sampling.map(|_| "The client can sample.".into()).ok_or_else(|| {
            ErrorData::missing_required_client_capability(
                ClientCapabilities::builder().enable_sampling().build(),
            )
        })
    }

    /// Announces that the tools have changed.
    #[tool]
    fn test_trigger_tool_change(&self, notifier: Notifier) -> String {
        notifier.tool_list_changed();
        "Announced.".into()
    }

    /// Announces that the prompts have changed.
    #[tool]
    fn test_trigger_prompt_change(&self, notifier: Notifier) -> String {
        notifier.prompt_list_changed();
        "Announced.".into()
    }
}
