//! Resources for rmcp servers, as easy to write as tools.
