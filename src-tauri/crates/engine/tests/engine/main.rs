//! The real engine on real SQLite, with a fake clock, sources and destinations.

#![allow(clippy::unwrap_used)]

mod changes;
mod damaged_jobs;
mod delivery;
mod drain;
mod edits;
mod empty;
mod faults;
mod files;
mod health;
mod hold_alerts;
mod holds;
mod ingest;
mod line;
mod loops;
mod migration;
mod moves;
mod offline;
mod parallel;
mod preview;
mod records;
mod restore;
mod routing;
mod rule_checks;
mod rule_messages;
mod rule_texts;
mod rules;
mod search;
mod sharing;
mod simulation;
mod skipping;
mod source_renames;
mod steps;
mod stores;
mod support;
mod waits;
