//! What routing and dispatch need while they know only one step and no branches.

use super::{Rule, Subject, digest_entry_text, step_text};
use crate::view::{Verdict, VerdictResult, v2};
use crate::{Answer, Item};

impl Rule {
    /// The verdict and, on a match, the text for [`Self::first_stops`].
    pub fn judge_with_text(&self, item: &Item) -> (Verdict, Option<String>) {
        let v2::Verdict { rule, result, detail, .. } = self.judge(&Subject::new(item));
        let (result, detail, text) = match result {
            v2::VerdictResult::Matched => match self.first_text(item) {
                Ok(text) => (VerdictResult::Matched, detail, Some(text)),
                Err(error) => (VerdictResult::Failed, Some(error), None),
            },
            v2::VerdictResult::Failed => (VerdictResult::Failed, detail, None),
            _ => (VerdictResult::NotMatched, detail, None),
        };
        (Verdict { rule, result, detail }, text)
    }

    /// The destinations that a match goes to first.
    pub fn first_stops(&self) -> &[String] {
        self.spec.via.as_ref().map_or(&self.spec.to, std::slice::from_ref)
    }

    /// Whether a job's text can only be made after the job was queued.
    pub fn is_staged(&self) -> bool {
        self.spec.via.is_some() || self.digest.is_some()
    }

    fn first_text(&self, item: &Item) -> Result<String, String> {
        match (&self.digest, &self.spec.via) {
            (Some(_), _) => Ok(digest_entry_text(item)),
            (None, Some(via)) => self.text_for(via, item, None),
            (None, None) => self.message(item, None),
        }
    }

    /// `item` is the digest's own, if the rule gathers. `result` is the output of its `via`.
    pub fn text_for(&self, destination: &str, item: &Item, result: Option<&str>) -> Result<String, String> {
        match self.spec.via.as_deref() == Some(destination) {
            true => Ok(step_text(&Subject::new(item))),
            false => self.message(item, result),
        }
    }

    pub fn message(&self, item: &Item, result: Option<&str>) -> Result<String, String> {
        let step = self.spec.via.clone().unwrap_or_default();
        let answers = Vec::from_iter(result.map(|text| Answer { step, text: text.to_owned() }));
        Ok(self.branches[0].message(&Subject::after(item, &answers))?.text)
    }
}
