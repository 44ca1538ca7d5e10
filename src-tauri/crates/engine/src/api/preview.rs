//! What rules would do with recent items. Nothing is changed, sent or run.

use super::History;
use crate::rules::{Rule, digest_content};
use crate::view::v2::{DropReason, ItemQuery, JobRole, Preview, PreviewMessage, Verdict, VerdictResult};
use crate::{Error, Item, Plan, RuleDefinition};

impl History {
    /// A draft if given, or else the named rule or all of them. `limit` counts each source's items; 0 gives all.
    pub fn preview(
        &self,
        rule: Option<&str>,
        draft: Option<&RuleDefinition>,
        limit: u32,
    ) -> Result<Vec<Preview>, Error> {
        let plan = self.plan.clone();
        let rules = match (draft, rule) {
            (Some(draft), _) => {
                vec![plan.compile_rule(draft.clone()).map_err(|(_, why)| Error::Refused(why))?]
            }
            (None, Some(name)) => {
                vec![
                    plan.rule(name)
                        .cloned()
                        .ok_or_else(|| Error::Unknown(format!("there is no rule \"{name}\"")))?,
                ]
            }
            (None, None) => plan.rules.clone(),
        };
        let mut previews = Vec::new();
        for rule in &rules {
            let first = previews.len();
            for source in rule.spec.from.iter().filter_map(|name| plan.sources.get(name)) {
                let limit = (limit > 0).then_some(limit);
                let query = ItemQuery { source: Some(source.name.clone()), limit, ..ItemQuery::default() };
                let recent = self.find_items(&query, &[])?;
                for stored in recent {
                    if stored.has_content && stored.fate.reason != Some(DropReason::Unreadable) {
                        let allowed = source.allowlist.allows(stored.sender());
                        previews.push(preview(
                            &plan,
                            rule,
                            Item { source: source.name.clone(), ..stored.item },
                            allowed,
                        ));
                    }
                }
            }
            previews[first..].sort_by_key(|preview: &Preview| std::cmp::Reverse(preview.item.received));
        }
        Ok(previews)
    }
}

fn preview(plan: &Plan, rule: &Rule, item: Item, allowed: bool) -> Preview {
    let (verdict, matched) = rule.judge_with_text(&item);
    let mut verdict = Verdict::from(verdict);
    let mut messages = Vec::new();
    if matched.is_some() && allowed {
        let subject = match rule.digest {
            Some(_) => {
                Item { content: digest_content(&rule.spec.name, std::slice::from_ref(&item)), ..item.clone() }
            }
            None => item.clone(),
        };
        let result = rule.spec.via.as_ref().map(|via| format!("[the output of {via}]"));
        for (name, destination) in
            rule.spec.via.iter().chain(&rule.spec.to).filter_map(|name| plan.destinations.get_key_value(name))
        {
            match rule.text_for(name, &subject, result.as_deref()) {
                Ok(text) => messages.push(PreviewMessage {
                    destination: name.clone(),
                    parts: destination.connector.split(&text),
                    role: JobRole::Message,
                    branch: None,
                    only_if: None,
                    title: None,
                    html: None,
                    files: Vec::new(),
                    hold: None,
                    gathers: Vec::new(),
                }),
                Err(error) => (verdict.result, verdict.detail) = (VerdictResult::Failed, Some(error)),
            }
        }
    }
    Preview { item, allowed, verdict, messages }
}
