use serde::Serialize;
use waybill_engine::{Delivery, Fault, Item};

#[derive(Serialize)]
struct Envelope<'a> {
    id: &'a str,
    rule: Option<&'a str>,
    text: &'a str,
    item: &'a Item,
}

/// The JSON that webhooks and commands get. It is the same on each attempt.
pub fn envelope(delivery: &Delivery) -> Result<Vec<u8>, Fault> {
    let Delivery { id, rule, text, item, .. } = delivery;
    serde_json::to_vec(&Envelope { id, rule: rule.as_deref(), text, item })
        .map_err(|error| Fault::passing("The item cannot be written as JSON").with_detail(error))
}
