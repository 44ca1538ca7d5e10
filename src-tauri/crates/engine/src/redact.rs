use parking_lot::RwLock;

use crate::{Fault, Outcome, Receipt};

/// Shorter values would blank ordinary words and numbers.
const SHORTEST: usize = 4;
const MAX_DETAIL: usize = 4000;

/// Blanks known secrets, since services and commands echo what they were given.
#[derive(Default)]
pub struct Redactor(RwLock<Vec<String>>);

impl Redactor {
    pub fn add(&self, secret: &str) {
        let (secret, mut secrets) = (secret.trim(), self.0.write());
        if secret.len() >= SHORTEST && !secrets.iter().any(|known| known == secret) {
            secrets.push(secret.to_owned());
            // Longest first, so that a secret that contains another goes whole.
            secrets.sort_by_key(|known| std::cmp::Reverse(known.len()));
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.read().iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }

    /// Makes a fault fit to be stored and shown.
    pub fn fault(&self, fault: Fault) -> Fault {
        let detail = fault.detail.map(|detail| {
            let detail = self.redact(&detail);
            match detail.char_indices().nth(MAX_DETAIL) {
                Some((end, _)) => format!("{}…", &detail[..end]),
                None => detail,
            }
        });
        Fault { cause: self.redact(&fault.cause), remedy: self.redact(&fault.remedy), detail, ..fault }
    }

    pub(crate) fn outcome(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Outcome::Delivered(Receipt { proof, output }) => Outcome::Delivered(Receipt {
                proof: self.redact(&proof),
                output: output.map(|text| self.redact(&text)),
            }),
            Outcome::Later(fault) => Outcome::Later(self.fault(fault)),
            Outcome::Refused(scope, fault) => Outcome::Refused(scope, self.fault(fault)),
            Outcome::InDoubt(fault) => Outcome::InDoubt(self.fault(fault)),
        }
    }
}
