//! Flowed text, and links in HTML.

use super::*;

#[test]
fn flowed_lines_are_joined() {
    for (parameters, written, expected) in [
        ("format=flowed", "out for \r\ndelivery\r\nnext", "out for delivery\nnext"),
        ("Format=Flowed; DelSp=Yes", "out for  \ndeli \nvery", "out for delivery"),
        ("format=flowed", "> a \n> b\n>> c \n> d \ne", "> a b\n>> c \n> d \ne"),
        ("format=flowed", " From a \n > b\n  c", "From a > b\n c"),
        ("format=flowed; delsp=yes", "a \n-- \nName", "a\n-- \nName"),
        ("format=flowed", "a \n\nb", "a \n\nb"),
        ("format=flowed\nContent-Transfer-Encoding: quoted-printable", "a=20\nb=\nc", "a bc"),
        ("format=fixed", "a \nb", "a \nb"),
    ] {
        let raw = format!("Content-Type: text/plain; {parameters}\n\n{written}");
        assert_eq!(mail(&raw).content.text.unwrap(), expected);
    }
}

#[test]
fn links_follow_their_block_and_cut_no_phrase() {
    for (page, expected) in [
        (
            "<p>It is <a href='http://a.test/?x=1&amp;y=2&copy=3'>out <b>for</b></a>\nde&shy;livery</p>Bye",
            "It is out for delivery\nhttp://a.test/?x=1&y=2&copy=3\nBye",
        ),
        (
            "<a href=http://a.test/>http://a.test/</a> <a href=mailto:b@a.test>b@a.test</a>",
            "http://a.test/ b@a.test",
        ),
        (
            "<a href='http://a.test/1'><img alt=Pay></a><img alt=pixel><a href='http://a.test/1'>now</a>",
            "Pay now\nhttp://a.test/1",
        ),
        (
            "<a href='http://a.test/1'><div>One</div></a><a href='http://a.test/2'><img src=x>",
            "One\nhttp://a.test/1\nhttp://a.test/2",
        ),
        ("<base href='http://a.test/b/'><a href=' c\nd e'>x</a>", "x\nhttp://a.test/b/cd%20e"),
        ("<a href='#top'>a</a> <a href='JavaScript:x()'>b</a> <a name=c>c</a>", "a b c"),
        (
            "<!--[if mso]>old<![endif]--><script>a<b</p></script><i title='>'>1 < 2</i><pre>a\nb</pre>",
            "1 < 2\na\nb",
        ),
    ] {
        assert_eq!(html(page), expected);
    }
}

#[test]
fn words_that_were_not_escaped_stay() {
    for (page, expected) in [
        ("<p>Ask <ann@a.test> or <https://a.test/b></p>", "Ask <ann@a.test> or <https://a.test/b>"),
        (
            "<p>http://a.test/?a=1&reg=2&section=3&amp;b=4 &copy 1</p>",
            "http://a.test/?a=1&reg=2&section=3&b=4 © 1",
        ),
        ("<p>if a<b and c<d then</p>next", "if a<b and c<d then\nnext"),
        ("a <![CDATA[b]]> <![if x[1]]>c", "a b c"),
        ("<style>/*<![CDATA[*/ p {} /*]]>*/</style><a title='a<b' href=#>x</a>", "x"),
        ("<head><title><style>p {}</style></head><body>Hello", "Hello"),
    ] {
        assert_eq!(html(page), expected);
    }
}

#[test]
fn a_mail_of_one_unusual_part_keeps_its_words() {
    for kind in ["text", "text/markdown", "multipart/mixed; boundary=absent"] {
        let content = mail(&format!("Content-Type: {kind}\r\n\r\nDisk\r\nfull\r\n")).content;
        assert_eq!((content.text.as_deref(), content.attachments.len()), (Some("Disk\nfull"), 0), "{kind}");
    }
}
