//! End-to-end tests of the built binary, on real files.

mod commands;
mod durability;
mod editing;
mod formats;
mod guards;
mod history;
mod http;
mod meaning;
mod protocol;
mod reading;
mod search;
mod support;
mod watching;
mod web;
