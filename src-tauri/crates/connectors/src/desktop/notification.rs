use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use waybill_engine::{Fault, FaultKind, timeout};

use super::backend;

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const LONGEST_BODY: usize = 1000;
const LONGEST_TITLE: usize = 120;

/// A daemon that died never says that its notifications closed. By this time a reminder has
/// replaced any that still matters.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

static KEEPS_RUNNING: AtomicBool = AtomicBool::new(false);

/// Says that this process is no one-shot command, so its notifications may be tied to the app.
pub fn set_keeps_running() {
    KEEPS_RUNNING.store(true, Ordering::Relaxed);
}

#[cfg(all(unix, not(target_os = "macos")))]
pub(super) fn keeps_running() -> bool {
    KEEPS_RUNNING.load(Ordering::Relaxed)
}

/// Title and body are plain text, and are shown as such.
#[derive(Debug, Clone, PartialEq)]
pub struct Notification {
    pub title: String,
    pub body: String,
    /// Labels. A notification that has buttons stays until it is answered.
    pub buttons: Vec<&'static str>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// A click on the notification itself.
    Clicked,
    Button(String),
    Closed,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{fault}")]
pub struct NotShown {
    pub fault: Fault,
    /// The daemon got the notification and did not answer, so it may yet appear.
    pub in_doubt: bool,
}

impl From<Fault> for NotShown {
    fn from(fault: Fault) -> Self {
        Self { fault, in_doubt: false }
    }
}

pub struct Shown(backend::Handle);

impl Notification {
    pub fn new(title: impl Into<String>, body: impl Into<String>) -> Self {
        Self { title: title.into(), body: body.into(), buttons: Vec::new() }
    }

    pub async fn show(&self) -> Result<Shown, NotShown> {
        self.show_within(DEFAULT_TIMEOUT).await
    }

    pub(super) async fn show_within(&self, limit: Duration) -> Result<Shown, NotShown> {
        // Asking first also keeps copies from piling up at a frozen daemon, to appear all at once later.
        let markup = reads_markup(limit / 2).await?;
        match timeout(limit / 2, backend::show(self.prepare(markup))).await {
            Ok(shown) => Ok(Shown(shown?)),
            Err(_) => Err(NotShown { fault: frozen(), in_doubt: true }),
        }
    }

    fn prepare(&self, markup: bool) -> Self {
        let body = shorten(&self.body, LONGEST_BODY);
        Self {
            title: shorten(&self.title.replace('\n', " "), LONGEST_TITLE),
            body: if markup { escape_markup(&body).into_owned() } else { body },
            buttons: self.buttons.clone(),
        }
    }
}

impl Shown {
    pub fn receipt(&self) -> String {
        backend::receipt(&self.0)
    }

    pub async fn answer(self) -> Answer {
        self.answer_before(std::future::pending()).await
    }

    /// When `outdated` resolves first, the notification is taken off the screen, where the system can do that.
    pub async fn answer_before(self, outdated: impl Future<Output = ()>) -> Answer {
        match tokio::time::timeout(LONGEST_WAIT, backend::response(self.0, outdated)).await {
            Ok(Some(answer)) => answer,
            _ => Answer::Closed,
        }
    }
}

/// Whether the daemon reads a body as markup. An answer also proves that one is there.
pub(super) async fn reads_markup(limit: Duration) -> Result<bool, Fault> {
    timeout(limit, backend::reads_markup()).await.unwrap_or_else(|_| Err(frozen()))
}

fn frozen() -> Fault {
    Fault::new(
        FaultKind::Passing,
        "The desktop's notification service does not answer",
        "Restart the notification service, or log out and in again.",
    )
}

pub(super) fn refused(error: impl std::fmt::Display) -> Fault {
    Fault::passing("The desktop did not accept a notification").with_detail(error)
}

/// For the notification bodies and tray tooltips that Linux desktops read as markup.
pub fn escape_markup(text: &str) -> Cow<'_, str> {
    html_escape::encode_text(text)
}

/// At most `longest` characters, ending in "…" if cut. Control characters go, since D-Bus and XML
/// refuse some of them.
pub fn shorten(text: &str, longest: usize) -> String {
    let mut printable = text.chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t');
    let mut short: String = printable.by_ref().take(longest).collect();
    if printable.next().is_some() {
        short.pop();
        short.push('…');
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_body_is_escaped_and_only_for_markup() {
        let text = "<ann@example.org> & <b>co</b>";
        let notification = Notification::new(text, text);
        assert_eq!(notification.prepare(true).title, text);
        assert_eq!(notification.prepare(true).body, "&lt;ann@example.org&gt; &amp; &lt;b&gt;co&lt;/b&gt;");
        assert_eq!(notification.prepare(false).body, text);
    }

    #[test]
    fn a_long_body_is_cut_before_it_is_escaped() {
        let body = Notification::new("", "&".repeat(5000)).prepare(true).body;
        assert_eq!(body, "&amp;".repeat(LONGEST_BODY - 1) + "…");
    }

    #[test]
    fn shortening_counts_characters_and_drops_controls() {
        assert_eq!(shorten("åäö", 3), "åäö");
        assert_eq!(shorten("åäöü", 3), "åä…");
        assert_eq!(shorten("a\0b\u{1b}\r\nc", 10), "ab\nc");
    }
}
