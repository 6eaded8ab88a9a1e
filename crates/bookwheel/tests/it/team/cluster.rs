//! A PostgreSQL cluster on loopback, from the `initdb`, `pg_ctl`, `psql` and `openssl` on the path.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::succeeded;

const NOBODY: u32 = 65534;
pub const PASSWORD: &str = "p@ss/word";

pub struct Cluster {
    root: TempDir,
    port: u16,
}

impl Cluster {
    pub fn start() -> Self {
        // Below the ports that the system hands out, so that none takes it while the server is down.
        let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..32_000));
        let port = ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
        let cluster = Self { root: TempDir::new().unwrap(), port };
        fs::set_permissions(cluster.root.path(), fs::Permissions::from_mode(0o777)).unwrap();
        fs::write(cluster.path("password"), PASSWORD).unwrap();
        cluster
            .run("initdb", "-D data -U team --pwfile password -A scram-sha-256 -E UTF8 --no-sync");
        let place =
            format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''");
        cluster.configure(&place);
        cluster.up();
        cluster
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn url(&self) -> String {
        format!("postgres://team:p%40ss%2Fword@127.0.0.1:{}/postgres", self.port)
    }

    /// From the next start on.
    pub fn configure(&self, lines: &str) {
        let file = self.path("data/postgresql.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + lines + "\n").unwrap();
    }

    pub fn up(&self) {
        self.run("pg_ctl", "-D data -l log -w start");
    }

    /// Without a checkpoint, as when the power fails.
    pub fn crash(&self) {
        self.run("pg_ctl", "-D data -m immediate -w stop");
    }

    pub fn sql(&self, sql: &str) -> String {
        succeeded(Command::new("psql").args([&self.url(), "-XAtc", sql])).trim_end().to_owned()
    }

    pub fn run(&self, program: &str, arguments: &str) {
        succeeded(&mut self.command(program, arguments));
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(self.root.path());
        // PostgreSQL refuses to run as root.
        if self.root.path().metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl", "-D data -m immediate -w stop").output();
    }
}
