//! Sources on this machine.

mod disk;
mod folder;
mod imessage;
mod outbox;
mod schedule;
mod watch;

use waybill_engine::Source;

pub(crate) use disk::folder_of;

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[
    Kind::of::<outbox::OutboxSettings>(),
    Kind::of::<folder::FolderSettings>(),
    Kind::of::<schedule::ScheduleSettings>(),
    Kind::of::<imessage::MessagesSettings>(),
];
