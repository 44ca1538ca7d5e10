//! What an API's reply says about the message.

use serde_json::Value;
use waybill_engine::{Fault, FaultKind, MessageFile, Receipt, ReplyCondition, Scope};

use crate::http::{Failure, Reply};
use crate::markup;

const SERVICE: &str = "The service";

/// For a reply with a 2xx status.
pub fn of_success(reply: &Reply, ok: Option<&ReplyCondition>) -> Result<Receipt, Failure> {
    let text = markup::decode_text(&reply.body, reply.header("content-type").unwrap_or_default());
    let body = text.trim_end();
    let cut = match &reply.incomplete {
        None => "",
        Some(too_long) if too_long.kind == FaultKind::Setup => "\n[cut off at 1 MB]",
        // A step must not go on with half an answer.
        Some(_) => return Err(doubt(reply, "The service's reply broke off")),
    };
    if let Some(ok) = ok {
        apply(ok, reply, body)?;
    }
    Ok(Receipt { proof: reply.words(), output: Some(format!("{body}{cut}")) })
}

/// Only a reply that `ok` can read shows that the message did not arrive. Any other leaves a doubt.
fn apply(ok: &ReplyCondition, reply: &Reply, body: &str) -> Result<(), Failure> {
    if reply.incomplete.is_some() && (ok.reads_json() || ok.reads_text()) {
        return Err(doubt(reply, "The service's reply is too large for `ok` to read"));
    }
    let json = match serde_json::from_str(body) {
        Ok(json) => json,
        Err(_) if body.is_empty() || !ok.reads_json() => Value::Null,
        Err(_) => return Err(doubt(reply, "The service's reply is not the JSON that `ok` reads")),
    };
    match ok.holds(reply.status.as_u16(), body, &json) {
        Ok(true) => Ok(()),
        Ok(false) if body.is_empty() && ok.reads_json() => {
            Err(doubt(reply, "The service's reply is empty, so `ok` finds no receipt in it"))
        }
        Ok(false) => Err(reply.refuses_message(
            "The service's reply does not pass `ok`",
            "Fix what its reply names and retry, or dismiss it. If it did arrive, correct `ok`.",
        )),
        Err(error) => {
            let fault = Fault::passing("`ok` fails on the service's reply");
            Err(Failure::InDoubt(fault.with_detail(format!("{error}; {}", reply.words()))))
        }
    }
}

fn doubt(reply: &Reply, cause: &str) -> Failure {
    Failure::InDoubt(reply.explain(Fault::passing(cause)))
}

/// For any other status. What one message's values can cause must not block the others.
pub fn failure(reply: &Reply, address_varies: bool, files: &[MessageFile]) -> Failure {
    match reply.status.as_u16() {
        404 | 410 if address_varies => reply.refuses_message(
            "The service has nothing at this message's address",
            "Make it there or correct the destination's `url`, then retry. Or dismiss the message.",
        ),
        415 if !files.is_empty() => reply.refuses_message(
            "The service does not take a file of this type",
            "Narrow the rule's `attach` or let the service take the type, then retry. Or dismiss the message.",
        ),
        414 | 431 => reply.refuses_message(
            "The service finds the request's address or headers too long",
            "Send long values in the body and retry, or dismiss the message.",
        ),
        412 | 416 => Failure::Refused(Scope::Message, reply.fault(SERVICE)),
        _ => reply.failure(SERVICE),
    }
}
