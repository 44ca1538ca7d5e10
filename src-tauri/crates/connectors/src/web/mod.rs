//! Sources that watch a part of a web page or of an API's reply.

mod change;
mod elements;
mod html;
mod json;
mod list;
mod page;
mod signs;
mod site;

use waybill_engine::Source;

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] =
    &[Kind::of::<page::PageSettings>(), Kind::of::<json::JsonSettings>()];
