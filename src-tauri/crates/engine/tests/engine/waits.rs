//! Jobs that wait without having failed: each wait shows, and ends when its reason does.

use crate::support::*;

const TEXTS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

fn causes(rig: &Rig, name: &str) -> Vec<String> {
    rig.component(name).reasons.into_iter().map(|reason| reason.cause).collect()
}

#[test]
fn a_wait_after_doubts_shows_and_ends_however_they_are_settled() {
    let ways: [fn(&Rig, String); 3] = [
        |rig, id| rig.arrived(&id).unwrap(),
        |rig, id| rig.dismiss(&[id]).unwrap(),
        |rig, id| drop(rig.retry(&RetryTarget::Jobs { ids: vec![id] }).unwrap()),
    ];
    for settle in ways {
        let rig = Rig::with(|rig| TEXTS.iter().for_each(|text| rig.mail.offer(ANN, text)));
        rig.chat.script([Reply::VanishSilently; 4]);
        rig.pass(8 * SECOND);
        assert_eq!(rig.stored_jobs()[3..], ["in_doubt", "waiting", "waiting"]);
        assert!(causes(&rig, "chat")[1].starts_with("Sending to chat waits after several unconfirmed"));
        rig.all_jobs().into_iter().take(4).for_each(|job| settle(&rig, job.id));
        rig.pass(SECOND);
        assert_eq!(rig.stored_jobs()[4..], ["delivered", "delivered"]);
        rig.assert_fine();
    }
}

#[test]
fn a_named_wait_shows_after_its_job_was_dismissed_and_a_retry_ends_it() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::RateLimit(DAY)]);
    rig.receive(&["a", "b"]);
    rig.dismiss(&[rig.all_jobs()[0].id.clone()]).unwrap();
    rig.restart();
    rig.poll();
    rig.assert_status(Level::Degraded, "1 message to chat delayed");
    rig.pass(HOUR);
    rig.assert_status(Level::NeedsYou, "1 message to chat delayed");
    assert_eq!(rig.status().problems[0].action, Some(Action::Retry { destination: "chat".into(), count: 1 }));
    rig.retry(&RetryTarget::Destination { name: "chat".into() }).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.stored_jobs(), ["dismissed", "delivered"]);
    rig.assert_fine();
}

#[test]
fn a_short_pace_is_progress_and_a_long_one_is_a_reason() {
    for (pace, level) in [(2 * SECOND, Level::Fine), (MINUTE, Level::Degraded)] {
        let rig = Rig::with(|rig| ["a", "b"].iter().for_each(|text| rig.mail.offer(ANN, text)));
        rig.chat.service.lock().pace = pace;
        rig.pass(SECOND);
        assert_eq!(rig.component("chat").progress.unwrap(), "waiting for the service's rate limit");
        assert_eq!(rig.status().level, level);
        rig.pass(pace);
        assert_eq!((rig.chat.got().len(), rig.component("chat").progress), (2, None));
        rig.assert_fine();
    }
}

#[test]
fn a_job_that_waits_for_another_of_its_item_shows_at_its_own_destination() {
    let (saver, filer) =
        (FakeDestination::handling(Handling::Saves), FakeDestination::handling(Handling::Files));
    let rig = Rig::with(|rig| {
        rig.add_destination("saver", &saver);
        rig.add_destination("filer", &filer);
        rig.spec.rules = vec![rule("save", "saver"), rule("file", "filer")];
    });
    saver.script([Reply::RefuseMessage]);
    rig.receive(&["a"]);
    assert_eq!(causes(&rig, "filer"), ["A message to saver still needs the same mail or file"]);
    rig.pass(2 * HOUR);
    assert_eq!(rig.alerts(), ["1 message to saver not delivered"]);
    rig.dismiss(&[rig.all_jobs()[0].id.clone()]).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.stored_jobs(), ["dismissed", "delivered"]);
    rig.assert_fine();
}
