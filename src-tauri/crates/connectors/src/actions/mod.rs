//! Destinations that do work: webhooks, APIs, commands, models, files and folders.

mod api;
pub(crate) mod command;
pub(crate) mod disk;
mod envelope;
mod file;
mod folder;
pub(crate) mod headers;
mod llm;
mod webhook;

use waybill_engine::Destination;

use crate::Kind;

pub(crate) const DESTINATIONS: &[Kind<dyn Destination>] = &[
    Kind::of::<webhook::WebhookSettings>(),
    Kind::of::<api::HttpSettings>(),
    Kind::of::<command::CommandSettings>(),
    Kind::of::<llm::LlmSettings>(),
    Kind::of::<file::FileSettings>(),
    Kind::of::<folder::FolderSettings>(),
];
