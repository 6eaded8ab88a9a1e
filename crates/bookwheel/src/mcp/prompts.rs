//! The routines that a user can pick.

use bookwheel_resources::prelude::*;
use rmcp::ErrorData;
use rmcp::model::{PromptMessage, Role};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Bookwheel;

#[derive(Deserialize, JsonSchema)]
struct Topic {
    /// What to summarize.
    topic: String,
}

#[derive(Deserialize, JsonSchema)]
struct Commit {
    /// FOLDER/REV, a hash, or a commit's web URL.
    commit: String,
}

#[prompt_router(vis = "pub(super)")]
impl Bookwheel {
    /// Summarize what the documents say about a topic, with citations.
    #[prompt]
    fn summarize_topic(
        &self,
        Parameters(Topic { topic }): Parameters<Topic>,
    ) -> Vec<PromptMessage> {
        asking(format!(
            "Summarize what my documents say about this topic: {topic}\n\n\
             Call search_knowledge, with other words too if the hits are thin. Read the hits that \
             matter with read_doc_contents. Then give the main points, and say where the documents \
             disagree or are silent. Use only what you read, and after each point cite the doc:// \
             addresses that it came from."
        ))
    }

    /// Explain what a commit changes, and why.
    #[prompt]
    async fn explain_commit(
        &self,
        Parameters(Commit { commit }): Parameters<Commit>,
    ) -> Result<Vec<PromptMessage>, ErrorData> {
        // A wrong commit is the user's to mend, before a model spends a turn on it.
        self.commit(commit.clone()).await.map_err(ResourceError::invalid)?;
        Ok(asking(format!(
            "Explain this commit: {commit}\n\n\
             Read it with read_commit, to its end if the answer is cut. Where the diff is not enough, \
             use search_knowledge and read_doc_contents. Say what changed, why, and what it may \
             affect. Cite the commit, and the doc:// addresses and URLs that you used."
        )))
    }
}

fn asking(text: String) -> Vec<PromptMessage> {
    vec![PromptMessage::new_text(Role::User, text)]
}
