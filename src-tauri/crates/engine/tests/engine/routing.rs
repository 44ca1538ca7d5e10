//! Which jobs an item gets, and which of them wait for each other.

use std::sync::Arc;

use crate::support::*;

fn address(rig: &Rig, to: &str, text: &str) {
    let content = Content { text: Some(text.into()), ..Content::default() };
    rig.mail.inbox.lock().offers.push(Offer { to: Some(to.into()), ..Offer::new(text, content) });
}

fn with_handlers(rules: Vec<RuleSpec>) -> (Rig, [Arc<FakeDestination>; 2]) {
    let handlers = [Handling::Saves, Handling::Files].map(FakeDestination::handling);
    let rig = Rig::with(|rig| {
        for (name, fake) in ["save", "archive"].into_iter().zip(&handlers) {
            rig.spec.destinations.push(DestinationSpec::new(name, "fake", fake.clone()));
        }
        rig.spec.rules = rules;
    });
    (rig, handlers)
}

#[test]
fn an_item_that_names_a_destination_goes_there_unless_a_rule_sends_the_same() {
    let mut rig = Rig::started();
    address(&rig, "chat", "a");
    address(&rig, "HOOK", "b");
    rig.poll();
    rig.reconfigure(|spec| spec.rules[0].text = Some("<{{ text }}>".into()));
    address(&rig, "chat", "c");
    rig.poll();
    assert_eq!(rig.chat.got(), ["a", "b", "<c>", "c"]);
    assert_eq!(rig.hook.got(), ["b"]);
}

#[test]
fn a_mail_is_filed_only_after_it_was_saved() {
    let (rig, [save, archive]) = with_handlers(vec![rule("file", "archive"), rule("keep", "save")]);
    save.script([Reply::RefuseMessage]);
    rig.receive(&["a", "b"]);
    assert_eq!(archive.got(), ["b"]);
    rig.retry(&RetryTarget::Destination { name: "save".into() }).unwrap();
    rig.pass(SECOND);
    assert_eq!(archive.got(), ["b", "a"]);
}

#[test]
fn a_step_keeps_the_mail_in_place_only_if_what_follows_needs_it() {
    for (to, is_kept) in [("save", true), ("chat", false)] {
        let step = RuleSpec { via: Some("agent".into()), ..rule("ask", to) };
        let (rig, [_, archive]) = with_handlers(vec![step, rule("file", "archive")]);
        rig.agent.script([Reply::RefuseMessage]);
        rig.receive(&["a"]);
        assert_eq!(archive.got().is_empty(), is_kept);
        rig.retry(&RetryTarget::All).unwrap();
        rig.pass(SECOND);
        assert_eq!(archive.got(), ["a"]);
    }
}

#[test]
fn a_mail_is_filed_without_waiting_for_its_digest() {
    let reader = FakeDestination::handling(Handling::Reads);
    let (mut rig, [_, archive]) = with_handlers(vec![rule("file", "archive")]);
    rig.reconfigure(|spec| {
        spec.destinations.push(DestinationSpec::new("reader", "fake", reader));
        spec.rules.push(RuleSpec { digest: Some("0 0 1 1 *".into()), ..rule("yearly", "reader") });
    });
    rig.receive(&["a"]);
    assert_eq!(rig.stored_jobs(), ["delivered", "gathered"]);
    assert_eq!(archive.got(), ["a"]);
}

#[test]
fn a_rule_sees_the_name_that_the_source_has_now() {
    let mut rig = Rig::with(|rig| rig.spec.rules[0].text = Some("{{ source }}".into()));
    rig.receive(&["a"]);
    rig.reconfigure(|spec| (spec.sources[0].name, spec.rules[0].from) = ("post".into(), vec!["post".into()]));
    rig.receive(&["b"]);
    assert_eq!(rig.chat.got(), ["mail", "post"]);
}

#[test]
fn an_item_that_fired_before_its_store_was_deleted_meets_no_new_rule() {
    let mut rig = Rig::started();
    rig.receive(&["a"]);
    rig.stop();
    rig.remove("items.db");
    rig.spec.rules.push(rule("new", "hook"));
    rig.start();
    rig.receive(&["b"]);
    assert_eq!((rig.chat.got().len(), rig.hook.got()), (2, vec!["b".into()]));
}

#[test]
fn a_job_follows_its_source_through_a_renaming_and_outlives_its_removal() {
    let mut rig = Rig::started();
    let last = |rig: &Rig| {
        let delivery = rig.chat.service.lock().last.take().unwrap();
        (delivery.item.source, delivery.origin.map(|origin| origin.item.key))
    };
    rig.chat.script([Reply::RefuseAccess, Reply::RefuseAccess]);
    rig.receive(&["a"]);
    rig.reconfigure(|spec| (spec.sources[0].name, spec.rules) = ("post".into(), vec![]));
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!(last(&rig), ("post".into(), Some("a".into())));

    rig.reconfigure(|spec| spec.sources.clear());
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!((last(&rig).1, rig.chat.got()), (None, vec!["a".into()]));
}

#[test]
fn with_the_item_store_down_a_job_goes_only_if_its_allowlist_can_be_found() {
    for (name, sent) in [("mail", 1), ("renamed", 0)] {
        let mut rig = Rig::with(|rig| rig.spec.destinations[0].enabled = false);
        rig.receive(&["a"]);
        rig.stop();
        std::fs::write(rig.path("items.db"), "not a database").unwrap();
        (rig.spec.sources[0].name, rig.spec.rules) = (name.into(), vec![]);
        rig.spec.destinations[0].enabled = true;
        rig.start();
        rig.poll();
        assert_eq!(rig.chat.attempts(), sent);
    }
}
