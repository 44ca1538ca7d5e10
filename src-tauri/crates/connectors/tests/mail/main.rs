//! The mail connectors against Dovecot, aiosmtpd and a mock OAuth provider, all on loopback.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod corpus;
mod filing;
mod login;
mod model;
mod moves;
mod oauth;
mod providers;
mod proxy;
mod returning;
mod servers;
mod settings;
mod smtp;
mod sync;
mod watch;
