//! What the expansion of `#[resource]` calls. None of it is public API.
//!
//! A type's schema is used if it has one and is not demanded otherwise. Method lookup gives that:
//! on `&Probe<T>` it prefers the trait for `Probe<T>`, and falls back to the one for `&Probe<T>`.

use std::marker::PhantomData;

use rmcp::Json;
pub use rmcp::model::{Annotations, CacheScope, Icon, Role};
use schemars::JsonSchema;

use crate::Route;

pub struct Probe<T>(pub PhantomData<T>);

pub trait ParamWithSchema {
    fn declare_param<S: Send + Sync + 'static>(
        &self,
        route: Route<S>,
        name: &str,
        description: &str,
    ) -> Route<S>;
}

impl<T: JsonSchema> ParamWithSchema for Probe<T> {
    fn declare_param<S: Send + Sync + 'static>(
        &self,
        route: Route<S>,
        name: &str,
        description: &str,
    ) -> Route<S> {
        route.with_param::<T>(name, description)
    }
}

pub trait OutputWithSchema {
    fn declare_output<S: Send + Sync + 'static>(&self, route: Route<S>) -> Route<S>;
}

impl<R: JsonOutput> OutputWithSchema for Probe<R> {
    fn declare_output<S: Send + Sync + 'static>(&self, route: Route<S>) -> Route<S> {
        route.with_output::<R::Value>()
    }
}

pub trait WithoutSchema {
    fn declare_param<S>(&self, route: Route<S>, _name: &str, _description: &str) -> Route<S> {
        route
    }

    fn declare_output<S>(&self, route: Route<S>) -> Route<S> {
        route
    }
}

impl<T> WithoutSchema for &Probe<T> {}

/// A return type that holds JSON with a schema.
pub trait JsonOutput {
    type Value: JsonSchema + 'static;
}

impl<T: JsonSchema + 'static> JsonOutput for Json<T> {
    type Value = T;
}

impl<R: JsonOutput> JsonOutput for Option<R> {
    type Value = R::Value;
}

impl<R: JsonOutput, E> JsonOutput for Result<R, E> {
    type Value = R::Value;
}
