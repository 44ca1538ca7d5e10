//! The real engine on real SQLite, with a fake clock, sources and destinations.

#![allow(clippy::unwrap_used)]

mod changes;
mod delivery;
mod drain;
mod empty;
mod faults;
mod files;
mod health;
mod ingest;
mod line;
mod moves;
mod offline;
mod restore;
mod routing;
mod rule_texts;
mod rules;
mod sharing;
mod simulation;
mod stores;
mod support;
mod waits;
