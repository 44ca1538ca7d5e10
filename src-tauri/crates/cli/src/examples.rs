//! The examples at the end of each command's help.

use clap::{Command, CommandFactory};

use crate::args::Args;

/// A command shows those that begin with its own words.
const EXAMPLES: &[&str] = &[
    "waybill run",
    "waybill run --once",
    "waybill check",
    "waybill status",
    "waybill items --source inbox --search \"invoice march\"",
    "waybill items --after i0f3k9s2m7q1c8d5e --json",
    "waybill tail",
    "waybill tail --json | jq 'select(.state == \"refused\")'",
    "waybill why i0f3k9s2m7q1c8d5e",
    "waybill jobs --to phone --state delivered",
    "waybill jobs --agent coder",
    "waybill dead --to phone",
    "waybill rules",
    "waybill approve",
    "waybill approve j0f3k9s2m7q1c8d5e4b6t0ha --text \"Thursday suits me.\"",
    "waybill approve --agent coder",
    "waybill retry --to phone",
    "waybill retry j0f3k9s2m7q1c8d5e4b6t0ha",
    "waybill dismiss j0f3k9s2m7q1c8d5e4b6t0ha",
    "waybill dismiss --to phone --refused",
    "waybill dismiss --source relay --only unreadable",
    "waybill arrived j0f3k9s2m7q1c8d5e4b6t0ha",
    "waybill replay i0f3k9s2m7q1c8d5e --rule Invoices",
    "waybill replay --source blog --only baseline",
    "waybill rename team announcements",
    "waybill allow inbox @example.org --replay",
    "waybill disallow inbox news@example.org",
    "waybill send --to phone \"The backup is done.\"",
    "df -h | waybill send --to log --title \"Disk space\"",
    "waybill mcp coder",
    "waybill pause",
    "waybill resume",
    "waybill audit",
    "waybill preview Invoices --limit 100",
    "waybill test inbox",
    "waybill recheck",
    "waybill secret set discord",
    "waybill secret remove discord",
    "waybill sign-in inbox",
    "waybill import subscriptions.opml",
    "waybill backup ~/waybill-backup",
    "waybill set-aside queue",
    "waybill completions zsh",
    "waybill man | man -l -",
];

/// The parser of [`Args`], with the examples.
pub fn command_line() -> Command {
    add_to_subcommands(Args::command(), "waybill")
}

fn add_to_subcommands(parent: Command, words: &str) -> Command {
    parent.mut_subcommands(|command| {
        let words = format!("{words} {}", command.get_name());
        let lines: String = examples_of(&words).map(|example| format!("\n  {example}")).collect();
        add_to_subcommands(command.after_help(format!("Examples:{lines}")), &words)
    })
}

fn examples_of(words: &str) -> impl Iterator<Item = &'static str> {
    let is_it = move |part: &str| format!("{part} ").starts_with(&format!("{words} "));
    EXAMPLES.iter().copied().filter(move |example| example.split(" | ").any(is_it))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn check_help(parent: &Command, words: &str) {
        for argument in parent.get_arguments() {
            assert!(argument.get_help().is_some(), "`{}` of `{words}` has no help", argument.get_id());
        }
        for command in parent.get_subcommands() {
            let words = format!("{words} {}", command.get_name());
            assert!(command.get_about().is_some(), "`{words}` has no help");
            assert!(
                command.clone().render_help().to_string().contains("Examples:\n  "),
                "`{words}` has no example"
            );
            check_help(command, &words);
        }
    }

    #[test]
    fn every_argument_has_help_and_every_command_an_example() {
        check_help(&command_line(), "waybill");
    }

    #[test]
    fn every_example_parses() {
        for example in EXAMPLES {
            let line = example.split(" | ").find(|part| part.starts_with("waybill ")).unwrap();
            let words = line.split('"').enumerate().flat_map(|(index, part)| match index % 2 {
                0 => part.split_whitespace().collect(),
                _ => vec![part],
            });
            if let Err(error) = Args::try_parse_from(words) {
                panic!("{example}\n{error}");
            }
        }
    }
}
