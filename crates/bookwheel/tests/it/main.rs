//! End-to-end tests of the built binary, on real files.

mod chat;
mod commands;
mod doctor;
mod durability;
mod editing;
mod formats;
mod guards;
mod history;
mod http;
mod install;
mod meaning;
mod protocol;
mod reading;
mod search;
mod spellings;
mod support;
#[cfg(unix)]
mod team;
mod vaults;
mod watching;
mod web;
