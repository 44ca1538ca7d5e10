use serde_json::json;
use waybill_engine::Standing;

use crate::rig::Rig;
use crate::support::Home;

async fn schedule(cron: &str, start: &str) -> Rig {
    let mut rig = Rig::new("schedule", json!({ "cron": cron, "timezone": "Europe/Berlin" }));
    assert!(ticks_at(&mut rig, start).await.is_empty());
    rig
}

async fn ticks(rig: &mut Rig) -> Vec<String> {
    rig.sync().await.offers.iter().map(|offer| offer.content.time.unwrap().to_string()).collect()
}

async fn ticks_at(rig: &mut Rig, time: &str) -> Vec<String> {
    rig.set_clock(time);
    ticks(rig).await
}

async fn ticks_in_two_days(cron: &str, start: &str) -> Vec<String> {
    let (mut rig, mut all) = (schedule(cron, start).await, Vec::new());
    for _ in 0..48 * 6 {
        rig.pass(600);
        all.extend(ticks(&mut rig).await);
    }
    all
}

#[tokio::test]
async fn a_tick_fires_once_at_its_local_time() {
    let mut rig = schedule("0 7 * * *", "2026-01-10T05:59:59Z").await;
    assert_eq!(rig.sync().await.next_check.unwrap().to_string(), "2026-01-10T06:00:00Z");
    assert_eq!(ticks_at(&mut rig, "2026-01-10T06:00:00Z").await, ["2026-01-10T06:00:00Z"]);
    rig.restart();
    assert!(ticks_at(&mut rig, "2026-01-10T06:00:01Z").await.is_empty());
}

#[tokio::test]
async fn a_skipped_time_fires_once_after_the_change() {
    let ticks = ticks_in_two_days("30 2 * * *", "2026-03-28T12:00:00Z").await;
    assert_eq!(ticks, ["2026-03-29T01:00:00Z", "2026-03-30T00:30:00Z"]);
}

#[tokio::test]
async fn a_repeated_time_fires_once() {
    let ticks = ticks_in_two_days("30 2 * * *", "2026-10-24T12:00:00Z").await;
    assert_eq!(ticks, ["2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z"]);
    assert_eq!(ticks_in_two_days("30 2,14 * * *", "2026-10-24T12:00:00Z").await.len(), 4);
}

#[tokio::test]
async fn a_week_of_downtime_fires_once() {
    let mut rig = schedule("0 * * * *", "2026-01-10T05:30:00Z").await;
    rig.restart();
    assert_eq!(ticks_at(&mut rig, "2026-01-17T09:10:00Z").await, ["2026-01-17T09:00:00Z"]);
}

#[tokio::test]
async fn a_clock_set_back_neither_repeats_nor_silences() {
    let mut rig = schedule("0 * * * *", "2026-01-10T05:30:00Z").await;
    assert_eq!(ticks_at(&mut rig, "2026-01-10T06:00:00Z").await.len(), 1);
    for (time, count) in [
        ("2026-01-10T05:50:00Z", 0),
        ("2026-01-10T06:00:00Z", 0),
        ("2027-01-10T06:00:00Z", 1),
        ("2026-01-10T06:30:00Z", 0),
        ("2026-01-10T07:00:00Z", 1),
    ] {
        assert_eq!(ticks_at(&mut rig, time).await.len(), count, "at {time}");
    }
}

#[tokio::test]
async fn an_edited_schedule_owes_nothing_for_the_past() {
    let mut rig = schedule("0 20 * * *", "2026-01-10T05:00:00Z").await;
    rig.reconfigure(json!({ "cron": "0 7 * * *", "timezone": "Europe/Berlin" }));
    assert!(ticks_at(&mut rig, "2026-01-10T12:00:00Z").await.is_empty());
}

#[tokio::test]
async fn a_missed_time_outlasts_an_edit_and_fires_once() {
    for (cron, tick) in [("0 7 * * MON-SAT", "2026-01-10T06:00:00Z"), ("30 7 * * *", "2026-01-10T06:30:00Z")]
    {
        let mut rig = schedule("0 7 * * *", "2026-01-10T05:00:00Z").await;
        rig.reconfigure(json!({ "cron": cron, "timezone": "Europe/Berlin" }));
        assert_eq!(ticks_at(&mut rig, "2026-01-10T12:00:00Z").await, [tick]);
        assert!(ticks_at(&mut rig, "2026-01-10T12:01:00Z").await.is_empty());
    }
}

#[tokio::test]
async fn a_missed_time_that_an_edit_removed_is_kept_with_a_reason() {
    let mut rig = schedule("0 7 * * *", "2026-01-10T05:00:00Z").await;
    rig.reconfigure(json!({ "cron": "0 20 * * *", "timezone": "Europe/Berlin" }));
    rig.set_clock("2026-01-10T12:00:00Z");
    let offers = rig.sync().await.offers;
    assert!(matches!(&offers[..], [only] if matches!(only.standing, Standing::Quiet(_))), "{offers:?}");
    assert_eq!(ticks_at(&mut rig, "2026-01-10T19:00:00Z").await, ["2026-01-10T19:00:00Z"]);
}

#[test]
fn a_wrong_setting_names_its_key() {
    for (keys, key) in [
        (json!({ "cron": "daily" }), "cron"),
        (json!({ "cron": "0 0 31 2 *" }), "cron"),
        (json!({ "cron": "0 7 * * *", "timezone": "Berlin" }), "timezone"),
    ] {
        assert_eq!(Home::new().try_source("schedule", keys).err().unwrap().key, key);
    }
}
