use url::Url;

use crate::feed::document::{self, Document};
use crate::feed::entry::Entry;

fn first_entry(feed: &str) -> Entry {
    match document::read(feed.as_bytes(), "", &Url::parse("http://127.0.0.1/").unwrap()) {
        Ok(Document::Feed(mut feed)) => feed.entries.remove(0),
        _ => panic!("no feed: {feed}"),
    }
}

fn entry(element: &str, written: &str) -> Entry {
    let name = element.split(' ').next().unwrap();
    first_entry(&format!("<rss><channel><item><{element}>{written}</{name}></item></channel></rss>"))
}

/// Each row has what is written, what people see, and what format 1 made its keys of.
#[test]
fn a_title_is_text_but_for_paired_inline_tags_and_its_key_stays() {
    for (written, shown, format_1) in [
        ("All about &lt;head&gt;", "All about <head>", "All about <head>"),
        ("<![CDATA[Now <em>faster</em>]]>", "Now faster", "Now <em>faster</em>"),
        (
            "&lt;i&gt;E. coli&lt;/i&gt; in CO&lt;sub&gt;2&lt;/sub&gt;",
            "E. coli in CO2",
            "<i>E. coli</i> in CO<sub>2</sub>",
        ),
        ("<![CDATA[<b>Vec<T></b> &amp; co]]>", "Vec<T> & co", "<b>Vec<T></b> & co"),
        ("<![CDATA[<p>One<br>two</p>]]>", "One two", "<p>One<br>two</p>"),
        ("<![CDATA[Use <br> or <b></b>]]>", "Use <br> or <b></b>", "Use <br> or <b></b>"),
        (
            "<![CDATA[Why <script>x</script> runs]]>",
            "Why <script>x</script> runs",
            "Why <script>x</script> runs",
        ),
        ("<![CDATA[On &lt;b&gt;x&lt;/b&gt;]]>", "On <b>x</b>", "On <b>x</b>"),
        ("a <b>bo&#173;ld</b> <![CDATA[<move>]]>", "a bold <move>", "a bo\u{ad}ld <move>"),
    ] {
        let entry = entry("title", written);
        assert_eq!((entry.title.as_deref(), entry.format_1_title()), (Some(shown), Some(format_1)));
    }
    assert_eq!(entry("title type='text'", "&lt;i&gt;x&lt;/i&gt;").title.unwrap(), "<i>x</i>");
}

#[test]
fn a_description_without_html_is_text_and_its_key_stays() {
    for (element, written, shown, format_1) in [
        ("description", "I like Vec&lt;T&gt; a lot", "I like Vec<T> a lot", "I like Vec a lot"),
        ("description", "One\n\ntwo &amp;amp; three", "One\n\ntwo & three", "One two & three"),
        ("description", "\n    laid out\n    in XML\n  ", "laid out in XML", "laid out in XML"),
        ("description", "The &lt;p&gt; tag, &lt;title&gt; too", "The <p> tag, <title> too", "The\ntag,"),
        ("description", "a&lt;br&gt;b", "a\nb", "a\nb"),
        ("description", "&lt;img src=x&gt;a", "a", "a"),
        ("description", "<![CDATA[<table>a</table>b <a href='http://x.test'>c</a>]]>", "a\nb c", "ab c"),
        ("description", "&lt;![CDATA[&lt;p&gt;a&lt;/p&gt;b]]&gt;", "a\nb", "<p>a</p>b"),
        ("content type='html'", "&lt;![CDATA[some words]]&gt;", "some words", "some words"),
        ("summary", "a&lt;br/&gt;b", "a\nb", "a<br/>b"),
        ("summary", "&lt;id&gt;1&lt;/id&gt;", "<id>1</id>", "1"),
        ("content type='xhtml'", "<x:p>a<script/></x:p><![CDATA[1 <b> 2]]>", "a\n1 <b> 2", "a\n1 <b> 2"),
    ] {
        let entry = entry(element, written);
        assert_eq!((entry.text.as_deref(), entry.format_1_text()), (Some(shown), Some(format_1)));
    }
    let entry = first_entry(r#"{"items": [{"title": "a  b", "content_html": "<section>a</section>b"}]}"#);
    assert_eq!(entry.text.as_deref(), Some("a\nb"));
    assert_eq!((entry.format_1_title(), entry.format_1_text()), (Some("a b"), Some("ab")));
}
