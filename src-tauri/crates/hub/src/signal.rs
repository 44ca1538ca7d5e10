//! The system's ways of asking a process to stop.

use std::io;

/// Catches SIGTERM and Ctrl-C from this call on. The future resolves at the first of them.
#[cfg(unix)]
pub fn stop_requested() -> io::Result<impl Future<Output = ()> + Send> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Catches Ctrl-C, Ctrl-Break, the closing of the console and a shutdown from this call on.
#[cfg(windows)]
pub fn stop_requested() -> io::Result<impl Future<Output = ()> + Send> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
    let (mut break_key, mut shutdown) = (ctrl_break()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
            _ = break_key.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}
