//! What a click in the tray or on an alert does.

use serde::{Deserialize, Serialize};
use tauri::{AppHandle, Manager, async_runtime};
use tokio::sync::watch;
use waybill_hub::connectors::desktop::Notification;
use waybill_hub::engine::view::RetryTarget;
use waybill_hub::{Hub, Request, RequestError};

use crate::system;
use crate::window::{self, Route};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Click {
    Open,
    Show(Route),
    Retry { destination: String },
    Recheck,
    Dismiss { id: String },
    OpenConfig,
    Pause,
    Resume,
    Quit,
}

/// Why the last click did not work, if it did not.
#[derive(Default)]
pub struct LastFailure(pub watch::Sender<Option<String>>);

impl Click {
    /// Returns at once. A failure goes to the menu and to a notification, since either may be missing.
    pub fn perform(self, app: &AppHandle) {
        let app = app.clone();
        async_runtime::spawn(async move {
            let title = format!("Could not {}", self.intent());
            let note = |failure| drop(app.state::<LastFailure>().0.send_replace(failure));
            let Err(error) = self.attempt(&app).await else { return note(None) };
            let body = format!("{}\n{}", error.message, error.remedy.unwrap_or_default());
            let failure = format!("{title}: {}", error.message);
            tracing::warn!("{failure}");
            note(Some(failure));
            if let Err(error) = Notification::new(title, body.trim_end()).show().await {
                tracing::warn!("{error}");
            }
        });
    }

    /// Completes "Could not …".
    fn intent(&self) -> String {
        match self {
            Self::Open | Self::Show(_) => "open the window".into(),
            Self::Retry { destination } => format!("retry {destination}"),
            Self::Recheck => "try again".into(),
            Self::Dismiss { .. } => "dismiss that".into(),
            Self::OpenConfig => "open the configuration".into(),
            Self::Pause => "pause".into(),
            Self::Resume => "resume".into(),
            Self::Quit => "quit".into(),
        }
    }

    async fn attempt(self, app: &AppHandle) -> Result<(), RequestError> {
        let request = match self {
            Self::Open => return show(app, None).await,
            Self::Show(route) => return show(app, Some(route)).await,
            Self::OpenConfig => return system::open_file(app.state::<Hub>().config_path()).await,
            Self::Quit => {
                app.exit(0);
                return Ok(());
            }
            Self::Retry { destination } => {
                Request::Retry { target: RetryTarget::Destination { name: destination } }
            }
            Self::Recheck => Request::Recheck,
            Self::Dismiss { id } => Request::Dismiss { ids: vec![id] },
            Self::Pause => Request::SetPaused { paused: true },
            Self::Resume => Request::SetPaused { paused: false },
        };
        app.state::<Hub>().request(request).await.map(drop)
    }
}

async fn show(app: &AppHandle, route: Option<Route>) -> Result<(), RequestError> {
    // Without WebView2, Tauri reports success and shows nothing.
    if cfg!(windows) && tauri::webview_version().is_err() {
        let remedy = "Install it from Microsoft, then restart Waybill. Automations run without it.";
        return Err(RequestError::failed("the WebView2 Runtime is not installed").with_remedy(remedy));
    }
    let app = app.clone();
    let opened = async_runtime::spawn_blocking(move || window::open(&app, route)).await;
    opened.flatten().map_err(|error| RequestError::failed(error.to_string()))
}
