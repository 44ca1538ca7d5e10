//! What the rules make of one item. It touches no store, and lets other tasks run between two rules.

use crate::clock::Time;
use crate::next_jobs::{JobMaker, NextJobs};
use crate::plan::{SENT, agent_of_item, rule_of_agent};
use crate::rules::{Rendered, Rule, Subject};
use crate::store::queue::NewJob;
use crate::time_slice::TimeSlice;
use crate::view::v2::{JobRole, Verdict, VerdictResult};
use crate::{Item, Plan, ids};

const DEDUPE_HASH_LENGTH: usize = 26;

/// One rule's verdict, and the jobs that it makes unless `dedupe` skips the item.
pub(crate) struct Judgement<'a> {
    pub rule: &'a Rule,
    pub verdict: Verdict,
    pub jobs: Vec<NewJob>,
    /// The value is stored as a hash, so that it holds none of the item's text.
    pub dedupe_hash: Option<String>,
}

/// Applies one rule to an item, of whose steps so many have an answer in the subject.
pub(crate) fn by_rule<'a>(
    plan: &Plan,
    rule: &'a Rule,
    subject: &Subject,
    steps_done: usize,
    now: Time,
) -> Judgement<'a> {
    let judgement = Judgement::without_jobs(rule, rule.judge(subject));
    if judgement.verdict.result != VerdictResult::Matched {
        return judgement;
    }
    let next = JobMaker { plan, rule, subject }.for_match(steps_done, now);
    match next.and_then(|next| Ok((next, rule.dedupe_value(subject)?))) {
        Ok((NextJobs::Jobs(jobs), value)) => {
            let dedupe_hash = value.map(|value| ids::hash(&[&value], DEDUPE_HASH_LENGTH));
            Judgement { jobs, dedupe_hash, ..judgement }
        }
        Ok((NextJobs::NoBranch, _)) => {
            Judgement::ended(rule, VerdictResult::NoBranch, "None of the rule's branches holds.".to_owned())
        }
        Err(error) => Judgement::ended(rule, VerdictResult::Failed, error),
    }
}

/// Applies the rules of the item's source in their order. `earlier` are its verdicts if a rule failed on it
/// before, in which case the rules that have had their say keep it.
pub(super) async fn by_all_rules<'a>(
    plan: &'a Plan,
    item: &'a Item,
    earlier: &[Verdict],
    now: Time,
    slice: &mut TimeSlice,
) -> Vec<Judgement<'a>> {
    let (subject, mut judgements) = (Subject::new(item), Vec::new());
    // The rule that failed may have been renamed and rebuilt, so that it now looks like a new one.
    let is_open_to_new_rules = earlier.is_empty()
        || earlier.iter().any(|it| it.result == VerdictResult::Failed && plan.rule(&it.rule).is_none());
    let mut stopped: Option<String> = None;
    for rule in plan.rules_of(&item.source) {
        slice.yield_if_over().await;
        let judgement = match (earlier.iter().find(|verdict| verdict.rule == rule.name()), &stopped) {
            (Some(verdict), _)
                if !matches!(verdict.result, VerdictResult::Failed | VerdictResult::Stopped) =>
            {
                Judgement::without_jobs(rule, verdict.clone())
            }
            (None, _) if !is_open_to_new_rules => continue,
            (_, Some(why)) => Judgement::ended(rule, VerdictResult::Stopped, why.clone()),
            (_, None) => by_rule(plan, rule, &subject, 0, now),
        };
        stopped = stopped.or_else(|| judgement.why_it_stops());
        judgements.push(judgement);
    }
    judgements
}

impl<'a> Judgement<'a> {
    fn without_jobs(rule: &'a Rule, verdict: Verdict) -> Self {
        Self { rule, verdict, jobs: Vec::new(), dedupe_hash: None }
    }

    /// The rule makes no job, for the reason that `detail` gives.
    pub fn ended(rule: &'a Rule, result: VerdictResult, detail: String) -> Self {
        Self::with_verdict(rule, result, Some(detail))
    }

    /// The rule took the same `dedupe` value for the item `earlier`.
    pub fn duplicate(rule: &'a Rule, earlier: String) -> Self {
        let why = format!("The earlier item {earlier} gave the same `dedupe` value.");
        let mut judgement = Self::ended(rule, VerdictResult::Duplicate, why);
        judgement.verdict.duplicate_of = Some(earlier);
        judgement
    }

    /// The rule has made its jobs for the item before.
    pub fn matched_earlier(rule: &'a Rule) -> Self {
        Self::with_verdict(rule, VerdictResult::Matched, rule.definition.when.clone())
    }

    fn with_verdict(rule: &'a Rule, result: VerdictResult, detail: Option<String>) -> Self {
        let name = rule.name().to_owned();
        Self::without_jobs(
            rule,
            Verdict { rule: name, result, detail, failed_part: None, duplicate_of: None },
        )
    }

    /// Why later rules do not see the item, if they do not.
    pub fn why_it_stops(&self) -> Option<String> {
        let name = self.rule.name();
        match self.verdict.result {
            _ if !self.rule.stops() => None,
            VerdictResult::NotMatched | VerdictResult::Stopped => None,
            VerdictResult::Failed => {
                Some(format!("It waits for the rule \"{name}\", which has `stop` and failed."))
            }
            _ => Some(format!("The earlier rule \"{name}\" matched, and has `stop`.")),
        }
    }

    /// The positions of the attachments that its jobs send, or that a job after its steps may send.
    pub fn files(&self, plan: &Plan, item: &Item) -> Vec<usize> {
        let has_step = self.jobs.iter().any(|job| job.role == JobRole::Step);
        match has_step && self.rule.definition.destinations().any(|name| plan.carries_files(name)) {
            true => self.rule.files_wanted(item),
            false => self.jobs.iter().flat_map(|job| &job.message).flat_map(|it| it.files.clone()).collect(),
        }
    }
}

/// The job of an item that names its destination itself. `named` is that name in the configuration's spelling,
/// and `destination` is what it is called today.
pub(super) fn direct_job(plan: &Plan, item: &Item, named: &str, destination: &str) -> NewJob {
    let content = &item.content;
    let text = [&content.text, &content.title, &content.url].into_iter().flatten().next();
    let changes_text =
        plan.destinations.get(destination).is_some_and(|known| known.connector.puts_title_in_text());
    let has_title = content.text.is_some() && (item.source == SENT || !changes_text);
    let message = Rendered {
        text: text.cloned().unwrap_or_default(),
        title: content.title.clone().filter(|_| has_title),
        html: None,
        files: if item.source == SENT { (0..content.attachments.len()).collect() } else { Vec::new() },
    };
    let agent = agent_of_item(&item.source, content.sender.as_deref());
    NewJob {
        rule: agent.map(rule_of_agent),
        needs_approval: agent.is_some_and(|agent| !plan.lets_send_unasked(agent, destination)),
        // `send` has already told its caller this id.
        id: ids::job(&item.id, None, named),
        handling: plan.handling(destination),
        ..NewJob::new(&item.id, None, destination, Some(message))
    }
}
