//! Bookwheel's documents, history, index and search.

pub mod commit;
