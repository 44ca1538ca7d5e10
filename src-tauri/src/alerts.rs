//! Shows the engine's alerts as notifications with buttons.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tauri::{AppHandle, Manager};
use waybill_hub::Hub;
use waybill_hub::connectors::desktop::{Answer, Notification};
use waybill_hub::engine::view::{Action, Problem};
use waybill_hub::engine::{Alert, Alerter, Fault};

use crate::click::Click;
use crate::tray;
use crate::window::Route;
use crate::wording::for_desktop;

const RETRY: &str = "Retry";
const OPEN: &str = "Open";

pub struct Alerts {
    app: AppHandle,
    /// The titles of alerts that opened the window because there was no notification service and no tray.
    /// The engine repeats an alert that was not shown, and the window must open only once for it.
    shown_in_window: Mutex<BTreeSet<String>>,
}

impl Alerts {
    pub fn new(app: AppHandle) -> Self {
        Self { app, shown_in_window: Mutex::default() }
    }
}

#[async_trait]
impl Alerter for Alerts {
    async fn show(&self, alert: Alert) -> Result<(), Fault> {
        let buttons = if retry(&alert).is_some() { vec![RETRY, OPEN] } else { vec![OPEN] };
        let body = for_desktop(&alert.body);
        match (Notification { buttons, ..Notification::new(&alert.title, body) }).show().await {
            Ok(shown) => {
                let app = self.app.clone();
                tokio::spawn(async move {
                    let click = match shown.answer_before(fixed(&app, &alert)).await {
                        Answer::Closed => None,
                        Answer::Button(label) if label == RETRY => retry(&alert),
                        Answer::Button(_) | Answer::Clicked => Some(Click::Show(route(&app, &alert))),
                    };
                    if let Some(click) = click {
                        click.perform(&app);
                    }
                });
                Ok(())
            }
            Err(not_shown) => {
                if tray::is_missing(&self.app).await && self.shown_in_window.lock().insert(alert.title) {
                    Click::Show(Route::Status).perform(&self.app);
                }
                Err(not_shown.fault)
            }
        }
    }
}

fn retry(alert: &Alert) -> Option<Click> {
    match alert.action.clone()? {
        Action::Retry { destination, .. } => Some(Click::Retry { destination }),
        Action::Recheck => Some(Click::Recheck),
        _ => None,
    }
}

/// The alert's problem, if it still lasts and can be told from the others.
fn route(app: &AppHandle, alert: &Alert) -> Route {
    let mut problems = app.state::<Hub>().status().problems;
    problems.retain(|problem| tells_of(alert, problem));
    match problems.as_slice() {
        [problem] => Route::Problem(problem.id.clone()),
        _ => Route::Review,
    }
}

/// Resolves when the alert's problems are gone, so that "not delivered" does not stay on screen after a delivery.
async fn fixed(app: &AppHandle, alert: &Alert) {
    // An alert can come before the app has been given its hub.
    while app.try_state::<Hub>().is_none() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let mut status = app.state::<Hub>().problems();
    let mut told = status.borrow().problems.clone();
    // An alert that matches none of them sums up several.
    if told.iter().any(|problem| tells_of(alert, problem)) {
        told.retain(|problem| tells_of(alert, problem));
    }
    let is_told = |problem: &Problem| told.iter().any(|each| each.id == problem.id);
    let hub_stopped = status.wait_for(|status| !status.problems.iter().any(is_told)).await.is_err();
    if hub_stopped {
        std::future::pending().await
    }
}

fn tells_of(alert: &Alert, problem: &Problem) -> bool {
    match (&problem.action, &alert.action) {
        // The count may have changed since the alert.
        (Some(Action::Retry { destination: a, .. }), Some(Action::Retry { destination: b, .. })) => a == b,
        // A problem without an action, such as a rule's held messages, is known by its cause.
        (None, None) => alert.body.starts_with(&problem.cause),
        (a, b) => a == b,
    }
}
