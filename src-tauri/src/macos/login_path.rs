//! The `PATH` that a person has in a terminal, so that a command that works there also works in a rule.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Shell profiles are slow at login, and nothing else starts meanwhile.
pub const TIMEOUT: Duration = Duration::from_secs(10);
/// Homebrew's folders on Apple silicon and on Intel.
const USUAL_FOLDERS: &str = "/opt/homebrew/bin:/usr/local/bin";
/// Sets the answer apart from whatever the profile prints.
const MARK: &str = "waybill-path-follows";
const LONGEST_OUTPUT: usize = 1024 * 1024;

/// The shell's folders, and then the inherited ones that it lacks.
pub fn find(shell: Command, inherited: &OsStr, limit: Duration) -> OsString {
    let own = ask(shell, limit).unwrap_or_else(|error| {
        tracing::warn!("The login shell gave no PATH, so only the usual folders are searched: {error}");
        USUAL_FOLDERS.into()
    });
    let mut folders: Vec<OsString> = Vec::new();
    for folder in env::split_paths(&own).chain(env::split_paths(inherited)) {
        // A relative folder would be looked up from the configuration's folder, where commands run.
        if folder.is_absolute() && !folders.iter().any(|listed| listed == folder.as_os_str()) {
            folders.push(folder.into());
        }
    }
    folders.join(OsStr::new(":"))
}

fn ask(mut shell: Command, limit: Duration) -> io::Result<OsString> {
    // A socket, because reading a pipe with a time limit would need a thread.
    let (output, writer) = UnixStream::pair()?;
    // Interactive, since many people set PATH in .zshrc. `printenv`, since fish's own $PATH is a list.
    shell.args(["-i", "-l", "-c", &format!("echo {MARK}; /usr/bin/printenv PATH")]);
    let mut child = shell.stdin(Stdio::null()).stdout(OwnedFd::from(writer)).stderr(Stdio::null()).spawn()?;
    // The command holds the writer, and the output ends only when that is closed.
    drop(shell);
    let path = read_answer(output, Instant::now() + limit);
    child.kill()?;
    child.wait()?;
    path
}

/// Does not wait for the end of the output, which a program that the profile started may keep open.
fn read_answer(mut output: UnixStream, deadline: Instant) -> io::Result<OsString> {
    let (mut printed, mut chunk) = (Vec::new(), [0; 16 * 1024]);
    // macOS refuses this call once the other end is closed, and then no read can block.
    let _closed = output.set_read_timeout(Some(Duration::from_millis(100)));
    while Instant::now() < deadline && printed.len() < LONGEST_OUTPUT {
        match output.read(&mut chunk) {
            Ok(0) => return Err(io::Error::other("it ended without printing one")),
            Ok(length) => printed.extend(&chunk[..length]),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => continue,
            Err(error) => return Err(error),
        }
        let lines =
            printed.split_inclusive(|byte| *byte == b'\n').filter_map(|line| line.strip_suffix(b"\n"));
        if let Some(path) = lines.skip_while(|line| !line.ends_with(MARK.as_bytes())).nth(1) {
            return Ok(OsStr::from_bytes(path).to_owned());
        }
    }
    Err(io::Error::other("it took too long, or printed too much"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;

    use super::*;

    /// What a real bash gives with this profile.
    fn path_with(profile: &str, limit: Duration) -> OsString {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join(".bash_profile"), profile).unwrap();
        let mut shell = Command::new("/bin/bash");
        shell.env("HOME", home.path());
        // SAFETY: `setsid` may be called between fork and exec. It keeps bash away from the terminal.
        unsafe { shell.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        find(shell, "/usr/bin:/bin".as_ref(), limit)
    }

    #[test]
    fn the_profile_s_folders_come_first_whatever_else_it_does() {
        for rest in
            ["", "printf 'Welcome\\nno end of line'", "read -r answer", "trap 'echo Bye' EXIT", "false"]
        {
            let profile = format!("PATH='/my tools/a=b:.::/bin'\n{rest}");
            assert_eq!(path_with(&profile, TIMEOUT * 6), "/my tools/a=b:/bin:/usr/bin", "{rest}");
        }
    }

    #[test]
    fn a_shell_that_ends_hangs_or_is_missing_leaves_the_usual_folders() {
        let usual = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin";
        assert_eq!(path_with("exit 1", TIMEOUT), usual);
        assert_eq!(path_with("exec sleep 600", Duration::from_millis(300)), usual);
        assert_eq!(path_with("exec yes 'a long line of greeting'", TIMEOUT), usual);
        assert_eq!(find(Command::new("/no/such/shell"), "/usr/bin:/bin".as_ref(), TIMEOUT), usual);
    }
}
