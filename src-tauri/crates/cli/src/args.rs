//! The command line. Doc comments are the help text and the man page, and `examples.rs` adds to them.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Parser, Subcommand};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use waybill_hub::connectors::Interval;
use waybill_hub::engine::view::v2::{ItemState, JobState, NameKind, StoreName};

use crate::review::ReviewKind;

/// Runs your mail, feed and message automations, and shows what became of every item
#[derive(Parser)]
#[command(name = "waybill", version, after_help = NOTES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

const NOTES: &str = "\
An item is one thing that came in from a source, such as a mail.
A job is one message to one destination, or one step of a rule.
The stores are the two databases that hold them, items.db and queue.db.

Every command works whether or not Waybill is running.
WAYBILL_HOME=DIR keeps the configuration and the stores in DIR.
Exit status: 0 fine, 1 something is wrong or not delivered, 2 bad usage or configuration.";

#[derive(Subcommand)]
pub enum Command {
    /// Run the automations without a desktop, until SIGTERM or Ctrl-C
    Run {
        /// Check each source once, deliver what is due, and exit
        #[arg(long)]
        once: bool,
    },
    /// Validate the configuration, and warn of likely mistakes
    Check,
    /// Show the state of each source and destination, and each problem with its fix
    Status,
    /// List what came in, newest first
    Items {
        /// Only the items of this source
        #[arg(long)]
        source: Option<String>,
        /// Only those in this state: baseline (already there at the first sync), held (not yet queued), dropped,
        /// unmatched (no rule took it), queued, or unaccounted (its record is incomplete)
        #[arg(long, value_parser = named::<ItemState>)]
        state: Option<ItemState>,
        /// Only those that wait for you to replay or dismiss them
        #[arg(long)]
        review: bool,
        /// Only those that contain all of these words
        #[arg(long, value_name = "WORDS")]
        search: Option<String>,
        /// Only those saved after this item. --limit then keeps the oldest, so go on from the first one listed
        #[arg(long, value_name = "ID")]
        after: Option<String>,
        /// How many; 0 gives all
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// Print each change of an item, job or problem as it happens; with --json, one object a line
    Tail,
    /// Explain what happened to an item: the allowlist, each rule, and each attempt to send
    Why {
        /// The id of an item, or of one of its jobs
        item: String,
    },
    /// List jobs (messages and steps) with their states, newest first
    Jobs {
        /// Only the jobs for this destination
        #[arg(long, value_name = "DESTINATION")]
        to: Option<String>,
        /// Only the jobs of this rule
        #[arg(long)]
        rule: Option<String>,
        /// Only the messages of this agent
        #[arg(long, conflicts_with = "rule")]
        agent: Option<String>,
        /// Only those in this state, such as delivered or on_hold
        #[arg(long, value_parser = named::<JobState>)]
        state: Option<JobState>,
        /// How many; 0 gives all
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// List failed messages: retrying, refused, or in doubt because they may have arrived
    Dead {
        /// Only the jobs for this destination
        #[arg(long, value_name = "DESTINATION")]
        to: Option<String>,
        /// How many; 0 gives all
        #[arg(long, value_name = "N", default_value_t = 0)]
        limit: u32,
    },
    /// List each rule with its counts and its last match
    Rules,
    /// Send messages that wait for your approval. With no arguments, only show them
    Approve {
        /// These jobs
        #[arg(value_name = "JOB")]
        jobs: Vec<String>,
        /// Send this text in place of theirs; - reads standard input
        #[arg(long, requires = "jobs", conflicts_with = "rule", allow_hyphen_values = true)]
        text: Option<String>,
        /// Every job that this rule's `approve` or `limit` holds
        #[arg(long, conflicts_with = "jobs")]
        rule: Option<String>,
        /// Every held message of this agent
        #[arg(long, conflicts_with_all = ["jobs", "rule", "text"])]
        agent: Option<String>,
    },
    /// Send failed messages again, and unblock their destination
    #[command(group(ArgGroup::new("which").required(true)))]
    Retry {
        /// These jobs. One that may have arrived, was dismissed or was closed by `arrived` goes only when named
        #[arg(group = "which", value_name = "JOB")]
        jobs: Vec<String>,
        /// The refused and delayed messages of this destination
        #[arg(long, group = "which", value_name = "DESTINATION")]
        to: Option<String>,
        /// The refused and delayed messages of every destination
        #[arg(long, group = "which")]
        all: bool,
    },
    /// Close a message, item or notice without sending anything; it stays in the history
    #[command(group(ArgGroup::new("which").required(true).multiple(true)))]
    Dismiss {
        /// These jobs, items or notices
        #[arg(group = "which", value_name = "ID", conflicts_with_all = ["source", "to", "rule"])]
        ids: Vec<String>,
        /// Every item of this source that waits for a decision
        #[arg(long, group = "which", conflicts_with_all = ["to", "rule"])]
        source: Option<String>,
        /// Every unsent job of this destination
        #[arg(long, group = "which", value_name = "DESTINATION")]
        to: Option<String>,
        /// Every unsent job of this rule; with --to, only those for that destination
        #[arg(long, group = "which")]
        rule: Option<String>,
        /// Every unsent message of this agent; with --to, only those for that destination
        #[arg(long, group = "which", conflicts_with_all = ["ids", "source", "rule", "only"])]
        agent: Option<String>,
        /// With --source, only the items in this state or dropped for this reason
        #[arg(long, value_name = "KIND", conflicts_with_all = ["ids", "to", "rule"])]
        only: Option<ReviewKind>,
        /// With --to, --rule or --agent, only the refused jobs
        #[arg(long, conflicts_with_all = ["ids", "source"])]
        refused: bool,
    },
    /// Mark a message that may have arrived as delivered, because you saw it arrive
    Arrived {
        /// The job, as `dead` lists it
        job: String,
    },
    /// Run the rules on saved items again. To resend a failed message, use `retry`
    #[command(group(ArgGroup::new("which").required(true)))]
    Replay {
        /// These items
        #[arg(group = "which", value_name = "ITEM")]
        items: Vec<String>,
        /// Every item of this source that waits for a decision, oldest first
        #[arg(long, group = "which")]
        source: Option<String>,
        /// With --source, only the items in this state or dropped for this reason
        #[arg(long, value_name = "KIND", conflicts_with = "items")]
        only: Option<ReviewKind>,
        /// Offer the items, queued ones too, to this rule alone, unless it has sent them
        #[arg(long, conflicts_with = "source")]
        rule: Option<String>,
    },
    /// Rename a source, destination or rule everywhere, with its history and its unsent jobs
    Rename {
        /// The present name
        old: String,
        /// The name that it gets
        new: String,
        /// source, destination or rule; needed where they share the name
        #[arg(long, value_parser = named::<NameKind>)]
        kind: Option<NameKind>,
    },
    /// Add a sender to a source's allowlist
    Allow {
        /// The source's name
        source: String,
        /// An address, @domain, phone number, Matrix or Telegram id, or *
        #[arg(allow_negative_numbers = true)]
        sender: String,
        /// Also replay what was dropped from this sender
        #[arg(long)]
        replay: bool,
    },
    /// Remove a sender from a source's allowlist
    Disallow {
        /// The source's name
        source: String,
        /// An entry of its allowlist
        #[arg(allow_negative_numbers = true)]
        sender: String,
    },
    /// Send a message, and exit 0 only when it is delivered. Otherwise it stays queued
    Send {
        /// Where it goes
        #[arg(long, value_name = "DESTINATION")]
        to: String,
        /// Standard input is read when this is left out or is -
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
        /// The message's title, or a mail's subject
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        /// A file to send with it; can be repeated
        #[arg(long = "file", value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Send nothing if this key was used for this destination before, and report on that message
        #[arg(long, value_name = "KEY")]
        id: Option<String>,
        /// How long to wait for the delivery
        #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
        wait: Duration,
    },
    /// Run an MCP server for an AI agent, which can do only what [agents.NAME] allows
    Mcp {
        /// The agent's name in the configuration
        name: String,
    },
    /// Pause all automations; items are still saved
    Pause,
    /// Resume the automations, and send what waited
    Resume,
    /// Check that no item was lost, by comparing the two stores
    Audit,
    /// Show what rules would do with recent items, without running anything
    Preview {
        /// Only this rule
        rule: Option<String>,
        /// How many recent items to try; 0 tries all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
    },
    /// Check a source's or destination's access, without sending anything
    Test {
        /// The source or destination
        name: String,
    },
    /// Try every failing source, store and secret again now
    Recheck,
    /// Manage the secrets in the system's keyring
    #[command(subcommand)]
    Secret(SecretCommand),
    /// Sign in to a source or destination that uses OAuth, or to Matrix with a password
    SignIn {
        /// The source or destination
        name: String,
        /// Only print the address to open
        #[arg(long)]
        no_browser: bool,
    },
    /// Add the feeds of an OPML file as sources
    Import {
        /// As a feed reader exports it
        #[arg(value_name = "FILE.opml")]
        file: PathBuf,
    },
    /// Copy the stores and the configuration into a new folder, without the keyring's secrets
    Backup {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Rename a damaged store and start a new one
    SetAside {
        /// items or queue
        #[arg(value_parser = store)]
        store: StoreName,
    },
    /// Print completions for a shell
    #[command(hide = true)]
    Completions {
        /// The shell that reads them
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(hide = true)]
    Man,
}

#[derive(Subcommand)]
pub enum SecretCommand {
    /// Store a secret, typed or from standard input, for use as { keyring = "NAME" }
    Set {
        /// The name by which the configuration refers to it
        name: String,
    },
    /// Take a secret out of the keyring
    Remove {
        /// The name that it was stored under
        name: String,
    },
}

/// Reads one of an enum's names in the JSON output.
fn named<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let name = text.to_lowercase().replace('-', "_");
    T::deserialize(name.into_deserializer())
        .map_err(|error: value::Error| error.to_string().replace("variant", "name"))
}

fn store(text: &str) -> Result<StoreName, String> {
    named(text.trim_end_matches(".db"))
}

fn duration(text: &str) -> Result<Duration, String> {
    Interval::try_from(text.to_owned()).map(|interval| interval.0)
}
