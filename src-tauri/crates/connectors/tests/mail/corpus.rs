use serde_json::{Map, Value, json};
use waybill_engine::{Payload, Standing};

use crate::servers::{Servers, item};
use crate::support::corpus;

fn collapsed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn every_mail_of_the_corpus_gives_its_expected_values() {
    let folder = corpus().join("mail");
    let mut expected: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    // The corpus leaves out the files inside attached mail.
    for (mail, file) in [
        ("mailparser_rfc_002.eml", "map_of_Argentina.gif"),
        ("mikel_attachment_message_rfc822.eml", "broken.pdf"),
    ] {
        expected[mail]["attachment_names"].as_array_mut().unwrap().push(file.into());
    }
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    for name in expected.keys() {
        servers.call("imap.deliver", json!({ "path": folder.join(name) }));
    }
    let offers = reader.sync().await.offers;
    assert_eq!(offers.len(), expected.len());

    let mut wrong = Vec::new();
    for ((name, expected), offer) in expected.iter().zip(&offers) {
        assert_eq!(offer.standing, Standing::New, "{name}");
        let content = &offer.content;
        let text = collapsed(content.text.as_deref().unwrap_or_default());
        let piece = expected["text_contains"].as_str().filter(|piece| text.contains(&collapsed(piece)));
        let got = json!({
            "subject": content.title.as_deref().map(collapsed),
            "from": content.sender,
            "attachment_names": content.attachments.iter().map(|file| &file.name).collect::<Vec<_>>(),
            "message_id": content.fields["message_id"],
            "text_contains": piece.unwrap_or(&text),
        });
        for (key, value) in expected.as_object().unwrap().iter().filter(|(key, value)| got[key] != **value) {
            wrong.push(format!("{name}: {key} is {}, not {value}", got[key]));
        }
        let Ok(Payload::Attachments(files)) = reader.source.payload(&item(offer)).await else {
            panic!("{name}")
        };
        let sizes: Vec<_> = files.iter().map(|file| Some(file.bytes.len() as u64)).collect();
        assert_eq!(sizes, content.attachments.iter().map(|file| file.size).collect::<Vec<_>>(), "{name}");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
