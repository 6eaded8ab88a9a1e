//! The attribute macros of bookwheel-resources.
