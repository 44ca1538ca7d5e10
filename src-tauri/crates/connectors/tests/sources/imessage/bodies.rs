use std::fs;

use serde_json::Value;
use waybill_engine::Standing;

use super::{date, messages, messages_in};
use crate::fuzz::{mutate, seeds};
use crate::rig::{assert_says, fired, unreadable};
use crate::support::corpus;

fn archive(text: &str) -> Vec<u8> {
    let length = match text.len() {
        length @ ..128 => vec![length as u8],
        length @ ..32_768 => [&[0x81][..], &(length as u16).to_le_bytes()].concat(),
        length => [&[0x82][..], &(length as u32).to_le_bytes()].concat(),
    };
    let classes = b"\x04\x0bstreamtyped\x81\xe8\x03\x84\x01@\x84\x84\x84\x12NSAttributedString\0\
                    \x84\x84\x08NSObject\0\x85\x92\x84\x84\x84\x08NSString\x01\x94\x84\x01+";
    [&classes[..], &length, text.as_bytes(), b"\x86\x84\x02iI\x01\x05\x86"].concat()
}

#[tokio::test]
async fn bodies_of_every_length_are_whole_and_a_damaged_one_is_unreadable() {
    let (mut rig, chat) = messages().await;
    let texts = [1, 296, 69_996].map(|length| format!("{}🎉", "x".repeat(length)));
    chat.link(chat.insert(None, Some(&archive(&texts[1])[..200]), date(&rig, 0)));
    for text in &texts {
        chat.link(chat.insert(None, Some(&archive(text)), date(&rig, 0)));
    }
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), texts);
    assert_says(unreadable(&batch)[0], "attributedBody is damaged: it is cut short");
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_bodies_give_their_text_in_the_real_schema() {
    let folder = corpus().join("messages");
    let (mut rig, chat) = messages_in(&fs::read_to_string(folder.join("schema.sql")).unwrap()).await;
    let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (name, expected) in expected.as_object().unwrap() {
        chat.link(chat.insert(None, Some(&fs::read(folder.join(name)).unwrap()), date(&rig, 0)));
        let batch = rig.sync().await;
        assert_eq!(batch.offers[0].content.text.as_deref(), expected["text"].as_str(), "{name}");
        assert_eq!(unreadable(&batch).len(), usize::from(expected["error"] == true), "{name}");
        rig.pass(1);
    }
}

#[tokio::test]
async fn fuzz_a_body_gives_its_own_text_or_a_cause() {
    const WORDS: &[&[u8]] = &[b"\x81", b"\x82\xff\xff\xff\xff", b"\x84\x01+", b"NSString", b"\x86", b"\0"];
    let (mut rig, chat) = messages().await;
    for (seed, mut rng) in seeds(300) {
        let pieces = ["+", "NSString", "\u{84}\u{1}+", "\u{86}", "🎉", "\0", "\n", "word "];
        let text: String = (0..rng.usize(..90)).map(|_| rng.choice(pieces).unwrap()).collect();
        let damaged = mutate(&mut rng, &archive(&text), WORDS);
        chat.run("DELETE FROM chat_message_join");
        chat.link(chat.insert(None, Some(&damaged), date(&rig, 0)));
        chat.link(chat.insert(None, Some(&archive(&text)), date(&rig, 1)));
        rig.pass(2);

        let [broken, whole] = rig.sync().await.offers.try_into().unwrap();
        assert_eq!(whole.content.text, Some(text), "seed {seed}");
        let is_its_own = match broken.content.text.as_deref().map(str::as_bytes) {
            Some(text) => text.is_empty() || damaged.windows(text.len()).any(|window| window == text),
            None => damaged.is_empty() || matches!(broken.standing, Standing::Unreadable(_)),
        };
        assert!(is_its_own, "seed {seed}");
    }
}
