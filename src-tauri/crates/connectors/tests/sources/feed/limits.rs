use super::{Site, listing, rss};
use crate::rig::{assert_says, fired};
use crate::support::Answer;

/// A gzip stream of 1 + 258 × `runs` zero bytes, without its end.
fn zeros(runs: usize) -> Vec<u8> {
    // One block with the fixed codes: a literal 0, then "258 bytes from 1 back" over and over.
    let bits = format!("11000110000{}", "1100010100000".repeat(runs));
    let bytes =
        bits.as_bytes().chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1));
    b"\x1f\x8b\x08\0\0\0\0\0\0\xff".iter().copied().chain(bytes).collect()
}

#[tokio::test]
async fn twenty_megabytes_is_the_limit_after_decompression() {
    let site = Site::showing("").await;
    for answer in [
        Answer::new(200, vec![b' '; (20 << 20) + 1]),
        Answer::new(200, zeros(100_000)).header("Content-Encoding", "gzip"),
    ] {
        site.server.answer(answer);
        assert_says(site.rig.fault().await, "larger than the limit of 20 MB");
    }
}

#[tokio::test]
async fn nesting_and_counts_are_bounded() {
    let site = Site::showing("").await;
    for (body, cause) in [
        (rss(&"<a>".repeat(100_000)), "nested deeper"),
        (rss(&"<item/>".repeat(100_001)), "100,000 entries"),
        (format!("{{\"items\":{}", "[".repeat(100_000)), "recursion limit"),
        (format!("{{\"items\":[{}0]}}", "0,".repeat(400_000)), "400,000 JSON values"),
    ] {
        assert_says(site.read(body).await.unwrap_err(), cause);
    }
}

#[tokio::test]
async fn entities_that_a_feed_defines_are_not_expanded() {
    let entities = r#"<!DOCTYPE rss [<!ENTITY a "ha"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "other.txt">]>"#;
    let body = format!("{entities}{}", rss("<item><title>&b; &c;</title></item>"));
    assert_eq!(fired(&Site::showing("").await.read(body).await.unwrap()), ["&b; &c;"]);
}

#[tokio::test]
async fn a_trickling_server_hits_the_deadline() {
    let site = Site::showing("").await;
    site.server.answer(listing(1..=100).trickle());
    let skip_ahead = async {
        while site.server.seen().len() < 2 {
            tokio::task::yield_now().await;
        }
        tokio::time::pause();
    };
    assert_says(tokio::join!(site.rig.fault(), skip_ahead).0, "in time");
}
