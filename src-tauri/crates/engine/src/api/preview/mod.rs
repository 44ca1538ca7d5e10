//! What rules would do with recent items. Nothing is changed, sent or run.

mod digest;
mod messages;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use self::digest::Entry;
use self::messages::Messages;
use super::{History, unknown_rule};
use crate::clock::Time;
use crate::error::Reported;
use crate::intake::dedupe::Dedupe;
use crate::intake::judge::{self, Judgement};
use crate::rules::{Limit, Rule, Subject};
use crate::view::v2::{DropReason, ItemQuery, Preview, PreviewMessage, VerdictResult};
use crate::{Error, Item, RuleDefinition};

const SWITCHED_OFF: &str = "The rule is switched off.";
const IF_SWITCHED_ON: &str = "The rule is switched off. This is what it would do if it were on.";

/// A recent item, on its way through the rules.
struct Candidate<'a> {
    subject: Subject<'a>,
    is_allowed: bool,
    /// Why no further rule sees it.
    stopped: Option<String>,
}

impl History {
    /// A draft if given, or else the named rule or all of them. `limit` counts each source's items; 0 gives all.
    ///
    /// It gives each rule's items newest first. A draft takes the place of the rule named `rule`, or else of the
    /// one with its own name, and otherwise comes last. A digest's message is with the newest of its items.
    pub fn preview(
        &self,
        rule: Option<&str>,
        draft: Option<&RuleDefinition>,
        limit: u32,
    ) -> Result<Vec<Preview>, Error> {
        let rules = &self.plan.rules;
        let position = |name: &str| rules.iter().position(|rule| rule.name() == name);
        let compiled = draft.map(|draft| self.plan.compile_rule(draft.clone())).transpose();
        let compiled = compiled.map_err(|(_, why)| Error::Refused(why))?;
        let (earlier, shown) = match (&compiled, rule) {
            (Some(draft), _) => {
                let at = position(rule.unwrap_or(draft.name())).unwrap_or(rules.len());
                (&rules[..at], std::slice::from_ref(draft))
            }
            (None, Some(name)) => {
                let at = position(name).ok_or_else(|| unknown_rule(name))?;
                (&rules[..at], &rules[at..=at])
            }
            (None, None) => (&[][..], &rules[..]),
        };

        let items = self.recent_items(shown, limit)?;
        let mut candidates: Vec<Candidate> = items.iter().map(|item| self.candidate(item)).collect();
        for rule in earlier.iter().filter(|rule| rule.is_enabled() && rule.stops()) {
            for candidate in read_by(rule, &mut candidates) {
                self.judge(rule, candidate);
            }
        }
        let mut previews = Vec::new();
        for rule_shown in shown {
            if rule_shown.is_enabled() || rule.is_some() || draft.is_some() {
                previews.extend(self.preview_rule(rule_shown, &mut candidates, draft.is_none()));
                continue;
            }
            previews.extend(read_by(rule_shown, &mut candidates).rev().map(|candidate| {
                let judgement =
                    Judgement::ended(rule_shown, VerdictResult::NotMatched, SWITCHED_OFF.to_owned());
                candidate.without_messages(judgement)
            }));
        }
        Ok(previews)
    }

    /// Of the rules' sources, oldest first.
    fn recent_items(&self, rules: &[Rule], limit: u32) -> Result<Vec<Item>, Error> {
        let mut items = Vec::new();
        for name in rules.iter().flat_map(|rule| &rule.sources).collect::<BTreeSet<_>>() {
            let limit = (limit > 0).then_some(limit);
            let query = ItemQuery { source: Some(name.clone()), limit, ..ItemQuery::default() };
            let mut found = self.find_items(&query, &[])?;
            found.retain(|stored| stored.has_content && stored.fate.reason != Some(DropReason::Unreadable));
            found.retain(|stored| !crate::control::is_command(stored));
            items.extend(found.into_iter().map(|stored| Item { source: name.clone(), ..stored.item }));
        }
        // Sorted while the newest are first, so that the items of one batch keep their order.
        items.sort_by_key(|item| Reverse(item.received));
        items.reverse();
        Ok(items)
    }

    fn candidate<'a>(&self, item: &'a Item) -> Candidate<'a> {
        Candidate { subject: Subject::new(item), is_allowed: self.is_allowed(item), stopped: None }
    }

    fn is_allowed(&self, item: &Item) -> bool {
        let source = self.plan.sources.get(&item.source);
        source.is_none_or(|source| source.allowlist.allows(item.content.sender.as_deref()))
    }

    /// Judges as the drain does, and notes whether the rule stops the item.
    fn judge<'a>(&self, rule: &'a Rule, candidate: &mut Candidate) -> Judgement<'a> {
        if let Some(why) = &candidate.stopped {
            return Judgement::ended(rule, VerdictResult::Stopped, why.clone());
        }
        let judgement = judge::by_rule(&self.plan, rule, &candidate.subject, 0, self.now);
        candidate.stopped = judgement.why_it_stops();
        judgement
    }

    /// `is_saved` is false for a draft, whose digest shows its own matches and not what has been gathered.
    fn preview_rule(&self, rule: &Rule, candidates: &mut [Candidate], is_saved: bool) -> Vec<Preview> {
        let mut judged: Vec<(Judgement, &Candidate)> = Vec::new();
        for candidate in read_by(rule, candidates) {
            let mut judgement = self.judge(rule, candidate);
            if !candidate.is_allowed {
                (judgement.jobs, judgement.dedupe_hash) = (Vec::new(), None);
            }
            judged.push((judgement, candidate));
        }
        self.skip_duplicates(rule, &mut judged);

        let messages = Messages { plan: &self.plan, rule, now: self.now };
        let (mut previews, mut entries, mut passed) = (Vec::new(), Vec::new(), VecDeque::new());
        for (mut judgement, candidate) in judged {
            let (item, jobs) = (candidate.subject.item(), std::mem::take(&mut judgement.jobs));
            let mut preview = candidate.without_messages(judgement);
            if !rule.is_enabled() && preview.verdict.result == VerdictResult::Matched {
                preview.verdict.detail = Some(IF_SWITCHED_ON.to_owned());
            }
            if let Some(first) = jobs.first() {
                let limit = rule.limit.filter(|_| !jobs.iter().all(|job| job.recipient.is_declined()));
                let is_over_limit = limit.is_some_and(|limit| !passes(limit, &mut passed, item));
                if rule.digest.is_some() && !is_over_limit {
                    entries.push(Entry { item: item.clone(), branch: first.branch });
                } else {
                    add_messages(&mut preview, messages.of_match(item, jobs, is_over_limit));
                }
            }
            previews.push(preview);
        }
        if rule.digest.is_some() {
            let gathered = is_saved.then(|| self.gathered(rule)).filter(|gathered| !gathered.is_empty());
            digest::add(&messages, gathered.unwrap_or(entries), &mut previews);
        }
        previews.reverse();
        previews
    }

    /// An item is a duplicate of the one for which the rule took its value, or else of an older one here.
    fn skip_duplicates<'a>(&self, rule: &'a Rule, judged: &mut [(Judgement<'a>, &Candidate)]) {
        let hashes: BTreeSet<&String> = judged.iter().flat_map(|(it, _)| &it.dedupe_hash).collect();
        if hashes.is_empty() {
            return;
        }
        let read_taken = |db: &_| {
            let (mut taken, dedupe) = (BTreeMap::new(), Dedupe { db, plan: &self.plan, rule, now: self.now });
            for hash in hashes {
                let item = dedupe.earlier_item(hash)?;
                taken.extend(item.map(|item| (hash.clone(), item)));
            }
            Ok(taken)
        };
        // A preview also works while the queue is down, which the status shows.
        let mut taken = self.read_queue(read_taken).reported().unwrap_or_default();
        for (judgement, candidate) in judged {
            let Some(hash) = judgement.dedupe_hash.take() else { continue };
            let id = &candidate.subject.item().id;
            let first = taken.entry(hash).or_insert_with(|| id.clone());
            if first != id {
                *judgement = Judgement::duplicate(rule, first.clone());
            }
        }
    }
}

impl Candidate<'_> {
    fn without_messages(&self, Judgement { verdict, .. }: Judgement) -> Preview {
        Preview { item: self.subject.item().clone(), allowed: self.is_allowed, verdict, messages: Vec::new() }
    }
}

fn read_by<'c, 'a>(
    rule: &Rule,
    candidates: &'c mut [Candidate<'a>],
) -> impl DoubleEndedIterator<Item = &'c mut Candidate<'a>> {
    candidates.iter_mut().filter(|candidate| rule.sources.contains(&candidate.subject.item().source))
}

/// Counts a match by when its item came. `passed` has the times of the earlier ones that the limit let pass.
fn passes(limit: Limit, passed: &mut VecDeque<Time>, item: &Item) -> bool {
    let received = Time::from(item.received);
    while passed.pop_front_if(|earlier| *earlier + limit.period <= received).is_some() {}
    let has_room = passed.len() < limit.count as usize;
    passed.extend(has_room.then_some(received));
    has_room
}

fn add_messages(preview: &mut Preview, made: Result<Vec<PreviewMessage>, String>) {
    match made {
        Ok(messages) => preview.messages.extend(messages),
        Err(error) => (preview.verdict.result, preview.verdict.detail) = (VerdictResult::Failed, Some(error)),
    }
}
