//! Closes the stores when a Linux session ends. Its display, its bus and its signals go in any order.

use std::io;

use gtk::glib::{self, LogField};
use tauri::async_runtime;
use tokio::signal::unix::{SignalKind, signal};
use waybill_hub::Hub;

/// What GTK 3 logs on X11 and on Wayland just before it ends the process.
const DISPLAY_LOST: [&str; 5] = [
    "Fatal IO error",
    "Lost connection to Wayland compositor",
    "dispatching to Wayland display",
    "Error reading events from display",
    "Error flushing display",
];

/// GTK calls `_exit` when the display goes away. It sends no event first, so its log is the only notice.
pub fn stop_with_display(hub: Hub) {
    glib::log_set_writer_func(move |level, fields| {
        if says_display_is_lost(fields) {
            tracing::info!("The display is gone, so Waybill stops");
            hub.shutdown();
        }
        glib::log_writer_default(level, fields)
    });
}

fn says_display_is_lost(fields: &[LogField]) -> bool {
    let value = |key| fields.iter().find(|field| field.key() == key).and_then(LogField::value_str);
    value("GLIB_DOMAIN") == Some("Gdk")
        && value("MESSAGE").is_some_and(|message| DISPLAY_LOST.iter().any(|words| message.contains(words)))
}

/// Resolves with `stopped` or at SIGHUP. systemd ends a session with SIGTERM and then at once SIGHUP,
/// which would kill the app while it closes the stores.
pub fn or_hangup<F>(stopped: F) -> io::Result<impl Future<Output = ()> + Send>
where
    F: Future<Output = ()> + Send,
{
    let obeyed = !is_hangup_ignored();
    let mut hangup =
        async_runtime::block_on(async { obeyed.then(|| signal(SignalKind::hangup())) }).transpose()?;
    Ok(async move {
        let Some(hangup) = &mut hangup else { return stopped.await };
        tokio::select! {
            () = stopped => {}
            _ = hangup.recv() => {}
        }
    })
}

/// `nohup` has the process ignore SIGHUP, and listening for it would undo that.
fn is_hangup_ignored() -> bool {
    const HANGUP: u64 = 1;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).is_some_and(|mask| mask & HANGUP != 0)
}
