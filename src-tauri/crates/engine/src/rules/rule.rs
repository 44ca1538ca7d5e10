//! A rule that is ready to run.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::branch::{Branch, MessageTemplates};
use super::condition::{Condition, Finding};
use super::spelling::composed;
use super::template::{Purpose, Template};
use super::{Attach, Limit, RuleDefinition, Subject, Vocabulary};
use crate::view::v2::{Verdict, VerdictResult};
use crate::{Cron, Item, cron};

/// The configuration key at fault, and why.
pub(crate) type Flaw = (&'static str, String);

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub definition: RuleDefinition,
    /// The names of its sources. The plan replaces each tag with the sources that have it.
    pub sources: Vec<String>,
    pub digest: Option<Cron>,
    pub limit: Option<Limit>,
    /// Never empty: a rule without `then` has one branch, made of its own keys.
    pub branches: Vec<Branch>,
    when: Option<Arc<Condition>>,
    dedupe: Option<Arc<Template>>,
    /// Its own keys, whatever its branches replace.
    templates: MessageTemplates,
}

impl Rule {
    /// Makes every check that needs only the rule itself. `item_words` are the names that its sources give.
    pub fn compile(definition: RuleDefinition, item_words: Vocabulary) -> Result<Self, Flaw> {
        check_steps(&definition)?;
        check_branches(&definition)?;
        if definition.dedupe_group.is_some() && definition.dedupe.is_none() {
            return Err(("dedupe_group", "it needs `dedupe`, such as \"{{ url }}\"".to_owned()));
        }
        let timezone = definition.timezone.as_deref();
        let zone = optional("timezone", &definition.timezone, cron::time_zone)?;
        let when = optional("when", &definition.when, |when| Condition::compile(when, &item_words, &zone))?;
        let dedupe = optional("dedupe", &definition.dedupe, |dedupe| {
            let template = Template::for_purpose(Purpose::Key, dedupe, &item_words, &zone)?;
            match template.is_constant() && !dedupe.trim().is_empty() {
                true => {
                    Err("it is the same for every item; write a template such as \"{{ url }}\"".to_owned())
                }
                false => Ok(template),
            }
        })?;

        let message_words = Vocabulary {
            steps: definition.via.clone(),
            items: definition.digest.is_some(),
            ..item_words.clone()
        };
        // Without steps, a digest's branch is chosen for each item as it is gathered.
        let branch_words = if definition.via.is_empty() { &item_words } else { &message_words };
        let templates = MessageTemplates::of_rule(&definition, &message_words, &zone)?;
        let mut branches = Vec::new();
        for (number, branch) in (1..).zip(&definition.then) {
            let in_branch = |(key, why): Flaw| ("then", format!("`{key}` of branch {number}: {why}"));
            let when = optional("when", &branch.when, |when| Condition::compile(when, branch_words, &zone));
            let when = when.map_err(in_branch)?;
            let templates = templates.replaced_by(branch, &message_words, &zone).map_err(in_branch)?;
            let approve = branch.approve.or(definition.approve).unwrap_or(false);
            branches.push(Branch::new(Some(number), when, branch.to.clone(), approve, templates));
        }
        if branches.is_empty() {
            let approve = definition.approve.unwrap_or(false);
            branches.push(Branch::new(None, None, definition.to.clone(), approve, templates.clone()));
        }

        Ok(Self {
            sources: definition.from.clone(),
            digest: optional("digest", &definition.digest, |digest| Cron::parse(digest, timezone))?,
            limit: optional("limit", &definition.limit, str::parse)?,
            branches,
            when: when.map(Arc::new),
            dedupe: dedupe.map(Arc::new),
            templates,
            definition,
        })
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn is_enabled(&self) -> bool {
        self.definition.enabled.unwrap_or(true)
    }

    /// Whether an item that it matches is kept from the rules after it.
    pub fn stops(&self) -> bool {
        self.definition.stop.unwrap_or(false)
    }

    /// Judges `when` alone, so the result is matched, not matched or failed.
    pub fn judge(&self, subject: &Subject) -> Verdict {
        let written = || self.definition.when.clone();
        let finding = self.when.as_ref().map_or(Ok(Finding::Holds), |when| when.evaluate(subject));
        let (result, detail, failed_part) = match finding {
            Ok(Finding::Holds) => (VerdictResult::Matched, written(), None),
            Ok(Finding::Fails { part }) => (VerdictResult::NotMatched, written(), part.map(str::to_owned)),
            Err(error) => (VerdictResult::Failed, Some(error), None),
        };
        Verdict { rule: self.name().to_owned(), result, detail, failed_part, duplicate_of: None }
    }

    /// `None` if the rule has no `dedupe`, or the item gives a blank value.
    pub fn dedupe_value(&self, subject: &Subject) -> Result<Option<String>, String> {
        let Some(template) = &self.dedupe else { return Ok(None) };
        let value = template.render_subject(subject).map_err(|error| format!("`dedupe`: {error}"))?;
        Ok(Some(composed(value.trim()).into_owned()).filter(|value| !value.is_empty()))
    }

    /// The first branch that holds.
    pub fn branch_for(&self, subject: &Subject) -> Result<Option<&Branch>, String> {
        for branch in &self.branches {
            if branch.holds(subject)? {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    pub fn branch(&self, number: Option<u32>) -> Option<&Branch> {
        self.branches.iter().find(|branch| branch.number == number)
    }

    /// The positions of the attachments that its steps get: those of its own `attach`.
    pub fn step_files(&self, item: &Item) -> Vec<usize> {
        self.templates.files(item)
    }

    /// The positions of the attachments that its steps or any of its branches would send.
    pub fn files_wanted(&self, item: &Item) -> Vec<usize> {
        let wanted: BTreeSet<usize> =
            self.branches.iter().flat_map(|branch| branch.files(item)).chain(self.step_files(item)).collect();
        wanted.into_iter().collect()
    }
}

/// Compiles the value of a key that may be left out.
pub(super) fn optional<T>(
    key: &'static str,
    value: &Option<String>,
    compile: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, Flaw> {
    value.as_deref().map(compile).transpose().map_err(|why| (key, why))
}

fn check_steps(rule: &RuleDefinition) -> Result<(), Flaw> {
    for (position, step) in rule.via.iter().enumerate() {
        if rule.via[..position].contains(step) {
            return Err(("via", format!("\"{step}\" is in `via` twice, but a step can run only once")));
        }
        if rule.to.contains(step) || rule.then.iter().any(|branch| branch.to.contains(step)) {
            return Err(("via", format!("\"{step}\" cannot be both in `via` and in `to`")));
        }
    }
    Ok(())
}

fn check_branches(rule: &RuleDefinition) -> Result<(), Flaw> {
    if !rule.to.is_empty() && !rule.then.is_empty() {
        let remedy = "make `to` a last branch without `when`";
        return Err(("then", format!("it cannot have both `to` and `then`; {remedy}")));
    }
    const NO_FILES: &str = "a digest carries no files, so it cannot have `attach`";
    let attaches_to_digest = |attach: &Option<Attach>| {
        rule.digest.is_some() && attach.as_ref().is_some_and(|attach| *attach != Attach::All(false))
    };
    if attaches_to_digest(&rule.attach) {
        return Err(("attach", NO_FILES.to_owned()));
    }
    for (number, branch) in (1..).zip(&rule.then) {
        let why = if branch.to.is_empty() {
            format!("branch {number} needs a destination in `to`")
        } else if branch.when.is_none() && number < rule.then.len() {
            format!("branch {} can never be taken, since branch {number} has no `when`", number + 1)
        } else if attaches_to_digest(&branch.attach) {
            format!("branch {number}: {NO_FILES}")
        } else {
            continue;
        };
        return Err(("then", why));
    }
    Ok(())
}
