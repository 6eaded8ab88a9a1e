//! Reaching the database: its URL, TLS and migrations.

use std::thread;

use super::Team;
use super::cluster::PASSWORD;
use crate::support::{assert_has, failed, succeeded};

#[test]
#[ignore = "needs PostgreSQL"]
fn replicas_that_start_at_once_migrate_once_and_a_newer_format_is_refused() {
    let team = Team::new();
    thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| team.run(&["token", "list"])))));
    assert_eq!(team.cluster.sql("SELECT version FROM bookwheel.format"), "1");
    team.cluster.sql("UPDATE bookwheel.format SET version = 99");
    assert_has(
        &failed(&mut team.command(&["import", "notes"]), 1),
        &["newer Bookwheel (format 99)"],
    );
    assert_eq!(team.cluster.sql("SELECT count(*) FROM bookwheel.folders"), "0");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_bad_url_names_its_fault_but_not_its_password() {
    let team = Team::new();
    let url = team.cluster.url();
    for (url, cause) in [
        (url.replace("word", "wordy"), "password authentication failed"),
        (format!("{url}-other"), "does not exist"),
        (url.replace("postgres://", "mysql://"), "URL is not valid"),
        (format!("{url}?sslmode=yes"), "`sslmode` must be"),
        (format!("{url}?sslmode=require"), "TLS"),
    ] {
        let message = failed(team.command(&["status"]).env("BOOKWHEEL_DATABASE_URL", url), 1);
        assert_has(&message, &[cause]);
        assert!(!message.contains(PASSWORD) && !message.contains("p%40ss"), "{message}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_used_and_verified_as_the_url_says() {
    let team = Team::new();
    let cluster = &team.cluster;
    let new = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
    for name in ["ca", "stranger"] {
        cluster
            .run("openssl", &format!("{new} -subj /CN={name} -keyout {name}.key -out {name}.crt"));
    }
    let signed =
        "-CA ca.crt -CAkey ca.key -keyout data/server.key -out data/server.crt -subj /CN=db";
    let names = "-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost";
    cluster.run("openssl", &format!("{new} {signed} {names}"));
    cluster.crash();
    cluster.configure("ssl = on");
    std::fs::write(cluster.path("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256")
        .unwrap();
    cluster.up();

    let root = |name: &str| format!("&sslrootcert={}", cluster.path(name).display());
    for (host, options, is_let_in) in [
        ("127.0.0.1", "prefer".to_owned(), true),
        ("127.0.0.1", "require".into(), true),
        ("127.0.0.1", "disable".into(), false),
        ("localhost", "verify-full".into(), false),
        ("localhost", format!("verify-full{}", root("ca.crt")), true),
        ("127.0.0.1", format!("verify-full{}", root("ca.crt")), false),
        ("127.0.0.1", format!("verify-ca{}", root("ca.crt")), true),
        ("localhost", format!("verify-ca{}", root("stranger.crt")), false),
        ("localhost", format!("require{}", root("stranger.crt")), false),
    ] {
        let mut command = team.command(&["token", "list"]);
        let url = format!("{}?sslmode={options}", cluster.url().replace("127.0.0.1", host));
        command.env("BOOKWHEEL_DATABASE_URL", url);
        drop(if is_let_in { succeeded(&mut command) } else { failed(&mut command, 1) });
    }
}
