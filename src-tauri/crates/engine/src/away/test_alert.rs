//! Lets a person see that alerts would reach them.

use super::alerts::SOURCE;
use super::{record, sending};
use crate::{Content, Delivery, Engine, Fault, Item, Message, ids};

const TEXT: &str = "This is a test. Waybill's alerts will reach you here.";

impl Engine {
    /// Goes straight to the connector as an alert does, even in quiet hours, and is tried once.
    pub async fn send_test_alert(&self, destination: &str) -> Result<(), Fault> {
        let shared = &self.shared;
        let found = shared.look().plan.destinations.get(destination).filter(|it| it.enabled).cloned();
        let plan = found.ok_or_else(|| {
            Fault::setup(
                format!("\"{destination}\" is switched off or was removed"),
                "Switch it on, or choose another.",
            )
        })?;
        let text = TEXT.to_owned();
        let (message, parts) =
            sending::split(&*plan.connector, Message { text: text.clone(), ..Message::default() });
        let received = shared.change_quietly(|core| {
            parts.iter().for_each(|part| core.away.record.note_sent(part));
            core.now().stamp()
        });
        record::save(shared).await;
        let id = ids::item(SOURCE, &format!("test {received}"));
        let content = Content { text: Some(text), ..Content::default() };
        let mut delivery = Delivery {
            id: ids::job(&id, None, destination),
            item: Item { id, source: SOURCE.to_owned(), received, content },
            ..Delivery::default()
        };
        let _alone = plan.attempts.write().await;
        let outcome = sending::send(&*plan.connector, &mut delivery, &message, &parts).await;
        let outcome = shared.look().redactor.outcome(outcome);
        outcome.fault().cloned().map_or(Ok(()), Err)
    }
}
