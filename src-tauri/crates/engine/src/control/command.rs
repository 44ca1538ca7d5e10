//! Reads a command from a chat message.

/// No id is longer.
const LONGEST_ID: usize = 24;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Command {
    Status,
    Pause,
    Resume,
    RetryAll,
    Retry(String),
    Approve(String),
    Dismiss(String),
    /// These two take every job that the same limit holds as the one that is named.
    ApproveAll(String),
    DismissAll(String),
    /// It starts with a command's word, but what follows does not fit.
    Malformed,
}

impl Command {
    /// `None` for any other message, such as `/deploy`, which is left to the rules.
    pub fn parse(text: &str) -> Option<Self> {
        let text =
            text.trim().strip_prefix(['/', '!']).filter(|rest| rest.starts_with(char::is_alphabetic))?;
        // Phones add full stops, and people copy an id with the marks around it.
        let mut words = text.split_whitespace().map(|word| word.trim_matches(['.', '`', '"']).to_lowercase());
        let (first, argument, further) = (words.next()?, words.next(), words.next());
        let is_for_all = further.as_deref() == Some("all") && words.next().is_none();
        let is_id = |id: &String| {
            (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let is_argument_fit = argument.as_ref().is_none_or(is_id);
        // Telegram adds the bot's name to a command in a group.
        let command = match (first.split('@').next()?, argument) {
            ("status", None) => Self::Status,
            ("pause", None) => Self::Pause,
            ("resume", None) => Self::Resume,
            ("retry", None) => Self::RetryAll,
            ("retry", Some(id)) => Self::Retry(id),
            ("approve", Some(id)) if is_for_all => Self::ApproveAll(id),
            ("dismiss", Some(id)) if is_for_all => Self::DismissAll(id),
            ("approve", Some(id)) => Self::Approve(id),
            ("dismiss", Some(id)) => Self::Dismiss(id),
            ("status" | "pause" | "resume" | "approve" | "dismiss", _) => Self::Malformed,
            _ => return None,
        };
        let takes_all_words =
            further.is_none() || matches!(command, Self::ApproveAll(_) | Self::DismissAll(_));
        Some(if is_argument_fit && takes_all_words { command } else { Self::Malformed })
    }
}

#[cfg(test)]
mod tests {
    use super::Command::{self, *};

    #[test]
    fn reads_commands_as_people_type_them() {
        for (text, command) in [
            ("/status", Some(Status)),
            (" !Pause.\n", Some(Pause)),
            ("/RESUME@waybill_bot", Some(Resume)),
            ("!retry", Some(RetryAll)),
            ("!retry j12", Some(Retry("j12".into()))),
            ("/approve@bot\u{a0} `J12AB`", Some(Approve("j12ab".into()))),
            ("!dismiss n4", Some(Dismiss("n4".into()))),
            ("!approve j1 ALL.", Some(ApproveAll("j1".into()))),
            ("!dismiss j1 all", Some(DismissAll("j1".into()))),
            ("!dismiss j1 all but one", Some(Malformed)),
            ("!retry j1 all", Some(Malformed)),
            ("!approve", Some(Malformed)),
            ("!approve j1 j2", Some(Malformed)),
            ("!retry --all", Some(Malformed)),
            ("!pause the music", Some(Malformed)),
            ("!pause\n\nis what she wrote", Some(Malformed)),
            ("pause", None),
            ("! pause", None),
            ("> !pause", None),
            ("/paused", None),
            ("/deploy now", None),
            ("/", None),
        ] {
            assert_eq!(Command::parse(text), command, "{text:?}");
        }
    }
}
