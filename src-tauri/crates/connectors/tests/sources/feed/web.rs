use futures_util::future::join_all;
use waybill_engine::FaultKind;

use super::{Site, feed_at, items, listing};
use crate::rig::{NOTHING, assert_says, fired, past};
use crate::support::{Answer, Mock, closed_url};

fn redirect(to: &str) -> Answer {
    Answer::new(301, "").header("Location", to)
}

fn page(feed: &str) -> Answer {
    let links = format!(
        "<link rel=alternate type=application/json href=/wp-json/>
         <LINK rel=\"alternate\" type=\"application/rss+xml\" href=\"{feed}\">"
    );
    Answer::new(200, format!("<!doctype html><html><head>{links}</head></html>"))
}

#[tokio::test]
async fn requests_are_conditional_only_on_what_was_committed() {
    const DATE: &str = "Fri, 02 Jan 2026 03:00:00 GMT";
    let mut site = Site::showing("").await;
    site.server.script(|seen| match seen.headers.get("if-none-match") {
        Some(tag) if tag == "\"1\"" => Answer::new(304, ""),
        _ => listing(1..=1).header("ETag", "\"1\"").header("Last-Modified", DATE),
    });
    site.rig.peek().await.unwrap();
    assert_eq!(site.rig.fired().await, ["1"]);
    let cursor = site.rig.memory.cursor();
    site.rig.restart();
    assert_eq!(site.rig.fired().await, NOTHING);
    assert_eq!(site.server.last().headers["if-modified-since"], DATE);
    assert_eq!(site.rig.memory.cursor(), cursor);
}

#[tokio::test]
async fn a_sites_feed_is_found_and_found_again_when_it_moves() {
    let site = |feed: &'static str, newest| {
        move |seen: &crate::support::Seen| match seen.path.as_str() {
            "/" => page(feed),
            path if path == feed => listing(1..=newest),
            _ => Answer::new(404, ""),
        }
    };
    let server = Mock::start(site("/rss", 2)).await;
    let mut rig = feed_at(&server.url);
    assert_eq!(past(&rig.sync().await), 2);
    rig.sync().await;
    server.script(site("/new", 3));
    assert_eq!(rig.fired().await, ["3"]);
    let paths: Vec<_> = server.seen().into_iter().map(|seen| seen.path).collect();
    assert_eq!(paths, ["/", "/rss", "/rss", "/rss", "/", "/new"]);
}

#[tokio::test]
async fn a_sign_in_page_is_one_passing_fault_and_changes_no_address() {
    let portal = Mock::always(page("/portal-news")).await;
    let mut causes = Vec::new();
    for _ in 0..3 {
        let mut site = Site::showing(&items(1..=1, "id")).await;
        site.server.answer(redirect(&format!("{}/login", portal.url)));
        let fault = site.rig.fault().await;
        assert_eq!(fault.kind, FaultKind::Passing);
        causes.push(fault.cause);
        assert_eq!(fired(&site.show(&items(1..=2, "id")).await), ["2"]);
    }
    causes.dedup();
    assert_eq!(causes.len(), 1);
    assert!(portal.seen().iter().all(|seen| seen.path == "/login"));
}

#[tokio::test]
async fn failures_are_sorted_and_none_stops_the_feed() {
    assert_eq!(feed_at(closed_url()).fault().await.kind, FaultKind::Passing);
    let mut site = Site::showing("").await;
    for (answer, kind) in [
        (Answer::new(404, ""), FaultKind::Setup),
        (Answer::new(401, ""), FaultKind::Credentials),
        (Answer::new(500, ""), FaultKind::Passing),
        (Answer::new(511, ""), FaultKind::Passing),
        (listing(1..=9).cut(), FaultKind::Passing),
        (redirect("/feed"), FaultKind::Setup),
        (redirect("data:,hello"), FaultKind::Setup),
    ] {
        site.server.answer(answer);
        assert_eq!(site.rig.fault().await.kind, kind);
    }
    assert_eq!(fired(&site.show(&items(1..=1, "id")).await), ["1"]);
}

#[tokio::test]
async fn a_host_that_asks_for_a_wait_rests_while_others_go_on() {
    let mut requests = 0;
    let busy = Mock::start(move |_| {
        requests += 1;
        if requests == 3 { Answer::new(429, "").header("Retry-After", "120") } else { listing(1..=1) }
    })
    .await;
    let mut rigs: Vec<_> = (0..20).map(|number| feed_at(format!("{}/{number}", busy.url))).collect();
    // In the past, so that the rest is over for a later test that gets the same port.
    rigs.iter_mut().for_each(|rig| rig.set_clock("2001-01-01T00:00:00Z"));
    let mut faults = Vec::new();
    for rig in &rigs {
        faults.extend(rig.peek().await.err());
    }
    assert_eq!((busy.seen().len(), faults.len()), (3, 18));
    assert!(faults.iter().all(|fault| fault.kind == FaultKind::Busy && fault.wait.unwrap().as_secs() > 60));

    let other = Mock::always(listing(1..=1)).await;
    let mut elsewhere = feed_at(&other.url);
    elsewhere.set_clock("2001-01-01T00:00:01Z");
    assert_eq!(past(&elsewhere.sync().await), 1);

    rigs.iter_mut().for_each(|rig| rig.pass(100));
    assert_says(rigs[0].fault().await, "asks Waybill to wait");
    rigs.iter_mut().for_each(|rig| rig.pass(50));
    assert!(join_all(rigs.iter().map(|rig| rig.peek())).await.iter().all(Result::is_ok));
    assert_eq!(busy.seen().len(), 23);
}

#[tokio::test]
async fn a_hanging_feed_holds_up_no_other_of_its_host() {
    let server =
        Mock::start(|seen| if seen.path == "/slow" { Answer::silence() } else { listing(1..=1) }).await;
    let (slow, quick) = (feed_at(format!("{}/slow", server.url)), feed_at(&server.url));
    tokio::select! {
        biased;
        _ = slow.peek() => panic!("the slow feed ended first"),
        batch = quick.peek() => assert_eq!(past(&batch.unwrap()), 1),
    }
}

#[tokio::test]
async fn credentials_stay_with_their_host_and_out_of_what_is_stored() {
    let other = Mock::always(listing(1..=1)).await;
    let server = Mock::always(redirect(&other.url)).await;
    let mut rig = feed_at(format!("{}/feed?token=planted", server.url.replace("//", "//me:planted@")));
    let batch = rig.sync().await;
    assert_eq!(server.last().headers["authorization"], "Basic bWU6cGxhbnRlZA==");
    assert!(!format!("{:?}", other.last().headers).contains("bWU6"));
    server.answer(Answer::new(401, ""));
    let shown = format!("{batch:?} {:?} {:?}", rig.source.profile(), rig.fault().await);
    assert!(!shown.contains("planted"), "{shown}");

    server.answer(Answer::new(200, super::rss("<item><title>a</title><link>#top</link></item>")));
    assert!(!format!("{:?}", rig.sync().await).contains("planted"));
}

#[tokio::test]
async fn a_cookie_lasts_through_the_redirects_of_one_fetch_and_stays_with_its_host() {
    let other = Mock::always(listing(1..=1)).await;
    let elsewhere = other.url.replace("127.0.0.1", "localhost");
    let server = Mock::start(move |seen| match (seen.path.as_str(), seen.headers.get("cookie")) {
        ("/gate", _) => redirect("/feed").header("Set-Cookie", "seen=planted; Path=/"),
        (_, Some(_)) => redirect(&elsewhere),
        (_, None) => redirect("/gate"),
    })
    .await;
    let mut rig = feed_at(format!("{}/feed", server.url));
    assert_eq!(past(&rig.sync().await), 1);
    rig.sync().await;
    let cookies: Vec<_> = server.seen().iter().map(|seen| seen.headers.get("cookie").cloned()).collect();
    assert_eq!(cookies[..3], [None, None, Some("seen=planted".to_owned())]);
    assert_eq!(cookies[3..], cookies[..3]);
    assert!(other.seen().iter().all(|seen| !seen.headers.contains_key("cookie")));
    assert!(!rig.memory.cursor().unwrap().contains("planted"));

    server.script(|seen| match seen.headers.get("cookie") {
        Some(cookie) => Answer::new(403, format!("Bad cookie {cookie}")),
        None => redirect("/feed").header("Set-Cookie", "seen=planted"),
    });
    assert_eq!(rig.fault().await.detail.unwrap(), "HTTP 403 Forbidden");
}

#[tokio::test]
async fn no_connection_stays_open_after_a_fetch() {
    let mut site = Site::showing("").await;
    site.rig.sync().await;
    assert_eq!(Vec::from_iter(site.server.seen().iter().map(|seen| seen.connection)), [0, 1]);
}
