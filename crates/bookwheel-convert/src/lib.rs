//! Turns documents into Markdown.
