//! Figures for Prometheus. They name no folder, document or user, and so need no token.

use std::time::Duration;

use bookwheel_resources::{HttpResponse, whole_response};
use http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, u16); 1], Counter>,
    times: Histogram,
    database_up: Gauge,
    backlog: Gauge,
    callers: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let (requests, database_up, backlog, callers) = Default::default();
        let times = Histogram::new(exponential_buckets(0.001, 2.0, 15));
        let registry = Registry::with_prefix("bookwheel");
        let mut it = Self { registry, requests, times, database_up, backlog, callers };
        it.registry.register("requests", "Requests to /mcp, by HTTP status", it.requests.clone());
        let help = "Time until an answer began";
        it.registry.register_with_unit("request_duration", help, Unit::Seconds, it.times.clone());
        it.registry.register("database_up", "Whether the database answers", it.database_up.clone());
        it.registry.register("index_backlog", "Files not indexed yet", it.backlog.clone());
        it.registry.register(
            "callers",
            "Tokens and users seen, and still valid",
            it.callers.clone(),
        );
        it
    }

    pub fn count(&self, status: u16, time: Duration) {
        self.requests.get_or_create(&[("status", status)]).inc();
        self.times.observe(time.as_secs_f64());
    }

    /// There is no `backlog` while the database is away.
    pub fn response(&self, backlog: Option<usize>, callers: usize) -> HttpResponse {
        self.database_up.set(backlog.is_some().into());
        self.backlog.set(backlog.unwrap_or(0) as i64);
        self.callers.set(callers as i64);
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        whole_response(
            StatusCode::OK,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            text,
        )
    }
}
