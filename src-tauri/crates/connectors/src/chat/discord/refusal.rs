use waybill_engine::Fault;

use crate::chat::route::Route;
use crate::http::{Failure, Reply};

const SERVICE: &str = "Discord";

/// What concerns only the file does not stop messages that have none.
pub fn sort_upload(reply: &Reply, route: &Route) -> Failure {
    match (reply.status.as_u16(), reply.json()["code"].as_u64().unwrap_or_default()) {
        (413, _) | (_, 40005 | 50045) => reply.refuses_message(
            "A file is past Discord's limit, which is 20 MB unless the server is boosted",
            "Dismiss the message, and send the file another way.",
        ),
        (_, 50013) => reply.refuses_message(
            "Discord says Missing Permissions for a message with a file",
            "Give the bot the Send Messages and Attach Files permissions in the channel, then retry.",
        ),
        _ => sort(reply, route),
    }
}

/// Goes by Discord's error code, since one status covers refusals of both scopes.
pub fn sort(reply: &Reply, route: &Route) -> Failure {
    let body = reply.json();
    let channel = match route {
        Route::Bot { channel, .. } => format!("channel {channel}"),
        Route::Webhook(_) => "the webhook's channel".to_owned(),
    };
    match (reply.status.as_u16(), body["code"].as_u64().unwrap_or_default()) {
        (429, _) | (_, 20016) => reply.busy(SERVICE, body["retry_after"].as_f64()),
        (_, 130000) => Failure::Later(reply.explain(Fault::passing("Discord is overloaded"))),
        (status, _) if !(400..500).contains(&status) => reply.failure(SERVICE),

        (401, _) | (_, 50027) if matches!(route, Route::Webhook(_)) => reply.rejects_token(
            "Discord rejected the webhook's token",
            "Copy the whole webhook address from the channel's settings again, then retry.",
        ),
        (401, _) => reply.rejects_token(
            "Discord rejected the bot's token",
            "Reset the token in the Developer Portal, store the new one, then retry.",
        ),
        (_, 50001) => reply.refuses_all(
            format!("Discord says Missing Access for {channel}"),
            "Add the bot to the server and let it view the channel, then retry.",
        ),
        (_, 50013) => reply.refuses_all(
            format!("Discord says Missing Permissions for {channel}"),
            "Give the bot the Send Messages permission in the channel, then retry.",
        ),
        (_, code) if code == 10003 || body["errors"]["channel_id"].is_object() => reply.refuses_all(
            format!("Discord does not know {channel}"),
            "Copy the channel's id into the settings again, then retry.",
        ),
        (_, 10015) => reply.refuses_all(
            "The Discord webhook no longer exists",
            "Make a new webhook in the channel's settings, store its address, then retry.",
        ),
        (_, 50007) => reply.refuses_all(
            "The person does not take direct messages from the bot",
            "Ask them to allow direct messages from the bot's server, then retry.",
        ),
        (_, 50083 | 160005) => reply.refuses_all(
            "The Discord thread is locked or archived",
            "Reopen the thread or choose another channel, then retry.",
        ),
        (_, 50008 | 50024 | 220001) => reply.refuses_all(
            format!("Discord takes no plain messages in {channel}"),
            "Choose a text channel or a thread (for a webhook, add ?thread_id=… to its address), then retry.",
        ),
        (_, 40333) => reply.refuses_all(
            "Discord blocked the request for its User-Agent",
            "Check that no proxy replaces the User-Agent header, then retry.",
        ),

        (_, 200000 | 200001 | 240000) => reply.refuses_message(
            "Discord's moderation blocked the message",
            "Ask a moderator to exempt the bot from the AutoMod rule and retry, or dismiss the message.",
        ),
        (_, 50006) => reply.refuses_message("The message is empty", "Dismiss it, and check the rule's text."),
        (_, 40005 | 50035) => reply.refuses_message(
            "Discord finds the message invalid or too large",
            "Dismiss it, and check the rule's text.",
        ),
        _ => reply.failure(SERVICE),
    }
}
