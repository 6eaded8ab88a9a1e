//! Bookwheel's documents, history, index and search.
