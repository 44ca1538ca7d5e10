//! The steps and messages that a match would become. A placeholder stands in for each step's answer.

use crate::clock::Time;
use crate::next_jobs::{JobMaker, each_once, next_digest, sort_between_folders};
use crate::rules::{Branch, Rendered, Rule, Subject};
use crate::store::queue::NewJob;
use crate::view::v2::{JobHold, JobRole, PreviewMessage};
use crate::{Answer, Item, Plan};

const OTHERWISE: &str = "no earlier branch holds";

pub(super) struct Messages<'a> {
    pub plan: &'a Plan,
    pub rule: &'a Rule,
    pub now: Time,
}

impl Messages<'_> {
    /// `first_jobs` are those that the drain would queue. They are what a limit holds.
    pub fn of_match(
        &self,
        item: &Item,
        first_jobs: Vec<NewJob>,
        is_over_limit: bool,
    ) -> Result<Vec<PreviewMessage>, String> {
        let mut messages = self.show(item, first_jobs, None);
        if is_over_limit {
            messages.iter_mut().for_each(|message| message.hold = Some(JobHold::Limit));
        }
        if messages.first().is_some_and(|first| first.role == JobRole::Step) {
            messages.extend(self.after_first_step(item)?);
        }
        Ok(messages)
    }

    /// `branch` is the one that its items took. A rule with steps chooses its branch after them.
    pub fn of_digest(&self, digest: &Item, branch: Option<u32>) -> Result<Vec<PreviewMessage>, String> {
        let subject = Subject::new(digest);
        match (self.rule.definition.via.first(), self.rule.branch(branch)) {
            (Some(step), _) => self.of_match(digest, vec![self.maker(&subject).step(step)], false),
            (None, Some(branch)) => self.of_branch(branch, &subject, None),
            (None, None) => {
                Err("the rule no longer has the branch that these items were gathered for".to_owned())
            }
        }
    }

    fn after_first_step(&self, item: &Item) -> Result<Vec<PreviewMessage>, String> {
        let steps = &self.rule.definition.via;
        let placeholder =
            |step: &String| Answer { step: step.clone(), text: format!("[the output of {step}]") };
        let answers: Vec<Answer> = steps.iter().map(placeholder).collect();
        let mut messages = Vec::new();
        for (done, step) in steps.iter().enumerate().skip(1) {
            let job = self.maker(&Subject::after(item, &answers[..done])).step(step);
            messages.extend(self.show(item, vec![job], None));
        }
        let (subject, mut is_uncertain) = (Subject::after(item, &answers), false);
        for (position, branch) in self.rule.branches.iter().enumerate() {
            if branch.depends_on_answers() {
                is_uncertain = true;
                let when = self.rule.definition.then.get(position).and_then(|branch| branch.when.as_deref());
                messages.extend(self.of_branch(branch, &subject, when)?);
            } else if branch.holds(&subject)? {
                messages.extend(self.of_branch(branch, &subject, is_uncertain.then_some(OTHERWISE))?);
                break;
            }
        }
        Ok(messages)
    }

    fn of_branch(
        &self,
        branch: &Branch,
        subject: &Subject,
        only_if: Option<&str>,
    ) -> Result<Vec<PreviewMessage>, String> {
        let (message, maker) = (branch.preview_message(subject)?, self.maker(subject));
        let jobs = each_once(&branch.to).map(|to| maker.message(branch, to, Some(message.clone())));
        Ok(self.show(subject.item(), jobs.collect(), only_if))
    }

    fn maker<'a>(&'a self, subject: &'a Subject) -> JobMaker<'a> {
        JobMaker { plan: self.plan, rule: self.rule, subject }
    }

    fn show(&self, item: &Item, mut jobs: Vec<NewJob>, only_if: Option<&str>) -> Vec<PreviewMessage> {
        sort_between_folders(self.plan, item, &mut jobs);
        let sent_at = next_digest(self.rule, self.now);
        let show = |job: NewJob| {
            let destination = self.plan.destinations.get(&job.destination)?;
            let approval = job.awaits_approval().then_some(JobHold::Approval);
            let not_sent = job.recipient.fault().map(|fault| fault.cause.clone());
            let is_sent = not_sent.is_none();
            let rendered = if is_sent { job.message? } else { Rendered::default() };
            let files =
                rendered.files.iter().filter_map(|at| item.content.attachments.get(*at)).cloned().collect();
            let (message, parts) = destination.split(rendered);
            let quiet = destination.quiet.and_then(|quiet| quiet.around(sent_at)).map(|_| JobHold::Quiet);
            Some(PreviewMessage {
                destination: job.destination,
                recipient: job.recipient.name().map(str::to_owned),
                not_sent,
                role: job.role,
                branch: job.branch,
                only_if: only_if.map(str::to_owned),
                parts: if is_sent { parts } else { Vec::new() },
                title: message.title,
                html: message.html,
                files,
                hold: approval.or(quiet).filter(|_| is_sent),
                gathers: Vec::new(),
            })
        };
        jobs.into_iter().filter_map(show).collect()
    }
}
