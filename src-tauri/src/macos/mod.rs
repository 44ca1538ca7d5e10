//! What the app needs only on macOS. The parts that call nothing of Apple's are also tested on Linux.

mod login_path;

use std::path::Path;

/// An app that launchd starts, as it does for the Finder, the Dock and login, gets a `PATH` without
/// Homebrew's folders or the person's own.
///
/// # Safety
///
/// No other thread may be running, since this changes the environment.
#[cfg(target_os = "macos")]
pub unsafe fn adopt_login_path() {
    const LAUNCHD: u32 = 1;
    if std::os::unix::process::parent_id() != LAUNCHD {
        return;
    }
    let shell = std::env::var_os("SHELL").unwrap_or_else(|| "/bin/zsh".into());
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = login_path::find(std::process::Command::new(shell), &inherited, login_path::TIMEOUT);
    // SAFETY: The caller has started no thread, and neither has `find`.
    unsafe { std::env::set_var("PATH", path) };
}

/// App Nap delays the timers, disk and network of an app with no window. The Mac may still sleep.
#[cfg(target_os = "macos")]
pub fn prevent_app_nap() {
    use objc2_foundation::{NSActivityOptions, NSProcessInfo, NSString};

    let activity = NSProcessInfo::processInfo().beginActivityWithOptions_reason(
        NSActivityOptions::UserInitiatedAllowingIdleSystemSleep,
        &NSString::from_str("Running automations"),
    );
    // The activity ends when this object is released.
    std::mem::forget(activity);
}

/// Whether the program's path will be gone at the next login. macOS runs a downloaded app that was never
/// moved from a temporary copy, and a disk image is not mounted again.
pub fn is_in_temporary_place(program: &Path) -> bool {
    let mut folders = program.iter();
    program.starts_with("/Volumes/Waybill") || folders.any(|folder| folder == "AppTranslocation")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_disk_image_and_a_temporary_copy_are_temporary() {
        for (folder, temporary) in [
            ("/Applications", false),
            ("/Volumes/Work/Applications", false),
            ("/Volumes/Waybill", true),
            ("/private/var/folders/zz/a1/T/AppTranslocation/0A1B/d", true),
        ] {
            let program = Path::new(folder).join("Waybill.app/Contents/MacOS/waybill-desktop");
            assert_eq!(is_in_temporary_place(&program), temporary, "{folder}");
        }
    }
}
