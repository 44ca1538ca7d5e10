//! Lists of jobs, and of what each rule has done.

use super::viewer::Viewer;
use super::{unknown_destination, unknown_id, unknown_rule};
use crate::clock::Time;
use crate::store::queue::{self, Job, rules};
use crate::view::v2::{ComponentRef, JobQuery, JobView, RuleSummary};
use crate::{Error, History, health};

impl History {
    /// Newest first.
    pub fn jobs(&self, query: &JobQuery) -> Result<Vec<JobView>, Error> {
        let before = match &query.before {
            Some(id) => self.read_queue(|db| queue::find_job(db, id))?.ok_or_else(|| unknown_id(id))?.seq,
            None => i64::MAX,
        };
        let found: Vec<(Option<Time>, JobView)> = self.read_queue(|db| {
            let mut viewer = Viewer::new(db, &self.plan, self.now);
            let jobs = viewer.find(query, before)?;
            let view = |job: Job| Ok((job.failing.filter(|_| job.stage.is_dead_letter()), viewer.view(job)?));
            jobs.into_iter().map(view).collect()
        })?;
        // A removed rule's or destination's jobs can still be listed, but a mistyped name must not look like an
        // empty list.
        if found.is_empty() && query.states.is_none() && query.before.is_none() {
            self.check_names(query)?;
        }
        let with_age = |(failing, mut view): (Option<Time>, JobView)| {
            let on = ComponentRef::destination(&view.destination);
            view.needs_human |=
                failing.is_some_and(|since| self.engine.shared.look().age(&on, since) > health::PATIENCE);
            view
        };
        Ok(found.into_iter().map(with_age).collect())
    }

    /// The configured rules, in their order.
    pub fn rules(&self) -> Result<Vec<RuleSummary>, Error> {
        self.read_queue(|db| {
            let mut counts = Viewer::new(db, &self.plan, self.now).counts_by_rule()?;
            let mut summaries = Vec::new();
            for rule in &self.plan.rules {
                let (name, (matched, last_match)) =
                    (rule.name().to_owned(), rules::matches(db, rule.name())?);
                summaries.push(RuleSummary {
                    jobs: counts.remove(&Some(name.clone())).unwrap_or_default(),
                    name,
                    enabled: rule.is_enabled(),
                    matched,
                    last_match: last_match.map(Time::stamp),
                });
            }
            Ok(summaries)
        })
    }

    fn check_names(&self, JobQuery { destination, rule, .. }: &JobQuery) -> Result<(), Error> {
        match (destination, rule) {
            (Some(name), _) if !self.plan.destinations.contains_key(name) => Err(unknown_destination(name)),
            (_, Some(name)) if !self.plan.has_rule_or_agent(name) => Err(unknown_rule(name)),
            _ => Ok(()),
        }
    }
}
