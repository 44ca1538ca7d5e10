use waybill_engine::Fault;

use crate::chat::route::Route;
use crate::http::{Failure, Reply};

const SERVICE: &str = "Slack";
pub const NO_SCOPE: &str = "The Slack token lacks the chat:write scope";
pub const ADD_SCOPE: &str = "Add the scope under OAuth & Permissions, reinstall the app, then retry.";

/// What concerns only the file does not stop messages that have none.
pub fn sort_upload(reply: &Reply, route: &Route) -> Failure {
    match reply.json()["error"].as_str().unwrap_or_default() {
        "missing_scope" => reply.refuses_message("The Slack token lacks the files:write scope", ADD_SCOPE),
        "file_upload_size_restricted" | "storage_limit_reached" => reply.refuses_message(
            "A file is past the Slack workspace's own limit on size or storage",
            "Ask a workspace admin to raise it and retry, or dismiss the message.",
        ),
        "invalid_channel" => reply.refuses_message(
            "Slack cannot share a file in the channel",
            "Set channel to its id, which is at the foot of the channel's details, then retry.",
        ),
        word if word.starts_with("file_") || word == "invalid_arguments" => reply.refuses_message(
            "Slack does not take the file",
            "Fix what its reply names in the workspace's settings and retry, or dismiss the message.",
        ),
        _ => sort(reply, route),
    }
}

/// Goes by Slack's error word. The API puts it in JSON under HTTP 200; a webhook sends it bare.
pub fn sort(reply: &Reply, route: &Route) -> Failure {
    let (body, text) = (reply.json(), reply.text());
    let channel = match route {
        Route::Bot { channel, .. } => channel,
        Route::Webhook(_) => "the webhook's channel",
    };
    match body["error"].as_str().unwrap_or(text.trim()) {
        "ratelimited" | "rate_limited" | "message_limit_exceeded" => reply.busy(SERVICE, None),
        "service_unavailable"
        | "request_timeout"
        | "org_login_required"
        | "team_added_to_org"
        | "rollup_error" => {
            Failure::Later(reply.explain(Fault::passing("Slack cannot take messages just now")))
        }
        "fatal_error" | "internal_error" => {
            Failure::InDoubt(reply.explain(Fault::passing("Slack failed while it handled the message")))
        }

        "invalid_auth"
        | "not_authed"
        | "token_revoked"
        | "token_expired"
        | "account_inactive"
        | "not_allowed_token_type" => reply.rejects_token(
            "Slack rejected the token",
            "Store a valid bot token, check the app's IP allowlist, then retry.",
        ),
        "invalid_token" | "no_service" | "no_service_id" | "no_active_hooks" | "no_team" => reply
            .rejects_token(
                "The Slack webhook is no longer valid",
                "Make a new incoming webhook, store its address, then retry.",
            ),
        "missing_scope" => reply.refuses_all(NO_SCOPE, ADD_SCOPE),
        "not_in_channel" => reply.refuses_all(
            format!("The Slack bot is not in {channel}"),
            format!("Invite the bot to {channel}, then retry."),
        ),
        "channel_not_found" | "user_not_found" => reply.refuses_all(
            format!("Slack cannot find {channel}"),
            "Correct the channel, or invite the bot if it is private, then retry.",
        ),
        "is_archived" | "channel_is_archived" => reply.refuses_all(
            format!("Slack has archived {channel}"),
            "Unarchive the channel or choose another, then retry.",
        ),
        word if word.starts_with("restricted_action") || word == "action_prohibited" => reply.refuses_all(
            format!("The workspace's rules forbid posting in {channel}"),
            "Ask a workspace admin to let the app post there, then retry.",
        ),

        "no_text" => reply.refuses_message("The message is empty", "Dismiss it, and check the rule's text."),
        "msg_too_long"
        | "msg_blocks_too_long"
        | "invalid_blocks"
        | "invalid_blocks_format"
        | "invalid_payload"
        | "too_many_attachments" => reply.refuses_message(
            "Slack finds the message invalid or too long",
            "Dismiss it, and check the rule's text.",
        ),

        // Nearly all of Slack's other words are about the app, the channel or the workspace.
        word if word == "team_disabled" || (body["ok"] == false && reply.status.is_success()) => reply
            .refuses_all(
                "Slack refused to post",
                "Fix what its reply names in the app's or the workspace's settings, then retry.",
            ),
        _ => reply.failure(SERVICE),
    }
}
