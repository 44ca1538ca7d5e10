use std::fs;

use super::{FILE, append, lines, outbox, overwrite, rename};
use crate::fuzz::{mutate, seeds};
use crate::rig::{fired, unreadable};

const SAMPLE: &str =
    "{\"text\":\"a\"}\n{\"text\":\"é\\n\",\"to\":\"b\",\"n\":[1,{}]}\r\n\n{\"text\":\"a\"}\n";
const WORDS: &[&[u8]] =
    &[b"\n", b"\r\n", b"\"", b"\\", b"{", b"}", b"\0", b"\xef\xbb\xbf", b"\\ud800", b"1e999"];

#[tokio::test(start_paused = true)]
async fn fuzz_every_line_is_one_item_however_the_bytes_arrive() {
    for (seed, mut rng) in seeds(300) {
        let bytes = [mutate(&mut rng, SAMPLE.as_bytes(), WORDS), b"\n{\"text\":\"end\"}\n".to_vec()].concat();
        let mut whole = outbox();
        append(&whole, FILE, &bytes);
        let expected = whole.sync().await;

        let (mut rig, mut offers) = (outbox(), Vec::new());
        for piece in bytes.chunks(rng.usize(1..40)) {
            append(&rig, FILE, piece);
            offers.extend(rig.sync().await.offers);
        }
        let said = |offer: &waybill_engine::Offer| (offer.content.clone(), offer.standing.clone());
        assert!(offers.iter().map(said).eq(expected.offers.iter().map(said)), "seed {seed}");

        let written = |line: &&[u8]| line.iter().any(u8::is_ascii_graphic);
        let least = bytes.split(|byte| *byte == b'\n').filter(written).count();
        let most = bytes.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count();
        assert!(
            (least..=most).contains(&(fired(&expected).len() + unreadable(&expected).len())),
            "seed {seed}"
        );
        assert_eq!(fired(&expected).last().unwrap(), "end", "seed {seed}");
    }
}

/// The model is the list of lines that were written. One upheaval at most falls between two reads.
#[tokio::test(start_paused = true)]
async fn fuzz_each_line_fires_once_through_rotations_edits_and_crashes() {
    for (seed, mut rng) in seeds(100) {
        let (mut rig, mut held, mut steps) = (outbox(), vec!["first".to_owned()], Vec::new());
        append(&rig, FILE, lines(&held));
        rig.sync().await;
        for step in 0..15 {
            let mut written = Vec::new();
            let mut write = |held: &mut Vec<String>, text: String| {
                append(&rig, FILE, lines(&[&text]));
                held.push(text.clone());
                written.push(text);
            };
            let upheaval = rng.u8(..7);
            steps.push(upheaval);
            if upheaval < 4 && rng.bool() {
                write(&mut held, "ping".to_owned());
            }
            match upheaval {
                0 => {
                    rename(&rig, FILE, &format!("{FILE}.{step}"));
                    held.clear();
                    write(&mut held, "ping".to_owned());
                }
                1 => {
                    fs::copy(rig.home.path(FILE), rig.home.path(&format!("{FILE}.{step}"))).unwrap();
                    overwrite(&rig, "");
                    held.clear();
                }
                4 => {
                    held.remove(rng.usize(..held.len()));
                    rng.shuffle(&mut held);
                    overwrite(&rig, lines(&held));
                }
                5 => {
                    rng.shuffle(&mut held);
                    append(&rig, "saved", lines(&held));
                    rename(&rig, "saved", FILE);
                }
                _ => {}
            }
            write(&mut held, format!("line {step}"));
            if rng.bool() {
                rig.peek().await.unwrap();
                rig.restart();
            }
            assert_eq!(rig.fired().await, written, "seed {seed}, steps {steps:?}");
        }
    }
}
