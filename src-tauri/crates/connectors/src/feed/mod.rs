//! RSS, Atom and JSON Feed.

mod date;
mod document;
mod download;
mod entry;
mod format_1;
mod identity;
mod json;
pub mod opml;
mod source;
mod tree;
mod wording;
mod xml;

use waybill_engine::Source;

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[Kind::of::<source::FeedSettings>()];
