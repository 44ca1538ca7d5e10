//! How a program that the configuration names is found and set up, for commands and for secrets alike.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tokio::process::Command;

/// Without it, Windows opens a console window for each program that the tray app starts.
#[cfg(windows)]
pub(crate) const CREATION_FLAGS: u32 = windows::Win32::System::Threading::CREATE_NO_WINDOW.0;

/// What Windows can start without being told an interpreter, in the order of its default `PATHEXT`.
const WINDOWS_EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// Variables that a program gets on top of Waybill's own.
pub type Variables = BTreeMap<String, String>;

/// A command that runs `program` in `folder`. May block on the drives of the search path.
pub fn command(program: &Path, variables: &Variables, folder: &Path) -> Command {
    // Left to itself, Windows tries only `.exe`, and so misses `npx.cmd`.
    let found = if cfg!(windows) { locate(program, variables).ok() } else { None };
    let mut command = Command::new(found.as_deref().unwrap_or(program));
    command.envs(variables).current_dir(folder);
    #[cfg(windows)]
    command.creation_flags(CREATION_FLAGS);
    command
}

/// The file that [`command`] would run. May block.
pub(crate) fn locate(program: &Path, variables: &Variables) -> io::Result<PathBuf> {
    let names = file_names(program, variables);
    let folders = variable("PATH", variables).unwrap_or_default();
    // Joining leaves an absolute program as it is.
    let found = env::split_paths(&folders)
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .find(|path| path.is_file())
        .ok_or_else(|| io::Error::new(ErrorKind::NotFound, "there is no such file"))?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&found.metadata()?) & 0o111 == 0 {
        return Err(ErrorKind::PermissionDenied.into());
    }
    Ok(found)
}

/// On Windows a name without such an extension is never the program: beside `npx.cmd`, `npx` is a
/// shell script for Unix.
fn file_names(program: &Path, variables: &Variables) -> Vec<PathBuf> {
    let can_start = |extension: &str| WINDOWS_EXTENSIONS.contains(&&*extension.to_ascii_lowercase());
    if !cfg!(windows) || program.extension().is_some_and(|extension| can_start(&extension.to_string_lossy()))
    {
        return vec![program.to_owned()];
    }
    let listed = variable("PATHEXT", variables).unwrap_or_else(|| WINDOWS_EXTENSIONS.join(";").into());
    let listed = listed.to_string_lossy().to_ascii_lowercase();
    let extensions = listed.split(';').map(|extension| extension.trim_start_matches('.'));
    extensions.filter(|each| can_start(each)).map(|each| program.with_added_extension(each)).collect()
}

/// The value that the program will see. Windows ignores the case of a variable's name.
fn variable(name: &str, variables: &Variables) -> Option<OsString> {
    let is_it = |other: &str| other == name || cfg!(windows) && other.eq_ignore_ascii_case(name);
    let own = variables.iter().find(|(other, _)| is_it(other));
    own.map(|(_, value)| value.into()).or_else(|| env::var_os(name))
}
