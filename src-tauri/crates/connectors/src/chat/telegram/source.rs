use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use reqwest::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;
use waybill_engine::{
    Access, Batch, Checked, Control, Fault, Fetch, ItemRef, Offer, Payload, Remark, Source, SourceProfile,
    Standing, Warning,
};

use super::api::{self, Api};
use super::{TelegramSettings, control, files, message};
use crate::chat::control::{Senders, exact_senders};
use crate::chat::poll;
use crate::http::Address;
use crate::saved::{digest, write_cursor};
use crate::{Context, Secret, SettingError, Settings};

const PAGE: usize = 100;

/// Telegram then deletes a message that was not collected.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);

/// Another reader does not cut off every poll, so it is reported for this long after it was last seen.
const OTHER_READER_REMEMBERED: Duration = Duration::from_secs(120);

/// Reads the messages that a Telegram bot receives.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Telegram")]
pub struct TelegramSourceSettings {
    /// From @BotFather. No other program may read this bot's messages.
    #[schemars(title = "Bot token")]
    token: Secret,
    /// The numeric ids of the people who may write status, retry, approve, dismiss, pause and resume after a /.
    #[schemars(title = "May steer Waybill", with = "Option<Vec<String>>")]
    control: Option<Senders>,
    /// Replaces https://api.telegram.org.
    #[schemars(title = "API address", extend("x-advanced" = true))]
    api_url: Option<Address>,
}

impl Settings for TelegramSourceSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "telegram";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let senders =
            exact_senders(self.control, control::is_user_id, "a person's numeric id, such as \"123456789\"")?;
        let replying = || TelegramSettings::replying(self.token.clone(), self.api_url.clone()).build(context);
        let answers = (!senders.is_empty()).then(replying).transpose()?;
        let control = answers.map(|answers| Control { senders, prefix: '/', answers });
        Ok(Arc::new(Inbox {
            api: Api::new(context, self.api_url, self.token)?,
            control,
            other_reader: Mutex::default(),
        }))
    }
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    bot: String,
    /// Asking from here makes Telegram delete all before it, so it only ever comes from a committed cursor.
    offset: Option<i64>,
    /// A digest of the address at which `offset` holds, since each Bot API server counts for itself.
    server: Option<String>,
    /// What was sent up to this time is no news. Set while a new bot's backlog takes more pages.
    backlog_until: Option<Timestamp>,
}

struct Inbox {
    api: Api,
    control: Option<Control>,
    /// Only a long poll is open for long enough to be cut off by another reader.
    other_reader: Mutex<Option<(Instant, Fault)>>,
}

impl Inbox {
    async fn updates(&self, offset: Option<i64>, limit: usize, hold: Duration) -> Result<Vec<Value>, Fault> {
        let request = (self.api.request(Method::GET, "getUpdates", hold).await?)
            .query(&[
                ("offset", offset),
                ("limit", Some(limit as i64)),
                ("timeout", Some(hold.as_secs() as i64)),
            ])
            // Named each time, since Telegram remembers the list that any earlier reader gave.
            .query(&[("allowed_updates", r#"["message","channel_post"]"#)]);
        Ok(api::call(request, |result| serde_json::from_value(result).ok()).await?)
    }

    async fn read(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let bot = self.api.bot().await?;
        let own = self.own_cursor(fetch.cursor, &bot);
        let is_other_bot = own.is_none() && fetch.cursor.is_some();
        // Telegram gives a message only once, so one that is held back is lost. What another bot got while
        // the token was being changed therefore fires.
        let backlog_until =
            if is_other_bot { fetch.last_success.map(second_before) } else { Some(fetch.now) };
        let mut cursor =
            own.unwrap_or(Cursor { bot, offset: None, server: Some(self.server()), backlog_until });
        let updates = self.updates(cursor.offset, PAGE, Duration::ZERO).await?;

        let mut offers = Vec::new();
        for update in &updates {
            if let Some(offer) = message::offer(update, &cursor.bot) {
                offers.push(self.as_command(update, &offer).await?.unwrap_or(offer));
            }
        }
        for offer in offers.iter_mut().filter(|offer| offer.standing == Standing::New) {
            if cursor.backlog_until.is_some_and(|until| offer.content.time <= Some(until)) {
                offer.standing = Standing::Past;
            }
        }

        let mut remarks = Vec::from_iter(gap(&fetch));
        if is_other_bot && !fetch.backfill && offers.iter().any(|offer| offer.standing == Standing::Past) {
            let gap = "The token is that of another bot, whose earlier messages are saved as baseline.";
            remarks.push(Remark::Gap(gap.to_owned()));
        }

        // The last id, not the highest ever: after a quiet week, ids may start lower.
        let next = updates.iter().rev().find_map(|update| update["update_id"].as_i64()?.checked_add(1));
        let more = updates.len() >= PAGE && next.is_some() && next != cursor.offset;
        cursor.offset = next.or(cursor.offset);
        cursor.backlog_until = cursor.backlog_until.filter(|_| more);
        Ok(Batch {
            offers,
            cursor: write_cursor(&cursor)?,
            more,
            remarks,
            warnings: Vec::from_iter(self.other_reader_warning()),
            ..Batch::default()
        })
    }

    /// The offer marked as a command, if it is one for this bot.
    async fn as_command(&self, update: &Value, offer: &Offer) -> Result<Option<Offer>, Fault> {
        let (Some(owners), Some(text)) = (&self.control, control::typed_text(update)) else {
            return Ok(None);
        };
        let mut marked = offer.clone();
        owners.recognise(&mut marked);
        Ok(match control::addressee(text) {
            _ if !owners.is_command(&marked) => None,
            Some(bot) if !bot.eq_ignore_ascii_case(&self.api.username().await?) => None,
            _ => Some(marked),
        })
    }

    /// Another bot's or another server's offset would delete messages unread. Without one, Telegram gives all
    /// that it still holds, and the keys tell which were seen.
    fn own_cursor(&self, cursor: Option<&str>, bot: &str) -> Option<Cursor> {
        let cursor = poll::read_cursor(cursor).filter(|cursor: &Cursor| cursor.bot == bot)?;
        let server = Some(self.server());
        Some(Cursor { offset: cursor.offset.filter(|_| cursor.server == server), server, ..cursor })
    }

    fn server(&self) -> String {
        digest(&[self.api.url.as_str()])
    }

    async fn has_news(&self, cursor: Option<&str>) -> Result<bool, Fault> {
        let offset = self.own_cursor(cursor, &self.api.bot().await?).and_then(|cursor| cursor.offset);
        match self.updates(offset, 1, poll::HOLD).await {
            Ok(updates) => Ok(!updates.is_empty()),
            Err(fault) => {
                if fault.cause == api::OTHER_READER {
                    *self.other_reader.lock() = Some((Instant::now(), fault.clone()));
                }
                Err(fault)
            }
        }
    }

    fn other_reader_warning(&self) -> Option<Warning> {
        let (_, fault) =
            self.other_reader.lock().clone().filter(|(seen, _)| seen.elapsed() < OTHER_READER_REMEMBERED)?;
        Some(Warning { fault, consequence: "messages that it takes first are missed".to_owned() })
    }
}

/// Messages are dated in whole seconds.
fn second_before(time: Timestamp) -> Timestamp {
    time.checked_sub(SignedDuration::from_secs(1)).unwrap_or(time)
}

fn gap(fetch: &Fetch) -> Option<Remark> {
    let last = fetch.last_success.filter(|&last| fetch.now.duration_since(last) > KEPT_FOR)?;
    Some(Remark::Gap(format!(
        "Telegram keeps messages for 24 hours, so any sent between {last:.0} and {:.0} were missed.",
        fetch.now - KEPT_FOR
    )))
}

#[async_trait]
impl Access for Inbox {
    async fn check(&self) -> Result<Checked, Fault> {
        let bot = self.api.username().await?;
        if self.api.get("getWebhookInfo", &[]).await?["url"].as_str().is_some_and(|url| !url.is_empty()) {
            return Err(Fault::setup(api::HAS_WEBHOOK, api::DELETE_WEBHOOK));
        }
        Ok(Checked::new(
            format!("The token is valid, and no webhook takes the messages of {bot}."),
            "Another program may be reading them, and in groups privacy mode hides most from a bot.",
        ))
    }
}

#[async_trait]
impl Source for Inbox {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            private: true,
            closed: true,
            sender_ids: true,
            remote: true,
            fields: Some(message::FIELDS),
            ..SourceProfile::new(self.api.url.origin().ascii_serialization(), poll::EVERY)
        }
    }

    fn control(&self) -> Option<&Control> {
        self.control.as_ref()
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.api.caller.read(|| self.read(fetch)).await
    }

    async fn changed(&self, cursor: Option<&str>) {
        poll::wait(self.has_news(cursor)).await;
    }

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        self.api.caller.read(|| files::payload(&self.api, item)).await
    }

    fn payload_limit(&self) -> Option<u64> {
        Some(files::LARGEST_DOWNLOAD)
    }
}
