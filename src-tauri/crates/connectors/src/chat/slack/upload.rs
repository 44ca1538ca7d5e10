//! Slack takes a file in three calls: it names an address, gets the bytes there, and then shares the file.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use waybill_engine::{Fault, MessageFile, Receipt, Scope};

use super::{Slack, refusal};
use crate::http::{self, Failure, Placement};
use crate::{Secret, outgoing};

/// The most pages of channels that are searched for a name.
const MOST_PAGES: usize = 20;

impl Slack {
    pub(super) async fn upload(
        &self,
        token: &Secret,
        channel: &str,
        file: &MessageFile,
    ) -> Result<Receipt, Failure> {
        // Nobody sees a file until it is shared, so nothing before that leaves a doubt.
        let channel = self.channel_id(token, channel).await.map_err(Failure::unsent)?;
        let id = self.store(token, file).await.map_err(Failure::unsent)?;
        let files = json!([{ "id": id, "title": outgoing::name(file) }]).to_string();
        let request = self.method(token, "files.completeUploadExternal").await?;
        self.pace.spend();
        self.call(request.form(&[("files", files), ("channel_id", channel)])).await?;
        Ok(Receipt::new(format!("Slack file {id}")))
    }

    /// Gives the file's id.
    async fn store(&self, token: &Secret, file: &MessageFile) -> Result<String, Failure> {
        let request = self.method(token, "files.getUploadURLExternal").await?;
        let form = [("filename", outgoing::name(file)), ("length", file.size.to_string())];
        let ticket = self.call(request.form(&form)).await?;
        let url = ticket["upload_url"].as_str().and_then(|url| http::parse_url(url).ok());
        let url = url.filter(|url| url.scheme() == "https" || self.api.scheme() == "http");
        let (Some(url), Some(id)) = (url, ticket["file_id"].as_str()) else {
            return Err(Fault::passing("Slack named no address for the upload").into());
        };
        let reply = http::upload(self.caller.request(Method::POST, url)?, file, Placement::Body).await?;
        match reply.failure("Slack's file server") {
            _ if reply.status.is_success() => Ok(id.to_owned()),
            // The address is for this file alone, so its refusal says nothing about other messages.
            Failure::Refused(_, fault) => Err(Failure::Refused(Scope::Message, fault)),
            failure => Err(failure),
        }
    }

    /// A post takes a channel's name, but an upload only its id.
    async fn channel_id(&self, token: &Secret, channel: &str) -> Result<String, Failure> {
        if let Some(id) = self.posted_to.lock().clone() {
            return Ok(id);
        }
        if channel.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) {
            return Ok(channel.to_owned());
        }
        for kind in ["public_channel", "private_channel"] {
            match self.find_channel(token, channel.trim_start_matches('#'), kind).await {
                Ok(Some(id)) => return Ok(id),
                // Each kind needs a scope of its own.
                Ok(None) | Err(Failure::Refused(Scope::Message, _)) => {}
                Err(failure) => return Err(failure),
            }
        }
        let cause = format!("Slack needs the id of {channel} to take a file");
        let remedy = "Set channel to its id, which is at the foot of the channel's details, then retry.";
        Err(Failure::Refused(Scope::Message, Fault::setup(cause, remedy)))
    }

    /// Searches the channels that the app is in.
    async fn find_channel(&self, token: &Secret, name: &str, kind: &str) -> Result<Option<String>, Failure> {
        let mut cursor = String::new();
        for _ in 0..MOST_PAGES {
            let form = [("types", kind), ("limit", "200"), ("cursor", &cursor)];
            let page = self.call(self.method(token, "users.conversations").await?.form(&form)).await?;
            let found = page["channels"].as_array().into_iter().flatten().find(|each| each["name"] == name);
            cursor = page["response_metadata"]["next_cursor"].as_str().unwrap_or_default().to_owned();
            if found.is_some() || cursor.is_empty() {
                return Ok(found.and_then(|channel| channel["id"].as_str()).map(str::to_owned));
            }
        }
        Ok(None)
    }

    async fn call(&self, request: RequestBuilder) -> Result<Value, Failure> {
        let reply = http::exchange(request, http::REPLY_LIMIT).await?;
        match reply.json() {
            answer if reply.status.is_success() && answer["ok"] == true => Ok(answer),
            _ => Err(refusal::sort_upload(&reply, &self.route)),
        }
    }
}
