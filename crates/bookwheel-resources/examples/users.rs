//! A user directory. The lesson: a tool changes a resource, and its subscribers are told.
//!
//! `cargo run -p bookwheel-resources --example users`

use std::collections::BTreeMap;

use bookwheel_resources::prelude::*;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, JsonSchema)]
struct User {
    user_id: u32,
    name: String,
    email: String,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    user_id: u32,
    /// Leave it out to keep the name.
    name: Option<String>,
    /// Leave it out to keep the address.
    email: Option<String>,
}

pub struct Directory {
    users: Mutex<BTreeMap<u32, User>>,
}

fn address(user_id: u32) -> String {
    format!("user://{user_id}")
}

fn unknown(user_id: u32) -> ResourceError {
    ResourceError::not_found(format!(
        "There is no user {user_id}. List the resources to see who there is."
    ))
}

#[resource_router]
#[tool_router]
impl Directory {
    /// One user's profile.
    #[resource("user://{user_id}", tool = "get_user", list = Self::list, complete(user_id = Self::complete_id))]
    fn user(&self, user_id: u32) -> Answer<Json<User>> {
        self.users.lock().get(&user_id).cloned().map(Json).ok_or_else(|| unknown(user_id))
    }

    async fn list(&self, request: ListRequest) -> Answer<Page> {
        let users = self.users.lock();
        request.page(users.values().map(|user| Resource::new(address(user.user_id), &user.name)))
    }

    async fn complete_id(&self, request: CompletionRequest) -> Completions {
        request.matching(self.users.lock().keys())
    }

    /// Changes a user's name, email address or both.
    #[tool(annotations(idempotent_hint = true, open_world_hint = false))]
    fn update_user(
        &self,
        Parameters(Update { user_id, name, email }): Parameters<Update>,
        notifier: Notifier,
    ) -> Answer<Json<User>> {
        if name.is_none() && email.is_none() {
            return Err(ResourceError::invalid("Give a `name`, an `email` or both."));
        }
        if name.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(ResourceError::invalid("`name` is blank. Leave it out to keep the name."));
        }
        if email.as_deref().is_some_and(|email| !is_email(email)) {
            return Err(ResourceError::invalid("`email` must look like `name@example.com`."));
        }
        let mut users = self.users.lock();
        let user = users.get_mut(&user_id).ok_or_else(|| unknown(user_id))?;
        if let Some(name) = name {
            user.name = name;
            // The list shows names too.
            notifier.list_changed();
        }
        if let Some(email) = email {
            user.email = email;
        }
        notifier.updated(address(user_id));
        Ok(Json(user.clone()))
    }
}

fn is_email(text: &str) -> bool {
    text.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.'))
}

pub fn server() -> Result<Server<Directory>, RouteError> {
    let users = [
        (123, "Amara Okafor", "amara@example.com"),
        (124, "Jonas Lindqvist", "jonas@example.com"),
        (207, "Mei Tanaka", "mei@example.com"),
    ]
    .map(|(user_id, name, email)| {
        (user_id, User { user_id, name: name.into(), email: email.into() })
    });
    Server::builder("users", "1.0.0")
        .with_resources(Directory::resource_router()?)
        .with_tools(Directory::tool_router())
        .build(Directory { users: Mutex::new(users.into()) })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(server()?.serve_stdio().await?)
}
