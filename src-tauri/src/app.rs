//! Puts the hub, the tray and the window together, and runs them until Quit.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tauri::{App, Manager, RunEvent, WindowEvent, async_runtime};
use waybill_hub::{Home, Hub};

use crate::alerts::Alerts;
use crate::click::{Click, LastFailure};
use crate::tray::{self, TrayState};
use crate::window::{Route, WindowState};
use crate::{Failure, HIDDEN, commands};

pub fn run(home: Home, hidden: bool) -> Result<(), Failure> {
    // A second launch ends in here, after it has told the first.
    let app = build(&home)?;
    let handle = app.handle().clone();
    let stopped = crate::listen_for_stop()?;
    let hub = Hub::start(home, Some(Arc::new(Alerts::new(handle.clone()))))?;
    app.manage(hub.clone());
    #[cfg(target_os = "linux")]
    crate::logout::stop_with_display(hub.clone());
    tray::start(&handle);
    if !hidden {
        Click::Open.perform(&handle);
    }
    async_runtime::spawn(async move {
        stopped.await;
        // Not left to the main thread, which may be waiting for a display that no longer answers.
        async_runtime::spawn_blocking(move || {
            hub.shutdown();
            handle.exit(0);
        });
    });
    eprintln!("Waybill is running.");
    app.run(|app, event| match event {
        // The last window closed.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        RunEvent::Exit => app.state::<Hub>().shutdown(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => Click::Open.perform(app),
        _ => {}
    });
    Ok(())
}

fn build(home: &Home) -> tauri::Result<App> {
    let mut context = tauri::generate_context!();
    // The identifier names the single instance, and each home folder has its own.
    let mut hasher = DefaultHasher::new();
    home.data_folder().hash(&mut hasher);
    context.config_mut().identifier += &format!(".home{:x}", hasher.finish());

    let second_launch = tauri_plugin_single_instance::init(|app, arguments, _| {
        if !arguments.iter().any(|argument| argument == HIDDEN) {
            Click::Open.perform(app);
        }
    });
    let builder = tauri::Builder::default()
        .manage(TrayState::new())
        .manage(LastFailure::default())
        .manage(WindowState::new(home.data_folder().join("webview")))
        .plugin(second_launch)
        .plugin(tauri_plugin_autostart::Builder::new().arg(HIDDEN).build())
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(commands::handler())
        .on_window_event(ask_before_closing);
    #[cfg(target_os = "macos")]
    let builder = builder.setup(|app| {
        app.set_activation_policy(tauri::ActivationPolicy::Accessory);
        Ok(())
    });
    builder.build(context)
}

/// With no session bus there is neither a tray nor a second launch to bring the window back, so
/// closing it asks whether to quit.
fn ask_before_closing(window: &tauri::Window, event: &WindowEvent) {
    let app = window.app_handle();
    if let WindowEvent::CloseRequested { api, .. } = event
        && !tray::exists(app)
    {
        api.prevent_close();
        Click::Show(Route::Quit).perform(app);
    }
}
