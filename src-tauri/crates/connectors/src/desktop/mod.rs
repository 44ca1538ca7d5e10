//! Desktop notifications: the `notify` destination, and what the tray app's alerts are shown with.

#[cfg_attr(all(unix, not(target_os = "macos")), path = "freedesktop.rs")]
#[cfg_attr(any(windows, target_os = "macos"), path = "native.rs")]
mod backend;
mod notification;
mod notify;

pub use notification::{Answer, NotShown, Notification, Shown, escape_markup, set_keeps_running, shorten};

pub(crate) const DESTINATIONS: &[crate::Kind<dyn waybill_engine::Destination>] =
    &[crate::Kind::of::<notify::NotifySettings>()];
