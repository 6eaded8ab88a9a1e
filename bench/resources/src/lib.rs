//! The one resource that every server in the benchmark has.

use serde::Serialize;

/// What `bench://shelf/{shelf}/item/{item_id}` gives.
#[derive(Serialize)]
pub struct Item {
    pub item_id: u32,
    pub shelf: String,
}

pub type Failure = Box<dyn std::error::Error + Send + Sync>;
