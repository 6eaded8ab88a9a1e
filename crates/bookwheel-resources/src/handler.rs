//! The shape shared by the functions that read, list and complete.

use std::pin::Pin;

use crate::ResourceError;

/// An async function of the server's state and a request: `async fn(&S, Request) -> Output`.
///
/// Methods, functions and async closures with typed parameters all fit. A closure that owns data
/// is written `move |_: &S, _: Request| { let data = data.clone(); async move { … } }`.
#[diagnostic::on_unimplemented(
    note = "expected `async fn(&{S}, {Request}) -> _`, with a future that is `Send`"
)]
pub trait Handler<'s, S, Request, Output>: Send + Sync + 'static {
    /// The function's future, which may borrow the state.
    type Future: Future<Output = Output> + Send + 's;

    /// Calls the function.
    fn call(&self, state: &'s S, request: Request) -> Self::Future;
}

impl<'s, S: 's, Request, Function, Answer> Handler<'s, S, Request, Answer::Output> for Function
where
    Function: Fn(&'s S, Request) -> Answer + Send + Sync + 'static,
    Answer: Future + Send + 's,
{
    type Future = Answer;

    fn call(&self, state: &'s S, request: Request) -> Answer {
        self(state, request)
    }
}

/// `T` itself, or a `Result` of `T` whose error converts to [`ResourceError`].
pub trait Outcome<T> {
    /// The value or the failure.
    fn into_result(self) -> Result<T, ResourceError>;
}

impl<T> Outcome<T> for T {
    fn into_result(self) -> Result<T, ResourceError> {
        Ok(self)
    }
}

impl<T, E: Into<ResourceError>> Outcome<T> for Result<T, E> {
    fn into_result(self) -> Result<T, ResourceError> {
        self.map_err(E::into)
    }
}

type Pending<'s, T> = Pin<Box<dyn Future<Output = Result<T, ResourceError>> + Send + 's>>;

pub(crate) type BoxedHandler<S, Request, T> =
    Box<dyn for<'s> Fn(&'s S, Request) -> Pending<'s, T> + Send + Sync>;

/// Erases a handler's type; `finish` turns what it returns into what the router needs.
pub(crate) fn boxed<S: 'static, Request: 'static, Output: 'static, T: 'static>(
    handler: impl for<'s> Handler<'s, S, Request, Output>,
    finish: fn(Output) -> Result<T, ResourceError>,
) -> BoxedHandler<S, Request, T> {
    Box::new(move |state, request| {
        let answer = handler.call(state, request);
        Box::pin(async move { finish(answer.await) })
    })
}
