//! The one window. Its webview exists only while it is open.

use std::fmt;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tauri::webview::NewWindowResponse;
use tauri::{
    AppHandle, Emitter, Manager, WebviewUrl, WebviewWindow, WebviewWindowBuilder, WindowEvent, async_runtime,
};
use tokio::sync::mpsc;
use url::Url;
use waybill_hub::Hub;
use waybill_hub::engine::Changed;

const LABEL: &str = "main";

/// Where the page should go.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Route {
    Status,
    /// All that waits for a person.
    Review,
    Problem(String),
    /// Asks whether to quit.
    Quit,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status => f.write_str("status"),
            Self::Review => f.write_str("review"),
            Self::Problem(id) => write!(f, "problem/{id}"),
            Self::Quit => f.write_str("quit"),
        }
    }
}

pub struct WindowState {
    cache: PathBuf,
    /// Kept until the page asks for it, since a page that is still loading would miss an event.
    route: Mutex<Option<Route>>,
    /// Keeps a double click from building two windows.
    opening: Mutex<()>,
}

impl WindowState {
    pub fn new(cache: PathBuf) -> Self {
        Self { cache, route: Mutex::default(), opening: Mutex::default() }
    }

    pub fn take_route(&self) -> Option<Route> {
        self.route.lock().take()
    }
}

/// Waits for the main thread, so it must be called on another. Without a route, an open window
/// stays on the view that it shows.
pub fn open(app: &AppHandle, route: Option<Route>) -> tauri::Result<()> {
    let state = app.state::<WindowState>();
    let _opening = state.opening.lock();
    if route.is_some() {
        *state.route.lock() = route;
    }
    if let Some(window) = app.get_webview_window(LABEL) {
        window.emit("route", ())?;
        window.unminimize()?;
        return window.set_focus();
    }
    // Before the page can read anything, so that no change falls between its reading and the first notice.
    let changes = app.state::<Hub>().follow_changes();
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Waybill")
        .inner_size(960.0, 680.0)
        .min_inner_size(560.0, 420.0)
        .data_directory(state.cache.clone())
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;
    let announcer = async_runtime::spawn(announce_changes(window.clone(), changes));
    window.on_window_event(move |event| {
        if matches!(event, WindowEvent::Destroyed) {
            announcer.abort();
        }
    });
    window.set_focus()
}

/// Tells the page what to read again, for as long as the window is open.
async fn announce_changes(window: WebviewWindow, mut changes: mpsc::Receiver<Changed>) {
    while let Some(changed) = changes.recv().await {
        if let Err(error) = window.emit("changed", changed) {
            tracing::warn!("The window was not told of a change: {error}");
        }
    }
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == own && url.port().is_none()
}
