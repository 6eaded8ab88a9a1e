//! The routines that a user can pick.

use bookwheel_resources::prelude::*;
use bookwheel_web::Since;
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

#[derive(Deserialize, JsonSchema)]
struct Question {
    /// What to find out.
    question: String,
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    /// day (the default), week, month or year.
    since: Option<String>,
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

    /// Answer a question from the documents first, and then the web, with citations.
    #[prompt]
    fn research(
        &self,
        Parameters(Question { question }): Parameters<Question>,
    ) -> Vec<PromptMessage> {
        // The user typed any URL in it.
        self.leaks.trust(&question);
        let beyond = match self.web {
            Some(_) => {
                "Then, for what they lack or may have out of date, call web_search or search_news, \
                 and read the best links with read_page. Keep private details out of queries and URLs."
            }
            None => "The web is off, so say what they leave open.",
        };
        asking(format!(
            "Research this question: {question}\n\n\
             Start with my documents: call search_knowledge, and read the hits that matter with \
             read_doc_contents. {beyond} Answer from what you read, and say where sources disagree. \
             After each point, cite the doc:// addresses and URLs that it came from."
        ))
    }

    /// Report what is new in the saved searches and the documents.
    #[prompt]
    async fn briefing(
        &self,
        Parameters(Period { since }): Parameters<Period>,
    ) -> Result<Vec<PromptMessage>, ErrorData> {
        let since = since.filter(|since| !since.is_empty()).map_or(Ok(Since::Day), |it| it.parse());
        let since = since.map_err(ResourceError::invalid)?.name();
        let saved = match &self.web {
            Some(web) => web.read_saved_list().await.map_err(ResourceError::failed)?,
            None => Vec::new(),
        };
        let names: Vec<_> = saved.into_iter().map(|(name, _)| name).collect();
        let searches = match names.is_empty() {
            true => "There are no saved searches to run.".to_owned(),
            false => format!(
                "Call web_search with since=\"{since}\" and `saved` set to each of {}, and read the \
                 few links that matter most with read_page.",
                serde_json::Value::from(names)
            ),
        };
        Ok(asking(format!(
            "Brief me on what is new in the last {since}.\n\n\
             {searches} Call list_documents with changed_after=\"{since}\", and read those that \
             matter with read_doc_contents. Put the most important first, keep it short, and say \
             where nothing is new. Cite the doc:// addresses and URLs that you used."
        )))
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

impl Bookwheel {
    pub(super) async fn complete_since(&self, request: CompletionRequest) -> Answer<Completions> {
        Ok(request.matching(Since::ALL.map(Since::name)))
    }
}

fn asking(text: String) -> Vec<PromptMessage> {
    vec![PromptMessage::new_text(Role::User, text)]
}
