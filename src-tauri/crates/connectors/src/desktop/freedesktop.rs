//! Notifications through the daemon on the session bus.

use notify_rust::{Hint, Notification, NotificationResponse};
use waybill_engine::{Fault, FaultKind};

use super::notification::refused;

pub(super) type Handle = notify_rust::NotificationHandle;

const SERVICE: &str = "org.freedesktop.Notifications";

/// notify-rust has this call only in a blocking form, which a frozen daemon would hold for ever.
pub(super) async fn reads_markup() -> Result<bool, Fault> {
    let bus = zbus::Connection::session().await.map_err(no_bus)?;
    let call = bus.call_method(
        Some(SERVICE),
        "/org/freedesktop/Notifications",
        Some(SERVICE),
        "GetCapabilities",
        &(),
    );
    let capabilities: Vec<String> = call.await.map_err(no_daemon)?.body().deserialize().map_err(refused)?;
    Ok(capabilities.iter().any(|each| each == "body-markup"))
}

pub(super) async fn show(mut notification: Notification) -> Result<Handle, Fault> {
    if !notification.actions.is_empty() {
        // A click on the body is reported only if this action is offered.
        notification.action("default", "");
    }
    notification.hint(Hint::DesktopEntry("waybill".to_owned())).show_async().await.map_err(refused)
}

pub(super) fn receipt(handle: &Handle) -> String {
    format!("notification {}", handle.id())
}

pub(super) async fn response(handle: Handle) -> Option<NotificationResponse> {
    let mut answer = None;
    handle.wait_for_action_async(|response| answer = Some(response.clone())).await;
    answer
}

fn no_bus(error: zbus::Error) -> Fault {
    Fault::new(
        FaultKind::Passing,
        "There is no desktop session to show notifications in",
        "Start Waybill from a desktop session that has a D-Bus session bus.",
    )
    .with_detail(error)
}

fn no_daemon(error: zbus::Error) -> Fault {
    Fault::new(
        FaultKind::Passing,
        "No notification service is running",
        "Start your desktop's notification service, or install one such as dunst.",
    )
    .with_detail(error)
}
