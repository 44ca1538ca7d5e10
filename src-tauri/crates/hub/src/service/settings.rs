//! The requests of the window's settings pages.

use super::{Service, reply};
use crate::Reply;
use crate::config::sender_flaws;
use crate::settings::SettingsRequest;

impl Service {
    pub(super) async fn answer_settings(&self, request: SettingsRequest) -> Reply {
        match request {
            SettingsRequest::EditFile { revision, edits } => reply(self.edit_file(&revision, edits).await?),
            SettingsRequest::SenderFlaws { source_type, entries } => {
                let config = self.loaded().config()?;
                reply(sender_flaws(&config, &source_type, &entries))
            }
            SettingsRequest::AllowedAgain => self.read_history(|history| history.allowed_again()).await,
            SettingsRequest::ReplayDropped { source, senders } => {
                reply(self.engine.replay_allowed(&source, &senders).await?)
            }
            SettingsRequest::InvalidFile => reply(self.invalid_file()),
            SettingsRequest::CorrectFile { revision, text } => {
                reply(self.correct_file(&revision, &text).await?)
            }
            SettingsRequest::RevertFile { revision } => reply(self.revert_file(&revision).await?),
            SettingsRequest::TestAlert { destination } => {
                self.secrets.forget();
                let sent = self.engine.send_test_alert(&destination).await;
                reply(sent.map_err(super::access::tried_once)?)
            }
        }
    }
}
