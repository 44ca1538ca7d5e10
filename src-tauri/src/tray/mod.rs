//! The tray icon: draws it as the status changes, and finds out whether the desktop shows it.

mod draw;
mod host;
mod menu;

use std::time::Duration;

use tauri::menu::MenuEvent;
use tauri::tray::{MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Manager, async_runtime};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until};
use waybill_hub::Hub;

use crate::click::{Click, LastFailure};
use crate::window::Route;
use menu::Menu;

const ID: &str = "waybill";

/// At login the panel may start after Waybill.
const HOST_GRACE: Duration = Duration::from_secs(15);
const REDRAW_AFTER_FAILURE: Duration = Duration::from_secs(5);

pub struct TrayState {
    /// From then on, a desktop that shows no tray is taken to have none.
    host_deadline: Instant,
}

impl TrayState {
    pub fn new() -> Self {
        Self { host_deadline: Instant::now() + HOST_GRACE }
    }
}

/// Where no icon can be seen, the window opens in its place.
pub fn start(app: &AppHandle) {
    match build(app) {
        Ok(tray) => {
            // Dropping the icon ends its bus connection on a thread outside Tokio, where zbus panics.
            // The icon goes away with the process.
            #[cfg(target_os = "linux")]
            std::mem::forget(tray.clone());
            async_runtime::spawn(follow_status(tray));
            async_runtime::spawn(await_host(app.clone()));
        }
        Err(error) => {
            tracing::warn!("There can be no tray icon, so the window shows the status: {error}");
            Click::Show(Route::Status).perform(app);
        }
    }
}

pub fn exists(app: &AppHandle) -> bool {
    app.tray_by_id(ID).is_some()
}

/// Nothing shows the icon, and it is too late to expect a panel that is still starting.
pub async fn is_missing(app: &AppHandle) -> bool {
    Instant::now() >= app.state::<TrayState>().host_deadline && !host::is_present().await
}

fn build(app: &AppHandle) -> tauri::Result<TrayIcon> {
    // Outside Tokio, zbus connects on a helper thread that then wakes twice a second for ever.
    let runtime = async_runtime::handle();
    let _inside = runtime.inner().enter();
    let builder = TrayIconBuilder::with_id(ID).icon_templated(draw::icon(app.state::<Hub>().status().level));
    // On Linux the title heads the tooltip. macOS would write it in the menu bar.
    let builder = if cfg!(target_os = "linux") { builder.title("Waybill") } else { builder };
    builder
        .show_menu_on_left_click(cfg!(target_os = "macos"))
        .on_menu_event(on_menu)
        .on_tray_icon_event(on_icon)
        .build(app)
}

fn on_menu(app: &AppHandle, event: MenuEvent) {
    // The items of macOS's own menu bar come here too.
    if let Ok(click) = serde_json::from_str::<Click>(event.id().as_ref()) {
        click.perform(app);
    }
}

fn on_icon(tray: &TrayIcon, event: TrayIconEvent) {
    if let TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. } = event
        && !cfg!(target_os = "macos")
    {
        Click::Open.perform(tray.app_handle());
    }
}

async fn await_host(app: AppHandle) {
    sleep_until(app.state::<TrayState>().host_deadline).await;
    if is_missing(&app).await {
        tracing::warn!("This desktop shows no tray icons, so the window shows the status");
        Click::Open.perform(&app);
    }
}

async fn follow_status(tray: TrayIcon) {
    let mut status = tray.app_handle().state::<Hub>().follow(|status| Menu::new(status, None));
    let mut failure = tray.app_handle().state::<LastFailure>().0.subscribe();
    let mut drawn = None;
    loop {
        let failed_click = failure.borrow().clone();
        let menu = Menu::new(&status.borrow_and_update(), failed_click.as_deref());
        if drawn.as_ref() != Some(&menu) {
            if let Err(error) = redraw(&tray, menu.clone(), drawn.take()).await {
                tracing::warn!("The tray could not be drawn: {error}");
                sleep(REDRAW_AFTER_FAILURE).await;
                continue;
            }
            drawn = Some(menu);
        }
        let changed = tokio::select! {
            changed = status.changed() => changed,
            changed = failure.changed() => changed,
        };
        if changed.is_err() {
            return;
        }
    }
}

/// Draws on the main thread without blocking this one, which the tray's bus connection needs meanwhile.
async fn redraw(tray: &TrayIcon, menu: Menu, drawn: Option<Menu>) -> tauri::Result<()> {
    let (done, result) = oneshot::channel();
    let target = tray.clone();
    tray.app_handle()
        .run_on_main_thread(move || drop(done.send(draw::draw(&target, &menu, drawn.as_ref()))))?;
    result.await.map_err(|_| tauri::Error::FailedToReceiveMessage)?
}
