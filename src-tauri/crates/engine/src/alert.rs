use async_trait::async_trait;

use crate::Fault;
use crate::view::Action;

/// What a person is told when a problem needs them.
#[derive(Debug, Clone, PartialEq)]
pub struct Alert {
    pub title: String,
    pub body: String,
    pub action: Option<Action>,
}

#[async_trait]
pub trait Alerter: Send + Sync {
    /// Returns once the alert is on screen, without waiting for a click.
    async fn show(&self, alert: Alert) -> Result<(), Fault>;
}
