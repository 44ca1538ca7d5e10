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
