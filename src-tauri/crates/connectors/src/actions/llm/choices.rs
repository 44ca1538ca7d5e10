//! The answers that a model is allowed to give, and which of them it meant.

use std::sync::LazyLock;

use regex::Regex;

use crate::SettingError;
use crate::pattern::folded;

pub struct Choices(Vec<String>);

impl Choices {
    pub fn new(written: Vec<String>) -> Result<Self, SettingError> {
        let error = |message: String| Err(SettingError::new("choices", message));
        if written.is_empty() {
            return error("name the allowed answers, or leave the key out".to_owned());
        }
        for (position, choice) in written.iter().enumerate() {
            if choice.is_empty() || choice.trim() != choice || choice.contains('\n') {
                return error(format!("{choice:?} must be one line of text, with no space around it"));
            }
            if let Some(earlier) =
                written[..position].iter().find(|other| caseless(other) == caseless(choice))
            {
                return error(format!("\"{earlier}\" and \"{choice}\" are the same answer"));
            }
        }
        Ok(Self(written))
    }

    /// What the model is told, after the prompt.
    pub fn instruction(&self) -> String {
        format!("Answer with exactly one of these choices, and nothing else:\n{}", self.0.join("\n"))
    }

    /// The choice, as it is configured, that has the answer's words. An answer that only contains a choice
    /// is none, since "not urgent" contains "urgent".
    pub fn find(&self, answer: &str) -> Option<&str> {
        let answer = caseless(answer);
        let said = words(&answer);
        let mut alike: Vec<_> = self.0.iter().filter(|choice| words(&caseless(choice)) == said).collect();
        // Such as "to-do" for "todo".
        if alike.is_empty() {
            let has_its_letters = |choice: &&String| run_together(&words(&caseless(choice)), &said);
            alike = self.0.iter().filter(has_its_letters).collect();
        }
        // Choices such as "C" and "C#", or "?", are told apart by their punctuation.
        if alike.len() > 1 || said.is_empty() {
            alike.retain(|choice| answer.contains(&caseless(choice)));
        }
        alike.into_iter().max_by_key(|choice| choice.len()).map(String::as_str)
    }
}

/// Through upper case, so that "ß" and "SS" are alike.
fn caseless(text: &str) -> String {
    folded(&text.to_uppercase())
}

/// What is left without space, punctuation and Markdown. A number keeps its minus sign.
fn words(text: &str) -> Vec<&str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\B-\d|[^\s\p{P}\p{DI}`´<>~|])[^\s\p{P}\p{DI}`´<>~|]*").expect("a valid pattern")
    });
    WORD.find_iter(text).map(|word| word.as_str()).collect()
}

/// Whether two texts differ only in where their words are divided. Not numbers, since "1.1" is not "11".
fn run_together(one: &[&str], other: &[&str]) -> bool {
    let letters = one.concat();
    letters == other.concat() && !letters.contains(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choices(written: &[&str]) -> Result<Choices, SettingError> {
        Choices::new(written.iter().map(|choice| choice.to_string()).collect())
    }

    #[test]
    fn a_choice_is_found_however_it_is_cased_quoted_or_punctuated() {
        let all =
            choices(&["urgent", "Not_urgent", "Spaß", "café", "紧急", "C", "C#", "C++", "1", "?"]).unwrap();
        for (answer, choice) in [
            ("Urgent.", "urgent"),
            ("**URGENT**!", "urgent"),
            ("“urgent”", "urgent"),
            ("['urgent']", "urgent"),
            ("- `urgent`", "urgent"),
            ("```\n<urgent>\n```", "urgent"),
            ("\u{feff}urgent\u{200b}", "urgent"),
            ("not urgent", "Not_urgent"),
            ("Not-Urgent.", "Not_urgent"),
            ("SPASS", "Spaß"),
            ("Cafe\u{301}", "café"),
            ("「紧急」。", "紧急"),
            ("c.", "C"),
            ("\"c#\"", "C#"),
            ("c++", "C++"),
            ("1.", "1"),
            ("'?'", "?"),
        ] {
            assert_eq!(all.find(answer), Some(choice), "{answer}");
        }
        for answer in ["urgently", "It is urgent.", "urgent, café", "never urgent", "-1", "1.1", "...", ""] {
            assert_eq!(all.find(answer), None, "{answer}");
        }
    }

    #[test]
    fn choices_that_no_answer_could_tell_apart_are_refused() {
        for written in [&[][..], &[""], &["yes "], &["a\nb"], &["Yes", "no", "YES"]] {
            assert_eq!(choices(written).err().unwrap().key, "choices");
        }
    }
}
