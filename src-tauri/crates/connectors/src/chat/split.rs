use unicode_segmentation::UnicodeSegmentation;

/// Cuts a text into parts whose `size` is at most `limit`. A character must count at least 1.
///
/// Joined, the parts are the text again, but for parts of white space alone, which services refuse.
pub fn split(text: &str, limit: usize, size: impl Fn(&str) -> usize) -> Vec<String> {
    let mut parts = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (part, after) = rest.split_at(first_cut(rest, limit, &size));
        if !part.trim().is_empty() {
            parts.push(part.to_owned());
        }
        rest = after;
    }
    if parts.is_empty() {
        parts.push(String::new());
    }
    parts
}

pub fn characters(text: &str) -> usize {
    text.chars().count()
}

fn first_cut(text: &str, limit: usize, size: impl Fn(&str) -> usize) -> usize {
    let mut end = text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at);
    loop {
        if end < text.len() {
            end = natural_cut(text, end);
        }
        match size(&text[..end]) {
            size if size <= limit => return end,
            size => end = text.floor_char_boundary(end * limit / size),
        }
    }
}

/// The best place at or before `end`: after a line, after a word, or at least not inside an emoji.
fn natural_cut(text: &str, end: usize) -> usize {
    let after = |separator| text[..end].rfind(separator).map(|at| at + 1);
    let one_more = &text[..text.ceil_char_boundary(end + 1)];
    let grapheme = one_more.grapheme_indices(true).next_back().map(|(at, _)| at);
    [after('\n'), after(' '), grapheme].into_iter().flatten().find(|&at| at > end / 2).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefers_lines_then_words() {
        assert_eq!(split("one two\nthree four five", 12, characters), ["one two\n", "three four ", "five"]);
    }

    #[test]
    fn keeps_an_emoji_whole() {
        assert_eq!(split("abcdefgh👨‍👩‍👧", 10, characters), ["abcdefgh", "👨‍👩‍👧"]);
    }

    #[test]
    fn makes_no_blank_part_but_always_one_part() {
        assert_eq!(split(&format!("a{}b", " ".repeat(19)), 10, characters).len(), 2);
        assert_eq!(split("", 10, characters), [""]);
    }

    #[test]
    fn any_text_is_cut_to_size_and_loses_nothing() {
        let pieces = ["a", "word", " ", "\n", "é", "語", "👍🏽", "\u{301}", "\r\n"];
        let visible = |text: &str| text.split_whitespace().collect::<String>();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..200)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let limit = random.usize(16..80);
            let parts = split(&text, limit, str::len);
            assert!(parts.iter().all(|part| part.len() <= limit), "{text:?}");
            assert_eq!(visible(&parts.concat()), visible(&text));
        }
    }
}
