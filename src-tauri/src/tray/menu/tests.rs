use waybill_hub::engine::view::{ComponentKind, ComponentRef};

use super::*;

fn status(level: Level, summary: &str, problems: Vec<Problem>) -> Status {
    let paused = level == Level::Paused;
    Status {
        running: true,
        level,
        paused,
        summary: summary.into(),
        components: vec![],
        problems,
        notices: vec![],
    }
}

fn refusal(name: &str, count: u64) -> Problem {
    Problem {
        id: format!("refused-{name}"),
        cause: "Discord refused access".into(),
        consequence: "messages wait".into(),
        safe: None,
        remedy: "Give the bot the View Channel and Send Messages permissions in that channel, then retry."
            .into(),
        detail: Some("403: Missing Access".into()),
        since: jiff::Timestamp::UNIX_EPOCH,
        needs_human: true,
        affects: vec![ComponentRef { kind: ComponentKind::Destination, name: name.into() }],
        action: Some(Action::Retry { destination: name.into(), count }),
    }
}

fn item(label: &str, click: Click) -> Entry {
    Entry::Item(label.into(), click)
}

fn items(entries: &[Entry]) -> Vec<(&str, &Click)> {
    let flat = entries.iter().flat_map(|entry| match entry {
        Entry::Item(label, click) => vec![(label.as_str(), click)],
        Entry::Submenu(_, entries) => items(entries),
        Entry::Separator => vec![],
    });
    flat.collect()
}

#[test]
fn a_refusal_has_its_cause_remedy_and_retry() {
    let menu = Menu::new(&status(Level::NeedsYou, "20 messages not sent", vec![refusal("team", 20)]), None);
    let show = || Click::Show(Route::Problem("refused-team".into()));
    let entries = vec![
        item("20 messages not sent", Click::Show(Route::Status)),
        Entry::Separator,
        item("team: Discord refused access", show()),
        item("    “403: Missing Access”", show()),
        item("    Give the bot the View Channel and Send Messages permissions", show()),
        item("    in that channel, then retry.", show()),
        item("Retry 20 messages to team", Click::Retry { destination: "team".into() }),
        Entry::Separator,
        item("Open Waybill", Click::Open),
        item("Pause automations", Click::Pause),
        item("Quit (stops all automations)", Click::Quit),
    ];
    assert_eq!(menu, Menu { level: Level::NeedsYou, tooltip: "20 messages not sent".into(), entries });
}

#[test]
fn held_messages_name_no_command_and_only_lead_to_the_window() {
    let problem = Problem {
        id: "approval:Reply".into(),
        cause: "The rule Reply asks before it sends".into(),
        consequence: "2 messages of Reply wait for your approval".into(),
        remedy: "Run `waybill approve` to read what waits. Send a message with `waybill approve JOB`.".into(),
        detail: None,
        action: None,
        ..refusal("team", 1)
    };
    let show = || Click::Show(Route::Problem("approval:Reply".into()));
    let entries = vec![
        item("team: The rule Reply asks before it sends", show()),
        item("    Read what waits, then approve or dismiss it.", show()),
        item("Review 2 messages of Reply…", show()),
    ];
    assert_eq!(in_full(&problem), entries);
}

#[test]
fn a_paused_menu_offers_resume_and_shows_a_failed_click() {
    let menu =
        Menu::new(&status(Level::Paused, "Paused", vec![]), Some("Could not resume: the disk is full"));
    let entries = vec![
        item("Paused", Click::Show(Route::Status)),
        Entry::Separator,
        item("Could not resume: the disk is full", Click::Show(Route::Status)),
        Entry::Separator,
        item("Open Waybill", Click::Open),
        item("Resume automations", Click::Resume),
        item("Quit (stops all automations)", Click::Quit),
    ];
    assert_eq!(menu.entries, entries);
}

#[test]
fn every_destination_keeps_its_retry_among_many_problems() {
    let names: Vec<_> = (0..14).map(|n| format!("room{n}")).collect();
    let menu =
        Menu::new(&status(Level::NeedsYou, "", names.iter().map(|name| refusal(name, 1)).collect()), None);
    let items = items(&menu.entries);
    for name in names {
        let label = format!("Retry 1 message to {name}");
        assert!(items.contains(&(label.as_str(), &Click::Retry { destination: name })));
    }
    assert!(items.contains(&("4 more…", &Click::Show(Route::Status))));
}

#[test]
fn a_shared_cause_names_a_few_components() {
    let mut problem = refusal("a", 1);
    problem.affects = ["a", "b", "c", "d"].map(|name| refusal(name, 1).affects.remove(0)).to_vec();
    assert_eq!(heading(&problem), "a, b, 2 more: Discord refused access");
}

#[test]
fn a_services_words_cannot_stretch_or_break_the_menu() {
    let words = format!("one\r\n\ttwo\0 {}", "ж".repeat(10_000));
    let problem = Problem {
        cause: words.clone(),
        detail: Some(words.clone()),
        remedy: words.clone(),
        ..refusal("team", 1)
    };
    let menu = Menu::new(&status(Level::NeedsYou, &words, vec![problem]), Some(&words));
    assert!(menu.entries.len() < 20);
    for (label, _) in items(&menu.entries) {
        assert!(label.chars().count() <= LONGEST_SUMMARY && !label.contains(char::is_control), "{label}");
    }
}
