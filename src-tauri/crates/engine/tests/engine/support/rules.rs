//! Rules with every key, and the views that show what they did.

use serde_json::Value;

use super::*;

/// A rule that reads `mail`, from the JSON of its other keys.
pub fn definition(name: &str, keys: Value) -> RuleDefinition {
    RuleDefinition { name: name.into(), from: vec!["mail".into()], ..serde_json::from_value(keys).unwrap() }
}

impl Rig {
    /// These are its only rules.
    pub fn with_rules(rules: impl Into<Vec<RuleDefinition>>, prepare: impl FnOnce(&mut Self)) -> Self {
        Self::with(|rig| {
            (rig.spec.rules, rig.options.rules) = (Vec::new(), rules.into());
            prepare(rig);
        })
    }

    /// Applies what `change` does to `spec` and `options`, as one save.
    pub fn edit(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        self.reconfigure(|_| {});
    }

    pub fn destination_options(&mut self, name: &str) -> &mut DestinationOptions {
        self.options.destinations.entry(name.to_owned()).or_default()
    }

    /// Renames it everywhere, as a person does in the file. It takes effect with the next plan.
    pub fn rename_destination(&mut self, old: &str, new: &str) {
        let of_specs = self.spec.rules.iter_mut().flat_map(|rule| rule.to.iter_mut().chain(&mut rule.via));
        let of_rules = self.options.rules.iter_mut().flat_map(RuleDefinition::destinations_mut);
        let names = self.spec.destinations.iter_mut().map(|destination| &mut destination.name);
        names.chain(of_specs).chain(of_rules).filter(|name| *name == old).for_each(|name| *name = new.into());
        if let Some(options) = self.options.destinations.remove(old) {
            self.options.destinations.insert(new.to_owned(), options);
        }
    }

    /// Quiet hours that began an hour ago and end in two, in whatever zone this computer is.
    pub fn quiet_hours_around(now: Timestamp) -> String {
        let clock = |time: Timestamp| {
            time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M").to_string()
        };
        format!("{}-{}", clock(now - HOUR), clock(now + 2 * HOUR))
    }

    /// Oldest first, with all that today's views show.
    pub fn job_views(&self) -> Vec<v2::JobView> {
        self.history().jobs(&v2::JobQuery::default()).unwrap().into_iter().rev().collect()
    }

    /// Each stored job as "destination stage", oldest first.
    pub fn stored_lines(&self) -> Vec<String> {
        self.sql("queue.db", "SELECT destination || ' ' || stage FROM jobs ORDER BY seq")
    }

    pub fn item_id(&self, key: &str) -> String {
        self.sql("items.db", &format!("SELECT id FROM items WHERE key = '{key}'")).remove(0)
    }

    pub fn verdicts(&self, key: &str) -> Vec<v2::VerdictResult> {
        self.history().why(&self.item_id(key)).unwrap().rules.iter().map(|verdict| verdict.result).collect()
    }

    /// Retries the job with this position, and leaves time to send it.
    pub fn retry_job(&self, position: usize) -> Result<Vec<String>, Error> {
        let retried = self.retry(&RetryTarget::Jobs { ids: vec![self.job_views()[position].id.clone()] });
        self.pass(SECOND);
        retried
    }

    /// Approves the job with this position, and leaves time to send it.
    pub fn approve_job(&self, position: usize, text: Option<&str>) -> Result<Vec<v2::JobView>, Error> {
        let ids = vec![self.job_views()[position].id.clone()];
        let approved = self.approve(&v2::ApproveTarget::Jobs { ids, text: text.map(str::to_owned) });
        self.pass(SECOND);
        approved
    }

    pub fn dismiss_job(&self, position: usize) {
        self.dismiss(&[self.job_views()[position].id.clone()]).unwrap();
    }
}
