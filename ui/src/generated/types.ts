// Generated from the Rust types by `make types`. Do not edit.

/**
 * The one thing that a problem's button does.
 */
export type Action = { "type": "retry", destination: string, count: number, } | { "type": "review_doubts", destination: string, } | { "type": "review_items", source: string | null, } | { "type": "sign_in", component: ComponentRef, } | { "type": "edit", component: ComponentRef, } | { "type": "grant_permission", source: string, } | { "type": "allow", source: string, } | { "type": "set_aside", store: StoreName, } | { "type": "dismiss", id: string, } | { "type": "open_config" } | { "type": "recheck" } | { "type": "resume" };

/**
 * Which held jobs a person releases.
 */
export type ApproveTarget = { "type": "jobs", ids: Array<string>, text: string | null, } | { "type": "rule", name: string, };

/**
 * Which of an item's files go with a message.
 */
export type Attach = boolean | string;

export type Attachment = { name: string, type: string | null, size: number | null, };

export type Attempt = { at: string, outcome: AttemptOutcome,
/**
 * The receipt, or the cause with the service's words.
 */
reply: string, };

export type AttemptOutcome = "delivered" | "later" | "refused" | "in_doubt";

/**
 * Counts are `None` when the store that they need cannot be read.
 */
export type Audit = { items: number | null, baseline: number | null, held: number | null, dropped: number | null, unmatched: number | null, queued: number | null, unaccounted: number | null,
/**
 * Were unaccounted until a person dismissed them.
 */
dismissed: number | null, jobs: { [key in JobState]?: number } | null,
/**
 * Why a store could not be read.
 */
errors: Array<string>, };

/**
 * One entry of a rule's `then`. A key that it leaves out is taken from the rule.
 */
export type BranchDefinition = { when?: string | null, to: Array<string>, text?: string | null, title?: string | null, html?: string | null, attach?: Attach | null, approve?: boolean | null, };

export type Catalog = { sources: Array<CatalogEntry>, destinations: Array<CatalogEntry>, };

export type CatalogEntry = { type: string,
/**
 * JSON Schema of the type's own keys, followed by the keys that every source or destination takes.
 */
schema: unknown, presets: Array<CatalogPreset>, };

export type CatalogPreset = { name: string, help: string, settings: Record<string, unknown>, };

/**
 * What a watcher should read again.
 *
 * `items` and `jobs` are also set by a write that no view shows, such as the item store's note of how far
 * the queue has come.
 */
export type Changed = { status: boolean,
/**
 * Items and their verdicts. A view that shows an item's jobs depends on `jobs` too.
 */
items: boolean,
/**
 * Jobs and their attempts.
 */
jobs: boolean,
/**
 * The plan, or the reason why the configuration cannot be used.
 */
configuration: boolean, };

/**
 * One local day of the chart, with what is not known of it.
 */
export type ChartDay = {
/**
 * Items that may or may not have been sent, since the record of that is lost.
 */
unknown: number,
/**
 * As `2026-12-25`.
 */
date: string, delivered: number, refused: number, dropped: number, };

/**
 * A passed access check, in whole sentences.
 */
export type Checked = { proves: string, does_not_prove: string, };

export type Component = { name: string, kind: ComponentKind,
/**
 * The `type` in the configuration.
 */
type: string | null, state: ComponentState, reasons: Array<Reason>, last_check: string | null, last_success: string | null,
/**
 * A source's held items, or a destination's jobs that are not yet finished.
 */
unfinished: number, progress: string | null, };

/**
 * A source's or destination's table. A secret that the file holds as a plain string is shown as
 * `{"hidden": true}`, and is kept when sent back like that. A newly typed one is sent as
 * `{"new": "…"}`, and goes to the keyring.
 */
export type ComponentDraft = { type: string,
/**
 * Every key but `type`.
 */
settings: Record<string, unknown>, };

export type ComponentKind = "source" | "destination" | "system";

export type ComponentRef = { kind: ComponentKind, name: string, };

export type ComponentState = "running" | "degraded" | "failed" | "disabled";

export type Configuration = {
/**
 * Each rule with all of its keys, in the order of `rules`.
 */
rule_definitions: Array<RuleDefinition>, general: General, path: string, revision: string,
/**
 * Why the file is invalid. The rest is then the last good configuration, and edits are refused.
 */
error: string | null,
/**
 * The file is still the one that the first start wrote.
 */
first_run: boolean, sources: Array<Configured>, destinations: Array<Configured>,
/**
 * Here `via` is a rule's first step, and `to` has the destinations of all its branches.
 */
rules: Array<RuleSpec>, };

export type Configured = { name: string,
/**
 * A source that allows nobody unless it has an allowlist.
 */
closed: boolean,
/**
 * A destination that can be a rule's `via`.
 */
answers: boolean, type: string,
/**
 * Every key but `type`.
 */
settings: Record<string, unknown>, };

/**
 * Whose unsent jobs a person closes. With both, only those of that rule to that destination.
 */
export type DismissTarget = { rule?: string, destination?: string, };

export type DropReason = "not_allowed" | "gone" | "overflow" | "unreadable";

export type Edit = { "type": "set_component", component: ComponentRef, draft: ComponentDraft, } | { "type": "remove_component", component: ComponentRef, } | { "type": "set_rule", replaces: string | null, rule: RuleSpec, } | { "type": "remove_rule", name: string, };

export type ErrorCode = "invalid" | "conflict" | "keyring" | "failed";

export type FaultKind = "passing" | "busy" | "network" | "credentials" | "sign_in" | "permission" | "setup";

export type FileEdit = { "type": "save_rule", replaces: string | null, rule: RuleDefinition, } | { "type": "move_rule", name: string, to: number, } | { "type": "set_general", key: GeneralKey, value: unknown, } | { "type": "set_agent", name: string, grant: Record<string, unknown>, } | { "type": "remove_agent", name: string, } | Edit;

/**
 * All of the file but its sources, destinations and rules, as it is written.
 */
export type General = { region: string | null, retention: string | null, alerts: Array<string>,
/**
 * Its `url` is a secret as in a `ComponentDraft`.
 */
heartbeat: Record<string, unknown> | null, agents: Record<string, Record<string, unknown>>, };

/**
 * A key at the top of the file.
 */
export type GeneralKey = "region" | "retention" | "alerts" | "heartbeat";

export type Imported = {
/**
 * Names of the new sources.
 */
added: Array<string>,
/**
 * One sentence for each entry that was left out.
 */
skipped: Array<string>, };

/**
 * A configuration file that cannot be used. Not `Debug`, since its text may hold secrets.
 */
export type InvalidFile = {
/**
 * Null if the file cannot be read.
 */
text: string | null,
/**
 * Of the mistake, counted from 1.
 */
line: number | null, revision: string,
/**
 * Whether a configuration has worked since Waybill started.
 */
has_last_good: boolean, };

/**
 * A saved item, as rules and destinations see it.
 */
export type Item = { id: string, source: string,
/**
 * When Waybill saved it.
 */
received: string, sender: string | null, title: string | null, text: string | null, url: string | null,
/**
 * The item's own date. Never invented.
 */
time: string | null, attachments: Array<Attachment>,
/**
 * What is particular to the source.
 */
fields: Record<string, unknown>, };

export type ItemQuery = { source?: string, state?: ItemState,
/**
 * Only items that have a job in this state.
 */
job_state?: JobState,
/**
 * `true`, without a `job_state`, keeps only items that have an unfinished job.
 */
in_queue?: boolean,
/**
 * `true` keeps only what waits for a dismissal or a replay.
 */
needs_review?: boolean,
/**
 * Words that must all occur in the item's id, sender, title, text, address or fields.
 */
search?: string, since?: string, until?: string,
/**
 * The id of the last item of the previous page.
 */
before?: string,
/**
 * Only the items that were saved after the one with this id.
 */
after?: string,
/**
 * `true` turns the order round, so that `limit` keeps the oldest.
 */
oldest_first?: boolean,
/**
 * `None` gives all.
 */
limit?: number, };

export type ItemState = "baseline" | "held" | "dropped" | "unmatched" | "queued" | "unaccounted";

export type ItemView = { state: ItemState, reason: DropReason | null,
/**
 * Why it is in that state, such as the cause that made it unreadable.
 */
detail: string | null, needs_review: boolean,
/**
 * `false` when the content was pruned or never stored.
 */
has_content: boolean,
/**
 * `None` while the queue cannot be read.
 */
jobs: Array<JobBrief> | null, id: string, source: string,
/**
 * When Waybill saved it.
 */
received: string, sender: string | null, title: string | null, text: string | null, url: string | null,
/**
 * The item's own date. Never invented.
 */
time: string | null, attachments: Array<Attachment>,
/**
 * What is particular to the source.
 */
fields: Record<string, unknown>, };

export type JobBrief = { id: string, destination: string, role: JobRole, state: JobState, hold: JobHold | null, };

/**
 * Why a job is on hold.
 */
export type JobHold = "approval" | "limit" | "quiet";

export type JobQuery = { destination?: string, rule?: string,
/**
 * Any of these. `None` gives every state.
 */
states?: Array<JobState>,
/**
 * Only jobs that are on hold for this reason.
 */
hold?: JobHold,
/**
 * The id of the last job of the previous page.
 */
before?: string,
/**
 * `true` turns the order round, so that `limit` keeps the oldest.
 */
oldest_first?: boolean,
/**
 * `None` gives all.
 */
limit?: number, };

/**
 * What a job does for its rule.
 */
export type JobRole = "message" | "step" | "digest_entry";

export type JobState = "waiting" | "on_hold" | "blocked" | "sending" | "delivered" | "retrying" | "refused" | "in_doubt" | "dismissed" | "dropped";

export type JobTrail = {
/**
 * Oldest first.
 */
history: Array<Attempt>, id: string, item: string, rule: string | null,
/**
 * The agent that sent it. It then has no rule.
 */
agent: string | null, destination: string,
/**
 * Who gets it, if it is a reply. Its item chose this, and so it can be forged.
 */
recipient: string | null, role: JobRole,
/**
 * Which of the rule's branches made it, counted from 1.
 */
branch: number | null,
/**
 * `None` once pruned, and while the rule's template fails.
 */
text: string | null, title: string | null, html: string | null, files: Array<Attachment>,
/**
 * What a step answered.
 */
answer: string | null,
/**
 * A sentence for the history, such as that no branch held for a step's answer.
 */
note: string | null, state: JobState, hold: JobHold | null, held_since: string | null,
/**
 * When a person approved the message.
 */
approved: string | null, attempts: number,
/**
 * Also when its digest goes, or when quiet hours end.
 */
next_attempt: string | null, created: string, finished: string | null, receipt: string | null,
/**
 * The job of the digest that carries this one. Its state and cause are then this job's too.
 */
digest: string | null, retryable: boolean, needs_human: boolean,
/**
 * `cause` with `detail` in brackets. A blocked job has its blocker's.
 */
error: string | null, cause: string | null,
/**
 * The service's own words.
 */
detail: string | null, remedy: string | null, fault: FaultKind | null, scope: Scope | null, };

export type JobView = { id: string, item: string, rule: string | null,
/**
 * The agent that sent it. It then has no rule.
 */
agent: string | null, destination: string,
/**
 * Who gets it, if it is a reply. Its item chose this, and so it can be forged.
 */
recipient: string | null, role: JobRole,
/**
 * Which of the rule's branches made it, counted from 1.
 */
branch: number | null,
/**
 * `None` once pruned, and while the rule's template fails.
 */
text: string | null, title: string | null, html: string | null, files: Array<Attachment>,
/**
 * What a step answered.
 */
answer: string | null,
/**
 * A sentence for the history, such as that no branch held for a step's answer.
 */
note: string | null, state: JobState, hold: JobHold | null, held_since: string | null,
/**
 * When a person approved the message.
 */
approved: string | null, attempts: number,
/**
 * Also when its digest goes, or when quiet hours end.
 */
next_attempt: string | null, created: string, finished: string | null, receipt: string | null,
/**
 * The job of the digest that carries this one. Its state and cause are then this job's too.
 */
digest: string | null, retryable: boolean, needs_human: boolean,
/**
 * `cause` with `detail` in brackets. A blocked job has its blocker's.
 */
error: string | null, cause: string | null,
/**
 * The service's own words.
 */
detail: string | null, remedy: string | null, fault: FaultKind | null, scope: Scope | null, };

export type Level = "fine" | "degraded" | "needs_you" | "paused";

/**
 * What a name in the configuration belongs to.
 */
export type NameKind = "source" | "destination" | "rule";

export type Notice = { id: string, source: string | null, at: string, text: string, };

/**
 * A message for `send`.
 */
export type Outgoing = { to: string, text: string, title?: string,
/**
 * Absolute paths. The files are copied before the message is saved.
 */
files: Array<string>,
/**
 * A key of the caller's. A second message to this destination with the same key sends nothing.
 */
id?: string, };

/**
 * What one rule would do with one item, or with the items of one digest.
 */
export type Preview = { item: Item, allowed: boolean, messages: Array<PreviewMessage>, rule: string, result: VerdictResult,
/**
 * The condition that held or did not, the error, or a sentence that says why the item was skipped.
 */
detail: string | null,
/**
 * The first part of an `and` condition that did not hold.
 */
failed_part?: string,
/**
 * The id of the earlier item that gave the same `dedupe` value.
 */
duplicate_of?: string, };

export type PreviewMessage = { destination: string,
/**
 * Who would get it, if it is a reply.
 */
recipient: string | null,
/**
 * Why it would go to nobody, if it is a reply. It then has no parts.
 */
not_sent: string | null, role: JobRole,
/**
 * Counted from 1.
 */
branch: number | null,
/**
 * The branch's condition, when it depends on an answer that a preview does not have.
 */
only_if: string | null,
/**
 * As the destination would cut the text.
 */
parts: Array<string>, title: string | null, html: string | null, files: Array<Attachment>,
/**
 * What it would wait for.
 */
hold: JobHold | null,
/**
 * The ids of the items that this digest would hold. Empty for any other message.
 */
gathers: Array<string>, };

export type Problem = {
/**
 * Stable while the problem lasts.
 */
id: string,
/**
 * What happened, without `detail`.
 */
cause: string,
/**
 * What it costs, as a clause that starts in lower case.
 */
consequence: string,
/**
 * What is not at risk, as a sentence.
 */
safe: string | null, remedy: string,
/**
 * The service's or the system's own words.
 */
detail: string | null, since: string, needs_human: boolean, affects: Array<ComponentRef>, action: Action | null, };

export type Reason = {
/**
 * What happened, followed by `detail` in brackets.
 */
cause: string, consequence: string, since: string, remedy: string, };

/**
 * Each comment ends with the reply's type. Not `Debug`, since some carry secrets.
 */
export type ReleasedRequest = { "type": "status" } | { "type": "chart" } | { "type": "audit" } | { "type": "why", id: string, } | { "type": "turned_away" } | { "type": "preview", rule: string | null, draft: RuleSpec | null, limit: number, } | { "type": "removal_effect", source: string, senders: Array<string>, } | { "type": "retry", target: RetryTarget, } | { "type": "dismiss", ids: Array<string>, } | { "type": "arrived", job: string, } | { "type": "replay", items: Array<string>, } | { "type": "send", to: string, text: string, } | { "type": "set_paused", paused: boolean, } | { "type": "recheck" } | { "type": "set_aside", store: StoreName, } | { "type": "backup", folder: string, } | { "type": "test", component: ComponentRef, draft: ComponentDraft | null, } | { "type": "sign_in", component: ComponentRef, } | { "type": "await_sign_in", component: ComponentRef, } | { "type": "set_secret", name: string, value: string, } | { "type": "configuration" } | { "type": "catalog" } | { "type": "allow", source: string, senders: Array<string>, replay: boolean, } | { "type": "disallow", source: string, senders: Array<string>, } | { "type": "edit", revision: string, edits: Array<Edit>, } | { "type": "import", path: string, };

/**
 * What a narrower allowlist would drop.
 */
export type RemovalEffect = { held: number,
/**
 * `None` while the queue cannot be read.
 */
jobs: number | null, };

/**
 * What a rename did.
 */
export type Renamed = { kind: NameKind, old: string, new: string,
/**
 * How many places in the file were changed. 0 if the file had the new name already.
 */
edits: number,
/**
 * One sentence, with its line, for each condition or template that may still mean the old name.
 */
warnings: Array<string>, };

/**
 * Each comment ends with the reply's type. Not `Debug`, since some carry secrets.
 */
export type Request = { "type": "items", query: ItemQuery, } | { "type": "jobs", query: JobQuery, } | { "type": "rules" } | { "type": "preview_rule", draft: RuleDefinition, limit: number, } | { "type": "save_rule", revision: string, replaces: string | null, rule: RuleDefinition, } | { "type": "approve", target: ApproveTarget, } | { "type": "dismiss_jobs", target: DismissTarget, } | { "type": "undo", ids: Array<string>, } | { "type": "replay_to_rule", items: Array<string>, rule: string, } | { "type": "send_message", message: Outgoing, } | { "type": "rename", kind: NameKind | null, old: string, new: string, } | SettingsRequest | ReleasedRequest;

export type RequestError = { code: ErrorCode, message: string, remedy: string | null,
/**
 * The settings key at fault, so that a form can point at it.
 */
key: string | null, };

export type RetryTarget = { "type": "jobs", ids: Array<string>, } | { "type": "destination", name: string, } | { "type": "all" };

/**
 * A rule as it is written. [`RuleSpec`] is the same with only the keys of the first release.
 */
export type RuleDefinition = { name: string,
/**
 * Names of sources, or `tag:NAME`.
 */
from: Array<string>, when?: string | null,
/**
 * The steps, in the order in which they run.
 */
via: Array<string>,
/**
 * Empty when the rule has branches.
 */
to: Array<string>,
/**
 * The branches. The first one that holds is taken.
 */
then: Array<BranchDefinition>, text?: string | null, title?: string | null, html?: string | null, attach?: Attach | null, approve?: boolean | null,
/**
 * Such as `20/1h`.
 */
limit?: string | null,
/**
 * A template. An item whose value the rule has already taken is skipped.
 */
dedupe?: string | null,
/**
 * Rules with the same word here also skip the `dedupe` values that the others have taken.
 */
dedupe_group?: string | null, stop?: boolean | null, enabled?: boolean | null,
/**
 * A cron expression.
 */
digest?: string | null,
/**
 * The zone of `digest` and of the `date` filter. The system's by default.
 */
timezone?: string | null, };

/**
 * A rule as it is written.
 */
export type RuleSpec = { name: string, from: Array<string>, when?: string | null, via?: string | null, to: Array<string>, text?: string | null,
/**
 * A cron expression.
 */
digest?: string | null,
/**
 * The zone of `digest` and of the `date` filter. The system's by default.
 */
timezone?: string | null, };

/**
 * One rule, and what it has done.
 */
export type RuleSummary = { name: string, enabled: boolean,
/**
 * How many items it has made jobs for.
 */
matched: number, last_match: string | null, jobs: { [key in JobState]?: number }, };

export type Scope = "message" | "destination";

/**
 * A message that `send` saved. It has no job while its item is held.
 */
export type Sent = { item: string, job: string,
/**
 * Its `id` was used before, so this is the earlier message and nothing new was saved.
 */
repeated: boolean, };

/**
 * Each comment ends with the reply's type. Not `Debug`, since some carry secrets.
 */
export type SettingsRequest = { "type": "edit_file", revision: string, edits: Array<FileEdit>, } | { "type": "sender_flaws", source_type: string, entries: Array<string>, } | { "type": "allowed_again" } | { "type": "replay_dropped", source: string, senders: Array<string>, } | { "type": "test_alert", destination: string, } | { "type": "invalid_file" } | { "type": "correct_file", revision: string, text: string, } | { "type": "revert_file", revision: string, };

export type Status = { running: boolean, level: Level, paused: boolean,
/**
 * One line: the consequence of what is worst.
 */
summary: string, components: Array<Component>,
/**
 * The components' reasons, each cause once, worst first.
 */
problems: Array<Problem>,
/**
 * Recent remarks that need no action, newest first.
 */
notices: Array<Notice>, };

export type StoreName = "items" | "queue";

export type TurnedAway = { source: string,
/**
 * `None` for items that name no sender.
 */
sender: string | null, count: number, last: string, };

/**
 * What one rule made of one item.
 */
export type Verdict = { rule: string, result: VerdictResult,
/**
 * The condition that held or did not, the error, or a sentence that says why the item was skipped.
 */
detail: string | null,
/**
 * The first part of an `and` condition that did not hold.
 */
failed_part?: string,
/**
 * The id of the earlier item that gave the same `dedupe` value.
 */
duplicate_of?: string, };

export type VerdictResult = "matched" | "not_matched" | "failed" | "no_branch" | "duplicate" | "stopped";

/**
 * An item's whole way.
 */
export type Why = { item: ItemView,
/**
 * What the allowlist said, as a sentence.
 */
allowlist: string, rules: Array<Verdict>, jobs: Array<JobTrail>,
/**
 * Why `jobs` could not be read.
 */
error: string | null, };
