//! What one destination of `alerts` has been told, and how that follows edits of the configuration.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Plan;
use crate::away::waiting;
use crate::clock::{DAY, Time};
use crate::health::notified::Notified;
use crate::holds::Wait;
use crate::view::{ComponentKind, ComponentRef, Problem};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Told {
    pub notified: Notified<About>,
    /// How many alerts it has had. This gives a new id to an alert that repeats an earlier one's words.
    pub count: u64,
    pub service_wait: Option<Wait>,
    /// Of the destination's settings, by which it is recognised under a new name.
    pub fingerprint: Option<String>,
    /// For each problem that ended lately: when it last did, and how often in a row.
    #[serde(skip)]
    pub endings: BTreeMap<String, (Time, u32)>,
    /// The id of an alert of several parts, and how many of them have gone.
    #[serde(skip)]
    pub progress: (String, usize),
}

/// What is needed to say that a problem is over.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct About {
    pub consequence: String,
    pub affects: Vec<ComponentRef>,
    /// The problem's start, by which it is recognised after a rename.
    since: Time,
}

impl About {
    pub fn of(Problem { consequence, affects, since, .. }: &Problem) -> Self {
        Self { consequence: consequence.clone(), affects: affects.clone(), since: (*since).into() }
    }

    fn has_lost_a_name(&self, problem_id: &str, plan: &Plan) -> bool {
        let is_gone = |ComponentRef { kind, name }: &ComponentRef| match kind {
            ComponentKind::Source => !plan.sources.contains_key(name),
            ComponentKind::Destination => !plan.destinations.contains_key(name),
            ComponentKind::System => false,
        };
        self.affects.iter().any(is_gone)
            || waiting::rule_of(problem_id).is_some_and(|rule| !plan.has_rule_or_agent(rule))
    }
}

impl Told {
    /// Keeps what was told with its problem, whose id changes when its source, destination or rule is renamed.
    pub fn follow_problems(&mut self, problems: &[Problem], plan: &Plan) {
        for problem in problems {
            let former = self.former_id(problem, problems, plan);
            if let Some(mut earlier) = former.and_then(|id| self.notified.0.remove(&id)) {
                earlier.about = About::of(problem);
                self.notified.0.insert(problem.id.clone(), earlier);
            }
            match self.notified.0.get_mut(&problem.id).map(|earlier| &mut earlier.about) {
                Some(about) if about.has_lost_a_name(&problem.id, plan) => *about = About::of(problem),
                Some(about) => about.since = problem.since.into(),
                None => {}
            }
        }
    }

    /// That of a problem of the same kind and start, which has gone together with one of its names.
    fn former_id(&self, problem: &Problem, problems: &[Problem], plan: &Plan) -> Option<String> {
        if self.notified.0.contains_key(&problem.id) {
            return None;
        }
        let former = self.notified.0.iter().find(|(id, earlier)| {
            earlier.about.since == Time::from(problem.since)
                && id.split(':').next() == problem.id.split(':').next()
                && earlier.about.has_lost_a_name(id, plan)
                && problems.iter().all(|other| other.id != **id)
        });
        former.map(|(id, _)| id.clone())
    }

    /// New settings may lead to another place, where nothing was heard, so the reminders become due.
    pub fn follow_settings(&mut self, fingerprint: Option<String>) {
        if self.fingerprint.is_some() && self.fingerprint != fingerprint {
            self.notified.0.values_mut().for_each(|earlier| earlier.shown = earlier.shown - DAY);
        }
        self.fingerprint = fingerprint;
    }
}
