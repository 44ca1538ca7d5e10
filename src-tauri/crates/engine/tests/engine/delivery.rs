use JobState::*;

use crate::support::*;

fn retry_chat(rig: &Rig) -> Vec<String> {
    let ids = rig.retry(&RetryTarget::Destination { name: "chat".into() }).unwrap();
    rig.pass(SECOND);
    ids
}

#[test]
fn a_refusal_of_access_blocks_the_line_until_one_retry() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a", "b", "c"]);
    rig.restart();
    rig.pass(3 * HOUR);
    assert_eq!((rig.job_states(), rig.chat.attempts()), (vec![Refused, Blocked, Blocked], 1));
    assert_eq!(rig.all_jobs()[2].error.as_deref(), Some("No access"));
    rig.assert_status(Level::NeedsYou, "3 messages to chat not delivered");
    assert_eq!(rig.alerts(), ["3 messages to chat not delivered"]);

    assert_eq!(retry_chat(&rig).len(), 1);
    assert_eq!(rig.chat.got(), ["a", "b", "c"]);
    let history = rig.why(&rig.all_jobs()[0].id).unwrap().jobs.remove(0).history;
    let replies: Vec<_> = history.iter().map(|attempt| attempt.reply.as_str()).collect();
    assert_eq!(replies, ["No access", "receipt"]);
    let today = rig.chart().unwrap().pop().unwrap();
    assert_eq!((today.delivered, today.refused, today.dropped), (3, 0, 0));
    rig.assert_fine();
}

#[test]
fn dismissing_a_refusal_unblocks_the_line() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a", "b"]);
    rig.dismiss(&[rig.all_jobs()[0].id.clone()]).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.stored_jobs(), ["dismissed", "delivered"]);
    assert!(rig.dismiss(&[rig.all_jobs()[1].id.clone()]).is_err());
    rig.assert_fine();
}

#[test]
fn a_refused_message_and_a_doubt_step_aside_and_the_doubt_goes_only_when_named() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseMessage, Reply::VanishSilently]);
    rig.receive(&["a", "b", "c"]);
    rig.pass(3 * HOUR);
    assert_eq!(rig.job_states(), [Refused, InDoubt, Delivered]);
    retry_chat(&rig);
    rig.assert_status(Level::NeedsYou, "1 message to chat may not have arrived");
    rig.retry(&RetryTarget::Jobs { ids: vec![rig.all_jobs()[1].id.clone()] }).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["c", "a", "b"]);
}

#[test]
fn passing_failures_back_off_keep_the_order_and_need_a_person_after_an_hour() {
    let rig = Rig::started();
    rig.chat.always(Reply::Fail);
    rig.receive(&["a"]);
    rig.pass(30 * MINUTE);
    assert_eq!(rig.chat.attempts(), 5);
    rig.assert_status(Level::Degraded, "1 message to chat delayed");
    assert!(rig.alerts().is_empty() && !rig.all_jobs()[0].needs_human);

    rig.receive(&["b"]);
    rig.pass(35 * MINUTE);
    rig.assert_status(Level::NeedsYou, "2 messages to chat delayed");
    assert!(rig.alerts().len() == 1 && rig.all_jobs()[0].needs_human);
    rig.chat.always(Reply::Accept);
    rig.pass(2 * HOUR);
    assert_eq!(rig.chat.got(), ["a", "b"]);
}

#[test]
fn a_message_that_keeps_failing_steps_aside() {
    let rig = Rig::started();
    rig.chat.service.lock().chokes_on = Some("a");
    rig.receive(&["a", "b", "c"]);
    assert_eq!(rig.job_states(), [Retrying, Waiting, Waiting]);
    rig.pass(MINUTE);
    assert_eq!(rig.job_states(), [Retrying, Delivered, Delivered]);
}

#[test]
fn a_named_wait_outlasts_a_restart_and_bothers_nobody() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::Accept, Reply::RateLimit(38 * SECOND)]);
    rig.receive(&["a", "b", "c"]);
    rig.restart();
    rig.recheck();
    rig.pass(25 * SECOND);
    assert_eq!(rig.chat.attempts(), 2);
    rig.pass(2 * SECOND);
    assert_eq!((rig.chat.got(), rig.alerts()), (vec!["a".into(), "b".into(), "c".into()], vec![]));
}

#[test]
fn a_retry_resumes_at_the_part_that_failed() {
    let rig = Rig::started();
    rig.chat.script([Reply::Accept, Reply::Fail]);
    rig.receive(&["one|two|three"]);
    assert_eq!(rig.chat.service.lock().attempts, ["one", "two", "two", "three"]);
    assert_eq!(rig.stored_jobs(), ["delivered"]);
}

#[test]
fn confirming_the_part_in_doubt_sends_the_parts_after_it() {
    let rig = Rig::started();
    rig.chat.script([Reply::Accept, Reply::ArriveSilently, Reply::ArriveSilently]);
    rig.receive(&["one|two|three"]);
    for part in [2, 3] {
        let job = rig.all_jobs().remove(0);
        assert!(job.remedy.unwrap().starts_with(&format!("Only part {part} of 3 is in doubt")));
        rig.arrived(&job.id).unwrap();
        rig.pass(SECOND);
    }
    assert_eq!(rig.chat.service.lock().attempts, ["one", "two", "three"]);
    assert_eq!(rig.stored_jobs(), ["delivered"]);
}

#[test]
fn a_crash_while_sending_is_a_doubt_that_each_destination_settles_its_own_way() {
    let mut rig = Rig::with(|rig| {
        rig.spec.rules.push(rule("also", "hook"));
        rig.mail.offer(ANN, "a");
    });
    rig.pass(LATENCY * 3 / 2);
    rig.restart();
    rig.poll();
    assert_eq!(
        (rig.job_states(), rig.chat.got().len(), rig.hook.got().len()),
        (vec![InDoubt, Delivered], 1, 2)
    );
    assert!(rig.status().notices[0].text.contains("stopped unexpectedly"));
    rig.arrived(&rig.all_jobs()[0].id).unwrap();
    assert_eq!(rig.stored_jobs(), ["delivered", "delivered"]);
}

#[test]
fn a_clean_stop_waits_for_the_message_on_its_way() {
    let mut rig = Rig::with(|rig| ["a", "b"].iter().for_each(|text| rig.mail.offer(ANN, text)));
    rig.pass(LATENCY / 2);
    rig.stop();
    assert_eq!(rig.stored_jobs(), ["delivered", "waiting"]);
}

#[test]
fn an_outcome_that_cannot_be_written_is_kept_and_nothing_else_is_claimed() {
    let rig = Rig::with(|rig| ["a", "b"].iter().for_each(|text| rig.mail.offer(ANN, text)));
    rig.pass(LATENCY / 2);
    rig.fill_disk("queue");
    rig.pass(MINUTE);
    assert_eq!((rig.stored_jobs(), rig.chat.attempts()), (vec!["sending".into(), "waiting".into()], 1));
    rig.free_disk();
    rig.pass(5 * SECOND);
    assert_eq!((rig.job_states(), rig.chat.attempts()), (vec![Delivered, Delivered], 2));
}

#[test]
fn a_waiting_job_is_dropped_when_its_sender_leaves_and_returns_with_a_replay() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::RefuseAccess]);
    rig.mail.offer(BOB, "b");
    rig.receive(&["a"]);
    rig.allow(&[ANN]);
    retry_chat(&rig);
    assert_eq!(rig.stored_jobs(), ["dropped", "delivered"]);
    rig.allow(&["@example.org"]);
    rig.wait(rig.replay_allowed("mail", &[BOB.into()])).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["a", "b"]);
    assert!(rig.wait(rig.replay(&[rig.all_items()[0].item.id.clone()])).is_err());
}

#[test]
fn a_broken_destination_delays_no_other() {
    let rig = Rig::with(|rig| rig.spec.rules.push(rule("also", "hook")));
    rig.chat.always(Reply::Unreachable);
    rig.receive(&["a", "b"]);
    assert_eq!(rig.hook.got(), ["a", "b"]);
}

#[test]
fn jobs_of_a_disabled_or_removed_destination_wait_in_sight() {
    let mut rig = Rig::with(|rig| rig.spec.destinations[0].enabled = false);
    rig.receive(&["a"]);
    rig.assert_status(Level::NeedsYou, "1 message to chat not sent");
    assert_eq!(rig.component("chat").state, ComponentState::Disabled);
    let mut whole = rig.spec.clone();
    rig.reconfigure(|spec| (spec.destinations, spec.rules) = Default::default());
    assert_eq!(rig.component("chat").reasons[0].cause, "chat is not a configured destination");
    whole.destinations[0].enabled = true;
    rig.reconfigure(|spec| *spec = whole);
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn history_is_searched_filtered_and_paged() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseMessage]);
    rig.receive(&["Große \"Rechnung\"", "große Pause", "text"]);
    let texts = |query| -> Vec<_> {
        rig.items(&query).unwrap().into_iter().map(|view| view.item.content.text.unwrap()).collect()
    };
    let search = |words: &str| texts(ItemQuery { search: Some(words.into()), ..ItemQuery::default() });
    assert_eq!((search("GROßE").len(), search("\"rechnung\" ann@").len(), search("text").len()), (2, 1, 1));
    assert_eq!(texts(ItemQuery { job_state: Some(Refused), ..ItemQuery::default() }), ["Große \"Rechnung\""]);
    let before = Some(rig.all_items()[2].item.id.clone());
    assert_eq!(
        texts(ItemQuery { before, job_state: Some(Delivered), ..ItemQuery::default() }),
        ["große Pause"]
    );
    let page = JobQuery {
        states: Some(vec![Refused, Delivered]),
        limit: Some(1),
        before: Some(rig.all_jobs()[2].id.clone()),
        destination: None,
    };
    assert_eq!(rig.jobs(&page).unwrap(), rig.all_jobs()[1..2]);
}
