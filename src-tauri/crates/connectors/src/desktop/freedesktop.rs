//! Notifications through the daemon on the session bus.
//!
//! GNOME removes a known app's notifications when their sender leaves the bus. So all go over one lasting
//! connection, and a process that soon ends does not say which app it is.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use waybill_engine::{Fault, FaultKind};
use zbus::message::Type;
use zbus::zvariant::Value;
use zbus::{Connection, MatchRule, MessageStream};

use super::notification::{Answer, Notification, keeps_running, refused};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
/// A click on the body is reported only if this action is offered.
const CLICK: &str = "default";
const NEVER_EXPIRES: i32 = 0;
const EXPIRES_AS_USUAL: i32 = -1;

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

pub(super) async fn show(Notification { title, body, buttons }: Notification) -> Result<Handle, Fault> {
    // Pairs of an id and a label.
    let mut actions: Vec<&str> = buttons.iter().flat_map(|&label| [label, label]).collect();
    let mut expiry = EXPIRES_AS_USUAL;
    if !buttons.is_empty() {
        actions.extend([CLICK, ""]);
        expiry = NEVER_EXPIRES;
    }
    let hints: HashMap<_, _> =
        keeps_running().then(|| ("desktop-entry", Value::from("waybill"))).into_iter().collect();
    let (app, replaces_none, icon) = ("Waybill", 0_u32, "waybill");
    let arguments = (app, replaces_none, icon, title, body, actions, hints, expiry);

    let bus = bus().await?;
    let reply = bus.call_method(Some(SERVICE), PATH, Some(SERVICE), "Notify", &arguments).await;
    let reply = reply.map_err(refused)?;
    let daemon = reply.header().sender().map_or(SERVICE.to_owned(), ToString::to_string);
    Ok(Handle { bus, daemon, id: reply.body().deserialize().map_err(refused)? })
}

pub(super) fn receipt(handle: &Handle) -> String {
    format!("notification {}", handle.id)
}

pub(super) async fn response(handle: Handle, outdated: impl Future<Output = ()>) -> Option<Answer> {
    let heard = tokio::select! {
        heard = listen(&handle) => heard,
        () = outdated => close(&handle).await.map(|()| None),
    };
    heard.inspect_err(|error| tracing::warn!("A notification's answer was lost: {error}")).ok()?
}

async fn close(Handle { bus, daemon, id }: &Handle) -> zbus::Result<()> {
    bus.call_method(Some(daemon.as_str()), PATH, Some(SERVICE), "CloseNotification", id).await.map(drop)
}

/// `None` when the notification is closed without an answer.
async fn listen(Handle { bus, daemon, id }: &Handle) -> zbus::Result<Option<Answer>> {
    let rule =
        MatchRule::builder().msg_type(Type::Signal).sender(daemon.as_str())?.interface(SERVICE)?.build();
    let mut signals = MessageStream::for_match_rule(rule, bus, None).await?;
    while let Some(signal) = signals.try_next().await? {
        match signal.header().member().map(|name| name.as_str()) {
            Some("ActionInvoked") => match signal.body().deserialize::<(u32, String)>()? {
                (other, _) if other != *id => {}
                (_, action) if action == CLICK => return Ok(Some(Answer::Clicked)),
                (_, action) => return Ok(Some(Answer::Button(action))),
            },
            Some("NotificationClosed") if signal.body().deserialize::<(u32, u32)>()?.0 == *id => break,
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
