//! What a server leaves unsaid about a completion.

use serde_json::Value;

/// Reasoning models put their thoughts between these, and some servers pass them on as content.
const THOUGHT_TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

/// No model's context is smaller, in tokens.
const SMALLEST_CONTEXT: u64 = 512;
/// Ollama's contexts are powers of two from this one up.
const SMALLEST_DEFAULT_CONTEXT: u64 = 2048;

/// Some servers give a list of parts, in which thoughts have a type of their own.
pub fn text(content: &Value) -> String {
    match content.as_array() {
        Some(parts) => parts
            .iter()
            .filter(|part| part["type"] == "text")
            .filter_map(|part| part["text"].as_str())
            .collect(),
        None => content.as_str().unwrap_or_default().to_owned(),
    }
}

/// The answer that follows the thoughts. Empty if the model never finished thinking.
pub fn without_thoughts<'a>(content: &'a str, input: &str) -> &'a str {
    let mut answer = content.trim();
    for (open, close) in THOUGHT_TAGS {
        while answer.starts_with(open) {
            answer = answer.split_once(close).unwrap_or_default().1.trim();
        }
        // Some templates write the opening tag themselves. An answer may also quote the tag from its input.
        if let Some((thoughts, rest)) = answer.split_once(close)
            && !thoughts.contains(open)
            && !input.contains(close)
        {
            answer = rest.trim();
        }
    }
    answer
}

/// Whether a model that read `read` tokens cannot have read all of `input`. Ollama cuts what does not fit
/// the context, down to all or half of it, and reports no error.
pub fn was_cut(input: &str, read: u64) -> bool {
    let fills_context = read >= SMALLEST_DEFAULT_CONTEXT && read.is_power_of_two();
    (fills_context && input.len() as u64 / 4 > read)
        || (read > 0 && fewest_tokens(input) > read.max(SMALLEST_CONTEXT))
}

/// Errs low for any tokenizer: a word is at least one token, and a long one has one for every 12 bytes.
fn fewest_tokens(text: &str) -> u64 {
    let letter_bytes =
        |word: &str| word.chars().filter(|each| each.is_alphanumeric()).map(char::len_utf8).sum::<usize>();
    let by_words: usize = text.split_whitespace().map(|word| (letter_bytes(word) / 12).max(1)).sum();
    by_words.min(text.len() / 5) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thoughts_go_and_the_answer_stays() {
        for (content, answer) in [
            ("<think>\nHm.\n</think>\n\nYes.", "Yes."),
            (" <think></think><think>More.</think>Yes.", "Yes."),
            ("Hm.\n</think>\nYes.", "Yes."),
            ("[THINK]Hm.[/THINK]Yes.", "Yes."),
            ("<think>Hm, and", ""),
            ("Models write <think>this</think> first.", "Models write <think>this</think> first."),
        ] {
            assert_eq!(without_thoughts(content, "Is it?"), answer);
        }
        assert_eq!(without_thoughts("It ends with </think>.", "What is </think>?"), "It ends with </think>.");
    }

    #[test]
    fn input_is_cut_only_if_it_cannot_have_fitted() {
        let sentences = |count| "The parcel was left at the station on Monday. ".repeat(count);
        assert!(was_cut(&sentences(1000), 2050));
        assert!(was_cut(&sentences(420), 4096));
        assert!(was_cut(&"包裹星期一留在了车站。".repeat(2000), 2050));
        assert!(!was_cut(&sentences(1000), 10_020));
        assert!(!was_cut(&sentences(1000), 0));
        assert!(!was_cut(&sentences(10), 9));
        assert!(!was_cut(&"=".repeat(50_000), 800));
    }
}
