//! A source that gets a new name, by hand or by `Engine::rename`.

use waybill_engine::view::v2::NameKind;

use crate::support::*;

/// Changes the configuration of the rig's source, which keeps what it holds.
fn rename(rig: &mut Rig, name: &str, place: &str) {
    let inbox = std::mem::take(&mut *rig.mail.inbox.lock());
    rig.mail = FakeSource::new(place, |_| {});
    *rig.mail.inbox.lock() = inbox;
    (rig.spec.sources[0].name, rig.spec.sources[0].connector) = (name.into(), rig.mail.clone());
    rig.spec.rules[0].from = vec![name.into()];
}

fn stored_sources(rig: &Rig) -> Vec<String> {
    rig.sql("items.db", "SELECT concat_ws(' ', uid, name, place) FROM sources ORDER BY uid")
}

/// "sent" was delivered, and "held" is saved and waits for the pause to end.
fn with_history() -> Rig {
    let rig = Rig::started();
    rig.receive(&["sent"]);
    rig.set_paused(true).unwrap();
    rig.receive(&["held"]);
    rig
}

#[track_caller]
fn assert_goes_on_as_post(rig: &Rig) {
    rig.set_paused(false).unwrap();
    rig.receive(&["new"]);
    assert_eq!(rig.chat.got(), ["sent", "held", "new"]);
    assert_eq!(stored_sources(rig), ["mail post fake:elsewhere"]);
    assert!(rig.all_items().iter().all(|view| view.item.source == "post"));
    rig.assert_fine();
}

#[test]
fn a_source_that_recognises_the_old_cursor_takes_over_at_a_new_name_and_place() {
    for is_stopped in [false, true] {
        let mut rig = with_history();
        rig.mail.inbox.lock().is_successor = true;
        if is_stopped {
            rig.stop();
            rename(&mut rig, "post", "elsewhere");
            rig.start();
        } else {
            rig.edit(|rig| rename(rig, "post", "elsewhere"));
        }
        assert_goes_on_as_post(&rig);
        assert!(rig.status().notices[0].text.contains("\"post\" reads what \"mail\" read"));
    }
}

#[test]
fn it_still_takes_over_if_its_file_follows_after_the_edit_and_a_restart() {
    let mut rig = with_history();
    let offers = std::mem::take(&mut rig.mail.inbox.lock().offers);
    rig.edit(|rig| rename(rig, "post", "elsewhere"));
    rig.poll();
    assert_eq!(stored_sources(&rig), ["mail mail fake:inbox", "post post fake:elsewhere"]);
    rig.restart();
    *rig.mail.inbox.lock() = Inbox { offers, is_successor: true, ..Inbox::default() };
    assert_goes_on_as_post(&rig);
}

#[test]
fn a_full_disk_at_the_takeover_repeats_nothing() {
    let mut rig = with_history();
    rig.mail.inbox.lock().is_successor = true;
    rig.fill_disk("items.db");
    rig.edit(|rig| rename(rig, "post", "elsewhere"));
    rig.poll();
    rig.free_disk();
    rig.poll();
    assert_goes_on_as_post(&rig);
}

#[test]
fn a_different_source_is_new_and_stays_so_once_it_has_items() {
    let mut rig = Rig::started();
    rig.receive(&["done"]);
    rig.edit(|rig| rename(rig, "post", "elsewhere"));
    rig.poll();
    rig.mail.inbox.lock().is_successor = true;
    rig.receive(&["next"]);
    assert_eq!(rig.chat.got(), ["done", "done", "next"]);

    let refusal = rig.rename(NameKind::Source, "mail", "post").unwrap_err().to_string();
    assert!(refusal.contains("\"post\" has saved items of its own"), "{refusal}");
    assert_eq!(stored_sources(&rig), ["mail mail fake:inbox", "post post fake:elsewhere"]);
}

#[test]
fn a_source_of_another_type_is_not_asked() {
    let mut rig = Rig::started();
    rig.receive(&["done"]);
    rig.mail.inbox.lock().is_successor = true;
    rig.spec.sources[0].type_name = "other".into();
    rig.edit(|rig| rename(rig, "post", "elsewhere"));
    rig.poll();
    assert_eq!(stored_sources(&rig), ["mail mail fake:inbox", "post post other:elsewhere"]);
}

#[test]
fn a_person_can_give_the_history_to_a_source_that_does_not_recognise_it() {
    let mut rig = with_history();
    rig.stop();
    rename(&mut rig, "post", "elsewhere");
    rig.open();
    rig.rename(NameKind::Source, "mail", "post").unwrap();
    rig.restart();
    assert_goes_on_as_post(&rig);
}

#[test]
fn a_new_name_is_stored_at_once_so_that_the_place_can_be_edited_next() {
    for is_running in [true, false] {
        let mut rig = with_history();
        rig.spec.sources[0].enabled = false;
        if is_running {
            rig.edit(|rig| rename(rig, "post", "inbox"));
        } else {
            rig.stop();
            rename(&mut rig, "post", "inbox");
            rig.open();
            rig.rename(NameKind::Source, "mail", "post").unwrap();
        }
        assert_eq!(stored_sources(&rig), ["mail post fake:inbox"]);
        rig.spec.sources[0].enabled = true;
        rename(&mut rig, "post", "elsewhere");
        rig.restart();
        assert_goes_on_as_post(&rig);
    }
}

#[test]
fn a_rename_names_what_is_wrong_with_it() {
    let mut rig = Rig::started();
    rig.edit(|rig| drop(rig.add_feed("blog", "example.org")));
    let error = |old, new| rig.rename(NameKind::Source, old, new).unwrap_err().to_string();
    assert_eq!(error("mail", "post"), "there is no source \"post\"");
    assert_eq!(error("mail", "blog"), "\"mail\" is still in the configuration");
}
