//! The limit on open files, which macOS sets to 256 for an app: too few for some hundred feeds.

/// The most that macOS accepts.
#[cfg(unix)]
const WANTED: u64 = 10_240;

/// If this fails, running out of files is still a passing fault of whatever needs one.
#[cfg(unix)]
pub fn raise_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
    if current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
    {
        tracing::warn!(%error, "the limit on open files could not be raised");
    }
}

#[cfg(not(unix))]
pub fn raise_limit() {}
