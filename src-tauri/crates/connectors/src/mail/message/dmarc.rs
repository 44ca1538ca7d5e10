//! Whether the user's own provider found that a mail passes DMARC.
//!
//! The verdict is an Authentication-Results header (RFC 8601), and any sender can write one. The
//! provider puts its own on top, so only the top counts, and only if it bears the provider's name.

use std::net::IpAddr;

use mail_parser::{Address, Message};

use super::raw_headers;

#[derive(Debug)]
pub struct Verifier {
    /// The provider's names. Their subdomains count too.
    names: Vec<String>,
    /// The provider spreads its results over several headers, and always gives one for DMARC.
    several_headers: bool,
}

impl Verifier {
    pub fn named(name: &str) -> Self {
        Self { names: vec![name.trim().to_lowercase()], several_headers: false }
    }

    /// `None` when neither the IMAP host nor the user name tells the provider's name.
    pub fn of_account(host: &str, user: &str) -> Option<Self> {
        let (names, several_headers) = match host {
            "imap.gmail.com" | "imap.googlemail.com" => (vec!["mx.google.com"], false),
            // Microsoft mostly leaves the name out.
            "outlook.office365.com" | "imap-mail.outlook.com" => (vec!["", "mx.microsoft.com"], false),
            "imap.mail.me.com" => (vec!["icloud.com"], true),
            "imap.fastmail.com" => (vec!["messagingengine.com"], true),
            _ => {
                let domain = ["imap.", "mail."].iter().find_map(|label| host.strip_prefix(label));
                let host = host.parse::<IpAddr>().is_err().then_some(host);
                let names = [domain.filter(|rest| rest.contains('.')).or(host), domain_of(user)];
                (names.into_iter().flatten().collect(), false)
            }
        };
        let names: Vec<_> = names.into_iter().map(str::to_lowercase).collect();
        (!names.is_empty()).then_some(Self { names, several_headers })
    }

    pub(super) fn vouches(&self, message: &Message, from: &str) -> bool {
        // With two authors, the provider may have judged the other one.
        let authors = message.from().into_iter().flat_map(Address::iter).count();
        let (Some(domain), 1, 1) = (domain_of(from), authors, raw_headers(message, "From").count()) else {
            return false;
        };
        raw_headers(message, "Authentication-Results")
            .take(if self.several_headers { usize::MAX } else { 1 })
            .map(bare)
            .take_while(|header| self.wrote(header))
            .find_map(|header| verdict(&header, &domain.to_lowercase()))
            == Some(Verdict::Pass)
    }

    fn wrote(&self, header: &str) -> bool {
        let first = header.split([';', ' ']).find(|word| !word.is_empty()).unwrap_or_default();
        let writer = if first.contains('=') { "" } else { first };
        let is_below = |name: &str| writer.strip_suffix(name).is_some_and(|rest| rest.ends_with('.'));
        self.names.iter().any(|name| writer == name || (!name.is_empty() && is_below(name)))
    }
}

#[derive(PartialEq)]
enum Verdict {
    Pass,
    Fail,
}

/// `None` when the header says nothing of DMARC. All that it says must agree.
fn verdict(header: &str, domain: &str) -> Option<Verdict> {
    let header = header.replace(" =", "=").replace("= ", "=");
    let verdicts = header.split(';').filter_map(|result| {
        let mut words = result.split_whitespace();
        let verdict = words.next()?.strip_prefix("dmarc=")?;
        let judged = words.find_map(|word| word.strip_prefix("header.from="));
        Some(verdict == "pass" && judged.is_none_or(|judged| domain_of(judged).unwrap_or(judged) == domain))
    });
    verdicts.reduce(|a, b| a && b).map(|all_pass| if all_pass { Verdict::Pass } else { Verdict::Fail })
}

/// In lower case, without the comments and quoted separators through which a sender's words get in.
fn bare(header: &[u8]) -> String {
    let (mut bare, mut depth, mut quoted) = (String::new(), 0_usize, false);
    let mut bytes = header.iter();
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' if depth == 0 => quoted = !quoted,
            b'(' if !quoted => depth += 1,
            b')' if !quoted && depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ if quoted && (byte.is_ascii_whitespace() || b";=".contains(&byte)) => bare.push('_'),
            _ if byte.is_ascii_whitespace() => bare.push(' '),
            _ => bare.push(byte.to_ascii_lowercase().into()),
        }
    }
    bare
}

fn domain_of(address: &str) -> Option<&str> {
    address.rsplit_once('@').map(|(_, domain)| domain).filter(|domain| !domain.is_empty())
}
