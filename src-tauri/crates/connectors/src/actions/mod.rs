//! Destinations that do work: webhooks, commands, models, files and folders.

mod command;
mod disk;
mod envelope;
mod file;
mod folder;
mod llm;
mod webhook;

use waybill_engine::{Destination, Fault, Outcome, Scope};

use crate::Kind;

pub(crate) const DESTINATIONS: &[Kind<dyn Destination>] = &[
    Kind::of::<webhook::WebhookSettings>(),
    Kind::of::<command::CommandSettings>(),
    Kind::of::<llm::LlmSettings>(),
    Kind::of::<file::FileSettings>(),
    Kind::of::<folder::FolderSettings>(),
];

/// For local trouble, which any message would meet.
fn not_done(fault: Fault) -> Outcome {
    if fault.kind.needs_human() { Outcome::Refused(Scope::Destination, fault) } else { Outcome::Later(fault) }
}
