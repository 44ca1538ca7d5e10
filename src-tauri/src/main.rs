//! The tray app: the hub, with an icon, notifications and a window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod alerts;
mod app;
mod click;
mod commands;
#[cfg(target_os = "linux")]
mod logout;
#[cfg(any(target_os = "macos", all(test, unix)))]
mod macos;
mod paths;
mod system;
mod tray;
mod window;
mod wording;

use std::process::ExitCode;

use tauri::async_runtime;
use waybill_hub::connectors::desktop::Notification;
use waybill_hub::{Home, StartError};

const HIDDEN: &str = "--hidden";

const USAGE: &str = "\
Runs Waybill in the tray.

Usage: waybill-desktop [--hidden]

  --hidden       Start without the window
  -h, --help     Print this help
  -V, --version  Print the version

WAYBILL_HOME names a folder for the configuration and the stores.";

type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    let mut hidden = false;
    for argument in std::env::args_os().skip(1) {
        match argument.to_string_lossy().as_ref() {
            HIDDEN => hidden = true,
            "-h" | "--help" => return print(USAGE),
            "-V" | "--version" => return print(concat!("waybill-desktop ", env!("CARGO_PKG_VERSION"))),
            unknown => {
                eprintln!("Unknown argument \"{unknown}\".\n\n{USAGE}");
                return ExitCode::from(2);
            }
        }
    }
    let home = Home::find().inspect(waybill_hub::log::init);
    // SAFETY: The first thread is started below.
    #[cfg(target_os = "macos")]
    unsafe {
        macos::adopt_login_path();
    }
    // The hub has a thread of its own, so one worker is enough for the rest.
    match tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build() {
        Ok(runtime) => {
            async_runtime::set(runtime.handle().clone());
            let ended = home.map_err(Failure::from).and_then(|home| run(home, hidden));
            ended.map_or_else(report, |()| ExitCode::SUCCESS)
        }
        Err(error) => {
            eprintln!("Waybill could not start: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}

fn run(home: Home, hidden: bool) -> Result<(), Failure> {
    #[cfg(target_os = "macos")]
    macos::prevent_app_nap();
    #[cfg(target_os = "linux")]
    if gtk::init().is_err() {
        return run_without_display(home);
    }
    app::run(home, hidden)
}

fn listen_for_stop() -> std::io::Result<impl Future<Output = ()> + Send> {
    let stopped = async_runtime::block_on(async { waybill_hub::stop_requested() });
    #[cfg(target_os = "linux")]
    let stopped = stopped.and_then(logout::or_hangup);
    stopped
}

#[cfg(target_os = "linux")]
fn run_without_display(home: Home) -> Result<(), Failure> {
    let stopped = listen_for_stop()?;
    let hub = waybill_hub::Hub::start(home, None)?;
    eprintln!(
        "Waybill is running with no tray or window, because no display could be opened. Use `waybill status`."
    );
    async_runtime::block_on(stopped);
    hub.shutdown();
    Ok(())
}

/// Also as a notification, since a person who started Waybill from a menu sees no terminal.
fn report(failure: Failure) -> ExitCode {
    let (title, body, code) = match failure.downcast_ref() {
        Some(StartError::Locked) => (
            "Waybill is already running",
            "`waybill run` or another Waybill owns this home folder. Stop it, then start the app again. \
             For the service: systemctl --user disable --now waybill"
                .to_owned(),
            2,
        ),
        _ => ("Waybill could not start", failure.to_string(), 1),
    };
    eprintln!("{title}: {body}");
    if let Err(error) = async_runtime::block_on(Notification::new(title, body).show()) {
        tracing::info!("{error}");
    }
    ExitCode::from(code)
}
