//! `format=flowed` (RFC 3676): a line that ends in a space goes on in the next.

const SIGNATURE: &str = "-- ";

/// With `deletes_space`, the sender added that space only to mark the break.
pub fn unwrapped(text: &str, deletes_space: bool) -> String {
    let mut unwrapped = String::with_capacity(text.len());
    // The depth of quoting of the line before, if that line goes on.
    let mut open_depth = None;
    for (index, line) in text.lines().enumerate() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        let words = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        if open_depth != Some(depth) || words == SIGNATURE || words.is_empty() {
            unwrapped.extend((index > 0).then_some('\n'));
            unwrapped.push_str(&line[..depth]);
            unwrapped.extend((depth > 0 && !words.is_empty()).then_some(' '));
        }
        let goes_on = words.ends_with(' ') && words != SIGNATURE;
        unwrapped.push_str(&words[..words.len() - usize::from(goes_on && deletes_space)]);
        open_depth = goes_on.then_some(depth);
    }
    unwrapped
}
