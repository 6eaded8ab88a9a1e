//! Blocking connections to PostgreSQL, which are made again when they break.

use std::collections::HashMap;
use std::error::Error as _;
use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, Config, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::url;
use crate::{Error, Result};

pub(crate) type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const STATEMENT_PATIENCE: Duration = Duration::from_secs(60);
const MOST_PREPARED: usize = 500;
/// The time-out frees the write lock of a replica that hangs while it holds it. Every statement
/// goes by an index, and must keep to it when a table has outgrown its statistics.
const SESSION: &str =
    "SET search_path = bookwheel; SET idle_in_transaction_session_timeout = '30s';
    SET enable_seqscan = off; SET jit = off";
/// One lock for all writers makes journal positions become visible in order.
const BEGIN: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(1651470187, 1)";

/// Drives the sockets of all connections.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.expect("a thread can be started")
});

/// Two connections: all reads share one, as a pipeline, and writes take turns on the other.
pub(crate) struct Database {
    config: Config,
    tls: MakeRustlsConnect,
    reader: Mutex<Option<Arc<Connection>>>,
    writer: Mutex<Option<Arc<Connection>>>,
    signals: Arc<Signals>,
}

#[derive(Default)]
struct Signals {
    incidents: AtomicU64,
    has_news: Mutex<bool>,
    news: Condvar,
}

pub(crate) struct Connection {
    client: Client,
    prepared: Mutex<HashMap<String, Statement>>,
    driver: AbortHandle,
    is_given_up: AtomicBool,
    signals: Arc<Signals>,
}

/// The rows of `table` whose key is `$1` and any of the array `$2`. With `= ANY`, a table that has
/// just grown is read whole for each batch.
pub(super) fn each_of(table: &str, [first, second]: [&str; 2], kind: &str) -> String {
    format!(
        "unnest($2::{kind}[]) wanted, LATERAL
            (SELECT * FROM {table} WHERE {first} = $1 AND {second} = wanted OFFSET 0) found"
    )
}

impl Database {
    pub fn new(url: &str) -> Result<Self> {
        let (config, tls) = url::parse(url)?;
        let (reader, writer, signals) = Default::default();
        Ok(Self { config, tls, reader, writer, signals })
    }

    pub fn reader(&self) -> Result<Arc<Connection>> {
        // Callers do not queue behind one another's tries while the database is away.
        if let Some(open) = self.reader.lock().clone().filter(|it| it.is_open()) {
            return Ok(open);
        }
        let new = self.connect("LISTEN bookwheel")?;
        self.signals.incidents.fetch_add(1, Ordering::SeqCst);
        let mut reader = self.reader.lock();
        *reader = reader.take().filter(|it| it.is_open());
        Ok(reader.get_or_insert(new).clone())
    }

    pub fn query(&self, sql: &str, values: Values<'_>) -> Result<Vec<Row>> {
        self.reader()?.query(sql, values)
    }

    /// Runs `work` in one transaction, while no other process writes.
    pub fn write<T>(&self, work: impl FnOnce(&Arc<Connection>) -> Result<T>) -> Result<T> {
        let mut writer = self.writer.lock();
        // Taken out, so that a panic closes it and so rolls back.
        let connection = match writer.take().filter(|it| it.is_open()) {
            Some(open) => open,
            None => self.connect("")?,
        };
        // `NOTIFY` fails in a transaction that has failed, where `COMMIT` would only roll back.
        let done = connection.run(BEGIN).and_then(|()| work(&connection));
        let outcome = match done.and_then(|done| connection.run("NOTIFY bookwheel").map(|()| done))
        {
            Ok(done) => connection.run("COMMIT").map(|()| done).map_err(|_| Error::Unconfirmed),
            Err(error) => {
                let _ = connection.run("ROLLBACK").inspect_err(|_| connection.give_up());
                Err(error)
            }
        };
        *writer = Some(connection);
        outcome
    }

    /// Rises with each failure and each lost connection: anything may have been missed then.
    pub fn incidents(&self) -> u64 {
        self.signals.incidents.load(Ordering::SeqCst)
    }

    /// Returns once any process has written, a connection has been lost, or the time is up.
    pub fn await_news(&self, longest: Duration) {
        let mut has_news = self.signals.has_news.lock();
        self.signals.news.wait_while_for(&mut has_news, |has_news| !*has_news, longest);
        *has_news = false;
    }

    fn connect(&self, opening: &str) -> Result<Arc<Connection>> {
        let connecting = self.config.connect(self.tls.clone());
        let (client, mut socket) = self.signals.wait(CONNECT_PATIENCE, connecting, || {})?;
        let signals = self.signals.clone();
        let driver = RUNTIME.spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                if matches!(message, AsyncMessage::Notification(_)) {
                    signals.wake();
                }
            }
            signals.incidents.fetch_add(1, Ordering::SeqCst);
            signals.wake();
        });
        let connection = Connection {
            client,
            prepared: Mutex::default(),
            driver: driver.abort_handle(),
            is_given_up: AtomicBool::new(false),
            signals: self.signals.clone(),
        };
        connection.run(&format!("{SESSION}; {opening}"))?;
        Ok(Arc::new(connection))
    }
}

impl Signals {
    fn wake(&self) {
        *self.has_news.lock() = true;
        self.news.notify_all();
    }

    fn wait<T>(
        &self,
        patience: Duration,
        answer: impl Future<Output = Result<T, tokio_postgres::Error>>,
        on_silence: impl FnOnce(),
    ) -> Result<T> {
        let cause = match RUNTIME.block_on(async { tokio::time::timeout(patience, answer).await }) {
            Ok(Ok(answer)) => return Ok(answer),
            // The details of a server's error can quote a document.
            Ok(Err(error)) => match (error.as_db_error(), error.source()) {
                (Some(refusal), _) => refusal.message().to_owned(),
                (None, Some(source)) => format!("{error}: {source}"),
                (None, None) => error.to_string(),
            },
            Err(_) => {
                on_silence();
                format!("it gave no answer in {} s", patience.as_secs())
            }
        };
        self.incidents.fetch_add(1, Ordering::SeqCst);
        Err(Error::Database(cause))
    }
}

impl Connection {
    pub fn query(&self, sql: &str, values: Values<'_>) -> Result<Vec<Row>> {
        self.wait(self.client.query(&self.prepare(sql)?, values))
    }

    /// Gives the number of rows changed.
    pub fn execute(&self, sql: &str, values: Values<'_>) -> Result<usize> {
        Ok(self.wait(self.client.execute(&self.prepare(sql)?, values))? as usize)
    }

    /// Any number of statements, without values.
    pub fn run(&self, sql: &str) -> Result<()> {
        self.wait(self.client.batch_execute(sql))
    }

    fn prepare(&self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.prepared.lock().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.wait(self.client.prepare(sql))?;
        let mut prepared = self.prepared.lock();
        if prepared.len() == MOST_PREPARED {
            prepared.clear();
        }
        prepared.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    fn wait<T>(&self, answer: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        self.signals.wait(STATEMENT_PATIENCE, answer, || self.give_up())
    }

    fn give_up(&self) {
        self.is_given_up.store(true, Ordering::SeqCst);
        self.driver.abort();
    }

    fn is_open(&self) -> bool {
        !self.client.is_closed() && !self.is_given_up.load(Ordering::SeqCst)
    }
}
