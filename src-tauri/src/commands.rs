//! All that the window's page can ask for.

use serde_json::Value;
use tauri::ipc::Invoke;
use tauri::{AppHandle, State, command};
use tauri_plugin_autostart::ManagerExt;
use waybill_hub::{Hub, RequestError};

use crate::window::WindowState;
use crate::{system, wording};

type Reply<T> = Result<T, RequestError>;

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        request,
        open_link,
        open_config,
        open_permissions,
        crate::paths::choose_path,
        crate::paths::command_line,
        autostart,
        set_autostart,
        take_route,
        quit
    ]
}

/// Parses the request itself, because Tauri would refuse a malformed one with a bare string.
#[command]
async fn request(hub: State<'_, Hub>, request: Value) -> Reply<Value> {
    let request =
        serde_json::from_value(request).map_err(|error| RequestError::invalid(error.to_string()))?;
    let mut reply = hub.ask(request).await.map_err(wording::reword_error)?;
    wording::reword(&mut reply);
    Ok(reply)
}

#[command]
async fn open_link(url: String) -> Reply<()> {
    system::open_link(&url).await
}

#[command]
async fn open_config(hub: State<'_, Hub>) -> Reply<()> {
    system::open_file(hub.config_path()).await
}

#[command]
async fn open_permissions() -> Reply<()> {
    system::open_permissions().await
}

#[command]
fn autostart(app: AppHandle) -> Reply<bool> {
    app.autolaunch()
        .is_enabled()
        .map_err(|error| RequestError::failed(format!("Start at login could not be read: {error}")))
}

#[command]
fn set_autostart(app: AppHandle, enabled: bool) -> Reply<()> {
    #[cfg(target_os = "macos")]
    if enabled && std::env::current_exe().is_ok_and(|program| crate::macos::is_in_temporary_place(&program)) {
        return Err(RequestError::failed("Waybill runs from a place that will be gone at the next login")
            .with_remedy("Quit Waybill, drag it to Applications, and open it from there."));
    }
    let changed = if enabled { app.autolaunch().enable() } else { app.autolaunch().disable() };
    changed.map_err(|error| RequestError::failed(format!("Start at login could not be changed: {error}")))
}

#[command]
fn take_route(window: State<'_, WindowState>) -> Option<String> {
    window.take_route().map(|route| route.to_string())
}

#[command]
fn quit(app: AppHandle) {
    app.exit(0);
}
