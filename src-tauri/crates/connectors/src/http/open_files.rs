//! Keeps web requests within the number of files that the process may have open.

/// Four kinds of work get a share each: quick downloads, slow ones, and the look-ups of known and of unknown
/// names. The fifth is left for the stores, commands and destinations.
const SHARES: u64 = 5;
const LARGEST_SHARE: u64 = 1000;

/// How many sockets one kind of work may have open at a time.
pub fn socket_share() -> usize {
    limit().map_or(LARGEST_SHARE, |limit| (limit / SHARES).clamp(1, LARGEST_SHARE)) as usize
}

#[cfg(unix)]
fn limit() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current
}

#[cfg(not(unix))]
fn limit() -> Option<u64> {
    None
}
