//! A rule that feeds its own source, and the sources that only look like one.

use std::sync::Arc;

use serde_json::json;

use crate::support::*;

const MILLISECOND: Duration = Duration::from_millis(1);
const IN_A_LOOP: &str = "automations from mail run in a loop";

/// Adds an item, and tells the engine at once as a watched file does.
fn append(source: &FakeSource, text: &str) {
    let mut inbox = source.inbox.lock();
    let (key, content) =
        (inbox.offers.len().to_string(), Content { text: Some(text.into()), ..Content::default() });
    inbox.offers.push(Offer::new(key, content));
    inbox.hint.notify_one();
}

fn on_arrival(rig: &Rig, to: &FakeDestination, act: impl Fn(&Arc<FakeSource>, &str) + Send + 'static) {
    let source = rig.mail.clone();
    to.service.lock().on_arrival = Some(Box::new(move |text| act(&source, text)));
}

fn append_later(source: &Arc<FakeSource>, wait: Duration, text: String) {
    let source = source.clone();
    tokio::spawn(async move {
        tokio::time::sleep(wait).await;
        append(&source, &text);
    });
}

/// Runs until `chat` has so many messages, or the status shows a problem. True in the second case.
fn is_alarmed_within(rig: &Rig, messages: usize, step: Duration) -> bool {
    for _ in 0..10_000 {
        rig.pass(step);
        if !rig.status().problems.is_empty() {
            return true;
        }
        if rig.chat.attempts() >= messages {
            return false;
        }
    }
    panic!("only {} messages were sent", rig.chat.attempts());
}

#[test]
fn a_rule_that_feeds_its_source_needs_a_person_until_the_loop_is_over() {
    let rig = Rig::started();
    on_arrival(&rig, &rig.chat, |source, _| append(source, "done"));
    append(&rig.mail, "once");
    assert!(is_alarmed_within(&rig, 40, 2 * LATENCY));
    rig.assert_status(Level::NeedsYou, IN_A_LOOP);
    let problem = rig.status().problems.remove(0);
    assert_eq!(
        (&*problem.id, &*problem.cause),
        ("loop:mail", "The rule \"all\" keeps feeding its own source")
    );

    // Long enough for the loop to be tested again.
    rig.pass(12 * SECOND);
    assert_eq!(rig.status().problems, [problem]);
    assert_eq!(rig.alerts().len(), 1);

    rig.chat.service.lock().on_arrival = None;
    rig.pass(11 * SECOND);
    rig.assert_fine();
    assert_eq!(rig.stored_jobs(), vec!["delivered"; rig.stored_items().len()]);
}

#[test]
fn a_loop_is_found_when_it_grows_runs_in_parallel_or_goes_through_a_step() {
    for (keys, parallel, items_per_job) in [
        (json!({ "to": ["chat"] }), 1, 2),
        (json!({ "to": ["chat"] }), 4, 2),
        (json!({ "via": ["agent"], "to": ["chat"] }), 1, 1),
    ] {
        let rule = definition("loop", keys);
        let rig =
            Rig::with_rules([rule.clone()], |rig| rig.destination_options("chat").parallel = Some(parallel));
        let feeder = if rule.via.is_empty() { &rig.chat } else { &rig.agent };
        on_arrival(&rig, feeder, move |source, _| (0..items_per_job).for_each(|_| append(source, "x")));
        append(&rig.mail, "x");
        assert!(is_alarmed_within(&rig, 200, 5 * LATENCY), "{rule:?} with {parallel} at once");
        rig.assert_status(Level::NeedsYou, IN_A_LOOP);
    }
}

#[test]
fn a_destination_that_waits_for_a_test_says_so() {
    let rig = Rig::started();
    on_arrival(&rig, &rig.chat, |source, _| append(source, "done"));
    append(&rig.mail, "once");
    let progress = (0..100).find_map(|_| {
        rig.pass(LATENCY);
        rig.component("chat").progress
    });
    assert_eq!(progress.unwrap(), "waiting to see whether a rule runs in a loop");
}

#[test]
fn fixing_the_rule_ends_the_problem_at_once() {
    let mut rig = Rig::started();
    on_arrival(&rig, &rig.chat, |source, _| append(source, "done"));
    append(&rig.mail, "once");
    assert!(is_alarmed_within(&rig, 40, 2 * LATENCY));
    rig.reconfigure(|spec| spec.rules[0].when = Some("text != 'done'".into()));
    rig.assert_fine();
    rig.pass(SECOND);
    rig.assert_fine();
}

#[test]
fn a_busy_source_is_no_loop_and_is_hardly_held_up() {
    // Faster than a delivery, as fast, and slower.
    for period in [7, 19, 20, 21, 50].map(|millis| millis * MILLISECOND) {
        let rig = Rig::started();
        for _ in 0..120 {
            append(&rig.mail, "tick");
            rig.pass(period);
            rig.assert_fine();
        }
        rig.pass(3 * SECOND);
        rig.assert_fine();
        let began = rig.chat.service.lock().began.clone();
        let longest_gap = began.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
        assert!(began.len() == 120 && longest_gap <= 2 * LATENCY + period, "{period:?}: {longest_gap:?}");
    }
}

#[test]
fn a_source_that_falls_silent_during_a_test_is_no_loop() {
    for count in 24..32 {
        let rig = Rig::started();
        for _ in 0..count {
            append(&rig.mail, "tick");
            rig.pass(15 * MILLISECOND);
        }
        rig.pass(SECOND);
        rig.assert_fine();
        assert_eq!(rig.chat.attempts(), count);
    }
}

#[test]
fn a_backlog_is_no_loop_and_costs_no_fetches() {
    let rig = Rig::started();
    (0..100).for_each(|_| append(&rig.mail, "line"));
    assert!(!is_alarmed_within(&rig, 100, 10 * LATENCY));
    assert!(rig.mail.fetches() <= 2, "{}", rig.mail.fetches());
}

#[test]
fn a_conversation_is_no_loop_however_quick_and_even_if_it_quotes() {
    for wait in [3 * LATENCY, 5 * SECOND] {
        let rig = Rig::with_rules(
            [definition("bot", json!({ "to": ["chat"], "text": "Answer {{ id }}" }))],
            |_| {},
        );
        on_arrival(&rig, &rig.chat, move |source, text| {
            append_later(source, wait, format!("Why?\n> {text}"))
        });
        append(&rig.mail, "Hello");
        assert!(!is_alarmed_within(&rig, 80, wait), "{wait:?}");
    }
}

fn remote(text: &str) -> Rig {
    Rig::with_rules([definition("forward", json!({ "to": ["chat"], "text": text }))], |rig| {
        rig.replace_source(|profile| profile.remote = true);
    })
}

#[test]
fn a_message_that_keeps_coming_back_from_a_server_is_a_loop() {
    for text in ["Fwd: {{ text }}", "I am away."] {
        let rig = remote(text);
        on_arrival(&rig, &rig.chat, |source, text| {
            append_later(source, MINUTE, format!("{text}\r\n-- \r\nFooter"))
        });
        append(&rig.mail, "Hello");
        assert!(is_alarmed_within(&rig, 12, MINUTE), "{text}");
        rig.pass(10 * MINUTE);
        rig.assert_status(Level::NeedsYou, IN_A_LOOP);
        rig.chat.service.lock().on_arrival = None;
        rig.pass(8 * MINUTE);
        rig.assert_fine();
    }
}

#[test]
fn a_server_that_always_says_the_same_is_no_loop() {
    let rig = remote("{{ text }}");
    for _ in 0..30 {
        append(&rig.mail, "All is well");
        rig.pass(MINUTE);
        rig.assert_fine();
    }
}

#[test]
fn a_loop_is_found_beside_a_slow_destination_and_through_two_at_once() {
    for (slowness, both_feed) in [(3 * SECOND, false), (Duration::ZERO, true)] {
        let rig = Rig::with_rules([definition("loop", json!({ "to": ["chat", "hook"] }))], |_| {});
        rig.hook.service.lock().slowness = slowness;
        for feeder in [&rig.chat].into_iter().chain(both_feed.then_some(&rig.hook)) {
            on_arrival(&rig, feeder, |source, _| append(source, "x"));
        }
        append(&rig.mail, "x");
        assert!(is_alarmed_within(&rig, 200, 5 * LATENCY), "{slowness:?}");
    }
}

#[test]
fn items_that_begin_with_the_message_of_each_are_no_loop() {
    let rig = remote("Backup");
    append(&rig.mail, "started");
    for disk in 0..30 {
        rig.pass(MINUTE);
        append(&rig.mail, &format!("Backup of disk {disk} is done"));
        rig.assert_fine();
    }
}
