//! Hands links, files and settings panes to the operating system.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use url::Url;
use waybill_hub::RequestError;

/// A launcher may run as long as the program that it starts, but one that fails does so quickly.
const LAUNCH_TIME: Duration = Duration::from_secs(3);

pub async fn open_link(text: &str) -> Result<(), RequestError> {
    launch(web_address(text)?.as_str().as_ref(), "Copy the address into your browser.").await
}

pub async fn open_file(path: impl AsRef<Path>) -> Result<(), RequestError> {
    let path = path.as_ref();
    launch(path.as_os_str(), &format!("Open {} in a text editor.", path.display())).await
}

pub async fn open_permissions() -> Result<(), RequestError> {
    if cfg!(target_os = "macos") {
        let pane = "x-apple.systempreferences:com.apple.preference.security?Privacy_AllFiles";
        let remedy = "Open System Settings, then Privacy & Security, then Full Disk Access.";
        return launch(pane.as_ref(), remedy).await;
    }
    Err(RequestError::failed("This system has no permission pane")
        .with_remedy("Give your user access to the file or folder, then try again."))
}

/// Links come from other people's items, and any other scheme could start a program.
fn web_address(text: &str) -> Result<Url, RequestError> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err(RequestError::invalid("Only http and https links can be opened")),
    }
}

async fn launch(target: &OsStr, remedy: &str) -> Result<(), RequestError> {
    for launcher in open::commands(target) {
        let mut launcher = Command::from(launcher);
        let Ok(mut child) = launcher.stdin(Stdio::null()).stdout(Stdio::null()).spawn() else { continue };
        match tokio::time::timeout(LAUNCH_TIME, child.wait()).await {
            Ok(exit) if !exit.as_ref().is_ok_and(|status| status.success()) => {}
            _ => return Ok(()),
        }
    }
    Err(RequestError::failed("No program on this desktop opens it").with_remedy(remedy))
}

#[cfg(test)]
mod tests {
    use waybill_hub::ErrorCode;

    use super::*;

    #[test]
    fn only_web_addresses_are_opened() {
        assert_eq!(web_address(" HTTPS://example.org/a b").unwrap().as_str(), "https://example.org/a%20b");
        for text in
            ["file:///tmp/a", "javascript:alert(1)", "mailto:a@example.org", "--help", "example.org", ""]
        {
            assert_eq!(web_address(text).unwrap_err().code, ErrorCode::Invalid, "{text}");
        }
    }
}
