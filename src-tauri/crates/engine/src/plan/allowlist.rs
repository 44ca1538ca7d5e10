use std::collections::BTreeSet;

use phonenumber::country;

use super::folding;

/// Fewer digits make a short code, which has no country.
const SHORTEST_NUMBER: usize = 7;

/// Who may make a source's rules fire.
#[derive(Debug, Clone)]
pub(crate) struct Allowlist {
    entries: BTreeSet<String>,
    /// These are rejected even if `entries` has them.
    denied: BTreeSet<String>,
    spelling: Spelling,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Spelling {
    ServiceIds,
    /// Addresses, and phone numbers that are read as in this region.
    Addresses(Option<country::Id>),
}

impl Allowlist {
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a str>, spelling: Spelling) -> Self {
        let entries = entries.into_iter().map(|entry| spelling.canonical(entry)).collect();
        Self { entries, denied: BTreeSet::new(), spelling }
    }

    pub fn denying(self, entries: &[String]) -> Self {
        Self { denied: self.of(entries).entries, ..self }
    }

    pub fn allows(&self, sender: Option<&str>) -> bool {
        self.is_among(&self.entries, sender) && !self.denies(sender)
    }

    /// Whether the source's `deny` names the sender.
    pub fn denies(&self, sender: Option<&str>) -> bool {
        !self.denied.is_empty() && self.is_among(&self.denied, sender)
    }

    fn is_among(&self, entries: &BTreeSet<String>, sender: Option<&str>) -> bool {
        if entries.contains("*") {
            return true;
        }
        let Some(sender) = sender.map(|sender| self.spelling.canonical(sender)) else { return false };
        let domain = sender.rfind('@').filter(|at| *at > 0).map(|at| &sender[at..]);
        entries.contains(&sender) || domain.is_some_and(|domain| entries.contains(domain))
    }

    pub fn denies_anybody(&self) -> bool {
        !self.denied.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn same(&self, a: &str, b: &str) -> bool {
        self.spelling.canonical(a) == self.spelling.canonical(b)
    }

    /// A list of other entries, read the same way.
    pub fn of(&self, entries: &[String]) -> Self {
        Self::new(entries.iter().map(String::as_str), self.spelling)
    }

    pub fn without(&self, entries: &[String]) -> Self {
        Self { entries: &self.entries - &self.of(entries).entries, ..self.clone() }
    }
}

impl Spelling {
    fn canonical(self, written: &str) -> String {
        let text = written.trim().to_ascii_lowercase();
        let Self::Addresses(region) = self else { return text };
        let bare =
            text.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).map_or(&*text, |(_, bare)| bare);
        let bare = bare.trim_start_matches("mailto:").trim_start_matches("tel:");
        phone_number(bare, region).unwrap_or_else(|| folding::address(bare))
    }
}

fn phone_number(text: &str, region: Option<country::Id>) -> Option<String> {
    // Numbers copied from a contact card carry direction marks and unusual spaces and dashes.
    let is_filler =
        |c: char| c.is_whitespace() || "()-./".contains(c) || ('\u{2000}'..='\u{206f}').contains(&c);
    let dialled: String = text.chars().filter(|c| !is_filler(*c)).collect();
    let digits = dialled.strip_prefix('+').unwrap_or(&dialled);
    if !(SHORTEST_NUMBER..=20).contains(&digits.len()) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // The usual form needs no numbering plans, which take megabytes to load.
    if text.starts_with('+') && text == dialled {
        return Some(dialled);
    }
    let region = region.filter(|_| !dialled.starts_with('+'));
    let parsed = phonenumber::parse(region, &dialled).ok();
    Some(parsed.map_or(dialled, |number| number.format().mode(phonenumber::Mode::E164).to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(entries: &[&str], region: &str) -> Allowlist {
        Allowlist::new(entries.iter().copied(), Spelling::Addresses(region.parse().ok()))
    }

    #[test]
    fn a_number_matches_in_any_spelling_but_not_in_another_country() {
        let us = list(&["(202) 555-0100", "Pat@example.com"], "US");
        for sender in [
            "+12025550100",
            "1-202-555-0100",
            "\u{202a}+1 202\u{2011}555\u{a0}0100\u{202c}",
            "pat@EXAMPLE.com",
        ] {
            assert!(us.allows(Some(sender)), "{sender}");
        }
        assert!(!us.allows(Some("+442025550100")));
        assert!(list(&["+44 (0)20 7946 0000"], "US").allows(Some("+442079460000")));
        assert!(list(&["020 7946 0000"], "GB").allows(Some("+442079460000")));
    }

    #[test]
    fn a_domain_matches_only_itself() {
        let domain = list(&["@example.org"], "");
        assert!(domain.allows(Some("Backup <a@Example.org>")));
        for sender in
            ["a@badexample.org", "a@example.org.test", "a@mail.example.org", "a@example.org <b@c.test>"]
        {
            assert!(!domain.allows(Some(sender)), "{sender}");
        }
    }

    #[test]
    fn an_address_matches_in_any_case_form_and_encoding() {
        let spellings = [
            "josé@bücher.example",
            "JOSÉ@BÜCHER.example",
            "jose\u{301}@bu\u{308}cher.example",
            "José@XN--bcher-kva.example",
        ];
        for (entry, sender) in spellings.into_iter().flat_map(|a| spellings.map(|b| (a, b))) {
            let domain = entry.trim_start_matches(|c| c != '@');
            assert!(list(&[entry], "").allows(Some(sender)), "{entry} {sender}");
            assert!(list(&[domain], "").allows(Some(sender)), "{domain} {sender}");
        }
        assert!(list(&["νίκος@example.org"], "").allows(Some("ΝΊΚΟΣ@example.org")));
    }

    #[test]
    fn a_look_alike_does_not_match() {
        let allowed = list(&["kim@example.org", "@bank.example", "@bücher.example", "@strasse.example"], "");
        for sender in [
            "\u{212a}im@example.org",
            "kım@example.org",
            "kİm@example.org",
            "ｋim@example.org",
            "a@ban\u{212a}.example",
            "a@b\u{430}nk.example",
            "a@ｂank.example",
            "a@ba\u{ad}nk.example",
            "a@bank。example",
            "a@xn--bank-.example",
            "a@bucher.example",
            "a@xn--bcher-2pa.example",
            "a@straße.example",
        ] {
            assert!(!allowed.allows(Some(sender)), "{sender}");
        }
    }

    #[test]
    fn only_a_star_allows_an_item_without_a_sender() {
        assert!(list(&["*"], "").allows(None));
        assert!(!list(&["a@example.org"], "").allows(None));
        assert!(!list(&["a@example.org"], "").allows(Some("*")));
    }

    #[test]
    fn service_ids_are_not_phone_numbers() {
        let ids = Allowlist::new(["2025550100", "@bot:example.org"], Spelling::ServiceIds);
        assert!(ids.allows(Some("2025550100")) && ids.allows(Some("@bot:example.org")));
        assert!(!ids.allows(Some("12025550100")));
    }
}
