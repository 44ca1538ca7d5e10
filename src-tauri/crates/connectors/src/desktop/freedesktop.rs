//! Notifications through the daemon on the session bus.
//!
//! GNOME removes a known app's notifications when their sender leaves the bus. So all go over one lasting
//! connection, which notify-rust cannot do, and a process that soon ends does not say which app it is.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use notify_rust::{Notification, NotificationResponse};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use waybill_engine::{Fault, FaultKind};
use zbus::message::Type;
use zbus::{Connection, MatchRule, MessageStream, Variant};

use super::notification::{keeps_running, refused};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
/// A click on the body is reported only if this action is offered.
const CLICK: &str = "default";

pub(super) struct Handle {
    bus: Connection,
    /// Its unique name, since a daemon that is restarted gives out the same ids again.
    daemon: String,
    id: u32,
}

async fn bus() -> Result<Connection, Fault> {
    /// With a task that ends when the connection closes, or when the runtime that drives it does.
    static BUS: Mutex<Option<(Connection, JoinHandle<()>)>> = Mutex::const_new(None);

    let mut last = BUS.lock().await;
    if let Some((bus, _)) = last.as_ref().filter(|(_, open)| !open.is_finished()) {
        return Ok(bus.clone());
    }
    let bus = Connection::session().await.map_err(no_bus)?;
    let watched = bus.clone();
    *last = Some((bus.clone(), tokio::spawn(async move { watched.closed().await })));
    Ok(bus)
}

pub(super) async fn reads_markup() -> Result<bool, Fault> {
    let reply = bus().await?.call_method(Some(SERVICE), PATH, Some(SERVICE), "GetCapabilities", &()).await;
    let capabilities: Vec<String> = reply.map_err(no_daemon)?.body().deserialize().map_err(refused)?;
    Ok(capabilities.iter().any(|each| each == "body-markup"))
}

pub(super) async fn show(mut notification: Notification) -> Result<Handle, Fault> {
    if !notification.actions.is_empty() {
        notification.action(CLICK, "");
    }
    let hints: HashMap<_, _> =
        keeps_running().then(|| ("desktop-entry", Variant::from("waybill"))).into_iter().collect();
    let Notification { appname, icon, summary, body, actions, timeout, .. } = &notification;
    let replaces_none = 0_u32;
    let arguments = (appname, replaces_none, icon, summary, body, actions, hints, i32::from(*timeout));

    let bus = bus().await?;
    let reply = bus.call_method(Some(SERVICE), PATH, Some(SERVICE), "Notify", &arguments).await;
    let reply = reply.map_err(refused)?;
    let daemon = reply.header().sender().map_or(SERVICE.to_owned(), ToString::to_string);
    Ok(Handle { bus, daemon, id: reply.body().deserialize().map_err(refused)? })
}

pub(super) fn receipt(handle: &Handle) -> String {
    format!("notification {}", handle.id)
}

pub(super) async fn response(handle: Handle) -> Option<NotificationResponse> {
    let heard = listen(handle).await;
    heard.inspect_err(|error| tracing::warn!("A notification's answer was lost: {error}")).ok()?
}

/// `None` when the notification is closed without an answer.
async fn listen(Handle { bus, daemon, id }: Handle) -> zbus::Result<Option<NotificationResponse>> {
    let rule =
        MatchRule::builder().msg_type(Type::Signal).sender(daemon.as_str()).interface(SERVICE).build()?;
    let mut signals = MessageStream::for_match_rule(rule, &bus, None).await?;
    while let Some(signal) = signals.try_next().await? {
        match signal.header().member().map(|name| name.as_str()) {
            Some("ActionInvoked") => match signal.body().deserialize::<(u32, String)>()? {
                (other, _) if other != id => {}
                (_, action) if action == CLICK => return Ok(Some(NotificationResponse::Default)),
                (_, action) => return Ok(Some(NotificationResponse::Action(action))),
            },
            Some("NotificationClosed") if signal.body().deserialize::<(u32, u32)>()?.0 == id => break,
            _ => {}
        }
    }
    Ok(None)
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
