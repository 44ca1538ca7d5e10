//! Notifications on macOS and Windows, whose calls block.

use notify_rust::{Notification, NotificationResponse, Timeout};
use tokio::sync::oneshot;
use waybill_engine::Fault;

use super::notification::{Answer, refused};

pub(super) type Handle = oneshot::Receiver<NotificationResponse>;

/// The `identifier` in tauri.conf.json, under which the installers register the app.
const APP_ID: &str = "org.waybill.desktop";

pub(super) async fn reads_markup() -> Result<bool, Fault> {
    Ok(false)
}

pub(super) async fn show(prepared: super::Notification) -> Result<Handle, Fault> {
    let mut notification = Notification::new();
    notification.appname("Waybill").summary(&prepared.title).body(&prepared.body);
    for label in prepared.buttons {
        // macOS reports a button by its label, so the label is also the id.
        notification.action(label, label).timeout(Timeout::Never);
        // On Windows `Never` means only a long toast, whose buttons are dead once it has left the screen.
        #[cfg(windows)]
        notification.urgency(notify_rust::Urgency::Critical);
    }
    let (shown, accepted) = oneshot::channel();
    let (answered, answer) = oneshot::channel();
    // Not on the runtime's pool, which would wait at shutdown for a click that never comes.
    let thread = std::thread::Builder::new().spawn(move || {
        identify(&mut notification);
        let handle = match notification.show() {
            Ok(handle) => handle,
            Err(error) => return drop(shown.send(Err(refused(error)))),
        };
        // macOS gets the notification only when its handle is dropped or waited on, and a one-shot command
        // ends as soon as it is told of success.
        if notification.actions.is_empty() {
            drop(handle);
            return drop(shown.send(Ok(())));
        }
        if shown.send(Ok(())).is_ok() {
            let report = |response: &NotificationResponse| drop(answered.send(response.clone()));
            if let Err(error) = handle.wait_for_response(report) {
                tracing::warn!("A notification's answer was lost: {error}");
            }
        }
    });
    thread.map_err(refused)?;
    accepted.await.map_err(refused)??;
    Ok(answer)
}

pub(super) fn receipt(_: &Handle) -> String {
    "handed to the notification centre".to_owned()
}

/// notify-rust cannot take a notification back on these systems.
pub(super) async fn response(handle: Handle, _outdated: impl Future<Output = ()>) -> Option<Answer> {
    match handle.await.ok()? {
        NotificationResponse::Default => Some(Answer::Clicked),
        NotificationResponse::Action(label) => Some(Answer::Button(label)),
        _ => None,
    }
}

/// Windows silently drops a toast whose id no installer registered, so an uninstalled build keeps
/// notify-rust's default.
#[cfg(windows)]
fn identify(notification: &mut Notification) {
    if std::env::current_exe().is_ok_and(|program| program.with_file_name("uninstall.exe").exists()) {
        notification.app_id(APP_ID);
    }
}

#[cfg(target_os = "macos")]
fn identify(_: &mut Notification) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        if let Err(error) = notify_rust::set_application(APP_ID) {
            tracing::info!("Notifications will not carry Waybill's name: {error}");
        }
    });
}
