//! Sources on this machine, and what is sent to it.

mod command;
pub(crate) mod disk;
mod folder;
mod imessage;
mod line;
mod outbox;
mod schedule;
pub(crate) mod watch;
mod webhook;

use waybill_engine::Source;

pub(crate) use disk::folder_of;

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[
    Kind::of::<outbox::OutboxSettings>(),
    Kind::of::<folder::FolderSettings>(),
    Kind::of::<schedule::ScheduleSettings>(),
    Kind::of::<imessage::MessagesSettings>(),
    Kind::of::<command::CommandSettings>(),
    Kind::of::<webhook::WebhookSettings>(),
];
