//! A connector that panics or hangs must end as a fault, like any other failure.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;

use crate::clock::MINUTE;
use crate::{Batch, Fault, Fetch, Source, timeout, wording};

/// The longest that one call to a source may take.
const SOURCE_LIMIT: Duration = MINUTE.saturating_mul(5);

pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Fault> {
    timeout(limit, caught(work))
        .await
        .map_err(|_| Fault::passing(format!("There was no result within {}", wording::span(limit))))?
}

pub(crate) async fn source<T>(call: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    within(SOURCE_LIMIT, call).await?
}

/// A source that runs a program gets that program's time on top.
pub(crate) async fn fetch(source: &dyn Source, request: Fetch<'_>) -> Result<Batch, Fault> {
    within(SOURCE_LIMIT + source.run_limit().unwrap_or_default(), source.fetch(request)).await?
}

pub(crate) async fn caught<T>(work: impl Future<Output = T>) -> Result<T, Fault> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|panic| own_fault(message(&*panic)))
}

/// Runs work that would hold up the engine's thread on another one. Its panic goes on in the caller.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|end| end.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

fn own_fault(detail: impl std::fmt::Display) -> Fault {
    Fault::setup("Waybill had an internal error", "Waybill tries again by itself. Please report this.")
        .with_detail(detail)
}

fn message(panic: &dyn Any) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
