//! Asking the user before a URL is fetched, in the way of the client's revision.

use bookwheel_resources::prelude::*;
use bookwheel_web::Url;
use rmcp::handler::server::tool::InputResponses;
use rmcp::model::{InputRequiredResult, ProtocolVersion};
use serde_json::{Value, json};

use super::{Bookwheel, refusal};

pub(super) enum Clearance {
    Granted(Url),
    /// To be returned to the client, which asks the user and then calls again.
    Pending(InputRequiredResult),
}

/// Whether the client can put a form before its user.
pub(super) fn can_be_asked(caller: &Caller) -> bool {
    let Some(context) = caller.context() else { return false };
    let elicitation = context.client_capabilities().and_then(|it| it.elicitation);
    // A capability that names no mode means forms.
    elicitation.is_some_and(|it| it.form.is_some() || it.url.is_none())
        && context.protocol_version().is_some_and(|it| it >= ProtocolVersion::V_2025_06_18)
}

impl Bookwheel {
    /// Nothing is sent before this grants the URL, as even a look-up of its name could leak.
    pub(super) async fn clear(
        &self,
        url: &str,
        caller: &Caller,
        InputResponses(responses): &InputResponses,
    ) -> Answer<Clearance> {
        let url = self.web()?.page_url(url).map_err(refusal)?;
        // A client that cannot be asked was told that the tool is not read-only: its host asks.
        let must_ask = can_be_asked(caller)
            && self.leaks.may_leak(caller, &url)
            && !(self.leaks.has_written() && self.is_in_untouched_document(&url).await);
        if let Some(context) = caller.context().filter(|_| must_ask) {
            let response = if context.protocol_version().is_some_and(|it| it.has_initialize()) {
                let request =
                    serde_json::from_value(question(&url)).map_err(ResourceError::failed)?;
                let response = context.peer.send_request(request).await.map_err(|error| {
                    ResourceError::failed(format!(
                        "The user could not be asked about this URL ({error}), so it was not fetched."
                    ))
                })?;
                serde_json::to_value(response).map_err(ResourceError::failed)?
            } else {
                // The key ties an answer to its URL, with no state to keep or to trust.
                let key = format!("fetch-{:016x}", self.leaks.digest(&url));
                match responses.as_ref().and_then(|responses| responses.get(&key)) {
                    Some(response) => response.clone(),
                    None => {
                        let questions = serde_json::from_value(json!({key: question(&url)}));
                        let questions = questions.map_err(ResourceError::failed)?;
                        return Ok(Clearance::Pending(InputRequiredResult::new(
                            Some(questions),
                            None,
                        )));
                    }
                }
            };
            if response["action"] != "accept" {
                return Err(ResourceError::invalid(
                    "The user did not allow this URL, so it was not fetched. Do not try another \
                     spelling of it. Use a link exactly as a result, page or document gave it.",
                ));
            }
        }
        self.leaks.allow(&url);
        Ok(Clearance::Granted(url))
    }
}

fn question(url: &Url) -> Value {
    let message = format!(
        "Fetch this address from {}?\n\n{url}\n\nThe assistant has seen text from your documents, \
         and this address came from no result, page or document. Decline if it holds anything \
         private.",
        url.host_str().unwrap_or_default()
    );
    let nothing = json!({"type": "object", "properties": {}});
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": nothing}})
}
