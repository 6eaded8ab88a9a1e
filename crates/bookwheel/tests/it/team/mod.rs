//! A team's server on a real PostgreSQL. Each test starts a cluster of its own, so they are ignored
//! unless asked for: `.ci/postgres` says how.

mod access;
mod cluster;
mod copying;
mod database;
mod operating;
mod replica;
mod replicas;
mod sign_in;
mod storage;

use std::fs;
use std::process::Command;

use self::cluster::Cluster;
use self::replica::Replica;
use crate::support::{Home, Session, succeeded};

/// A database, and a home in which to run commands on it.
struct Team {
    cluster: Cluster,
    home: Home,
}

impl Team {
    fn new() -> Self {
        Self { cluster: Cluster::start(), home: Home::new() }
    }

    /// With these documents, by their ids.
    fn with(documents: &[(&str, &str)]) -> Self {
        let team = Self::new();
        team.import(documents);
        team
    }

    fn import(&self, documents: &[(&str, &str)]) {
        documents.iter().for_each(|(id, text)| self.home.write(&format!("../{id}"), text));
        let mut folders: Vec<_> =
            documents.iter().flat_map(|(id, _)| id.split('/').next()).collect();
        folders.dedup();
        for folder in folders {
            self.run(&["import", folder]);
        }
    }

    fn command_in(&self, home: &Home, arguments: &[&str]) -> Command {
        let mut command = home.bare_command();
        command.args(arguments).env("BOOKWHEEL_DATABASE_URL", self.cluster.url());
        command
    }

    fn command(&self, arguments: &[&str]) -> Command {
        self.command_in(&self.home, arguments)
    }

    fn run(&self, arguments: &[&str]) -> String {
        succeeded(&mut self.command(arguments))
    }

    fn serve(&self) -> Session {
        Session::start(&mut self.command(&["serve"]))
    }

    /// `grants` are the flags, as `--read notes`.
    fn token(&self, name: &str, grants: &str) -> String {
        let arguments = ["token", "create", name].into_iter().chain(grants.split(' '));
        self.run(&arguments.collect::<Vec<_>>()).trim_end().to_owned()
    }

    fn replica(&self) -> Replica {
        self.replica_with("", |_| {})
    }

    /// In a home of its own, as on another machine.
    fn replica_with(&self, config: &str, adjust: impl FnOnce(&mut Command)) -> Replica {
        let home = Home::new();
        fs::create_dir(home.path("home")).unwrap();
        fs::write(home.path("home/config.toml"), config).unwrap();
        let mut command = self.command_in(&home, &["serve", "--http", "127.0.0.1:0"]);
        adjust(&mut command);
        Replica::start(command, home)
    }
}
