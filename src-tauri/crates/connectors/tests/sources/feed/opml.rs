use waybill_connectors::feed::opml::read;

use crate::rig::assert_says;

pub const SAMPLE: &str = r#"<?xml version="1.0"?>
<opml version="2.0"><body><outline text="Folder">
  <outline text="Q&A "live" <b>now</b>" xmlUrl="https://example.org/a?x=1&amp;y=2&copy=3"/>
  <!-- <outline xmlUrl="https://example.org/removed"/> -->
  <OUTLINE TITLE='Café' XMLURL = ' feed://example.org/b '></OUTLINE>
  <outline text="Again" xmlUrl="http://example.org/b"/>
</outline></body></opml>
"#;

#[test]
fn feeds_are_found_however_the_file_was_saved() {
    let wide = format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}\r\n{}", SAMPLE.replace('\n', "\r\n"));
    for bytes in [SAMPLE.into(), windows.into_bytes(), wide] {
        let feeds: Vec<_> =
            read(&bytes).unwrap().into_iter().map(|feed| [feed.title.unwrap(), feed.url]).collect();
        let first = ["Q&A \"live\" <b>now</b>", "https://example.org/a?x=1&y=2&copy=3"];
        assert_eq!(feeds, [first, ["Café", "http://example.org/b"]]);
    }
}

#[test]
fn a_file_without_feeds_names_its_cause() {
    assert_says(read(b"<html></html>").unwrap_err(), "it is not OPML");
    assert_says(read(b"<opml><outline text='a'/></opml>").unwrap_err(), "it lists no feeds");
    assert_says(read(&vec![b' '; (20 << 20) + 1]).unwrap_err(), "limit of 20 MB");
}
