//! SMTP's commands and replies, as far as being logged in. Libraries hide at which step a connection
//! broke, and that is what tells "not sent" from "may have been sent".

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use waybill_engine::{Fault, Outcome, Scope};

use crate::mail::account::{Account, Credential, is_rejection, no_starttls};
use crate::mail::wire::{Security, Server, Wire};

const REPLY_LIMIT: usize = 64 << 10;

pub struct Conversation {
    pub wire: Wire,
    /// The lines of the reply to EHLO, in upper case.
    extensions: Vec<String>,
}

pub struct Reply {
    pub code: u16,
    pub lines: Vec<String>,
}

/// The mail was not sent.
pub enum Unsent {
    Later(Fault),
    Refused(Scope, Fault),
}

impl Conversation {
    pub async fn open(
        server: &Server,
        account: Option<&Account>,
        patience: Duration,
    ) -> Result<Self, Unsent> {
        let login = match account {
            Some(account) => Some((account, account.credential().await?)),
            None => None,
        };
        let mut smtp = Self { wire: Wire::connect(server, patience).await?, extensions: Vec::new() };
        let greeting = smtp.reply().await?;
        greeting.expect(2, Scope::Destination, || smtp.unwelcome())?;
        smtp.introduce().await?;
        if server.security == Security::Starttls {
            if !smtp.offers("STARTTLS") {
                return Err(Unsent::Refused(Scope::Destination, no_starttls(&server.host)));
            }
            smtp.ask("STARTTLS").await?.expect(2, Scope::Destination, || no_starttls(&server.host))?;
            smtp.wire = smtp.wire.encrypt(server).await?;
            smtp.introduce().await?;
        }
        if let Some((account, credential)) = login {
            smtp.log_in(account, &credential).await?;
        }
        Ok(smtp)
    }

    pub async fn ask(&mut self, command: &str) -> Result<Reply, Fault> {
        self.wire.send_line(command).await?;
        self.reply().await
    }

    /// Only a courtesy: whatever happened has happened, so the reply is not waited for.
    pub async fn quit(mut self) {
        if let Err(fault) = self.wire.send_line("QUIT").await {
            tracing::debug!(%fault, "the mail server left before QUIT");
        }
    }

    pub fn offers(&self, extension: &str) -> bool {
        self.extensions.iter().any(|line| line.split(' ').next() == Some(extension))
    }

    /// The largest mail that the server takes, in bytes, if it says (RFC 1870).
    pub fn size_limit(&self) -> Option<u64> {
        let limit = self.extensions.iter().find_map(|line| line.strip_prefix("SIZE ")?.trim().parse().ok());
        limit.filter(|limit| *limit > 0)
    }

    fn offers_login_by(&self, mechanism: &str) -> bool {
        let lists = self.extensions.iter().filter_map(|line| line.strip_prefix("AUTH"));
        lists.flat_map(|list| list.split([' ', '='])).any(|offered| offered == mechanism)
    }

    async fn introduce(&mut self) -> Result<(), Unsent> {
        // Not the computer's name, which would end up in every mail's headers.
        let mut reply = self.ask("EHLO [127.0.0.1]").await?;
        if matches!(reply.code, 500 | 502) {
            reply = self.ask("HELO [127.0.0.1]").await?;
        }
        reply.expect(2, Scope::Destination, || self.unwelcome())?;
        self.extensions = reply.lines.iter().skip(1).map(|line| line.to_uppercase()).collect();
        Ok(())
    }

    async fn log_in(&mut self, account: &Account, credential: &Credential) -> Result<(), Unsent> {
        let mut reply = self.present(account, credential).await?;
        if reply.code >= 500
            && let Some(renewed) = account.second_try(credential).await?
        {
            reply = self.present(account, &renewed).await?;
        }
        reply.expect(2, Scope::Destination, || account.rejected_by(&self.wire.host, &reply.to_string()))
    }

    async fn present(&mut self, account: &Account, credential: &Credential) -> Result<Reply, Unsent> {
        let (mechanism, message) = account.sasl(credential);
        let lines = match credential {
            // XOAUTH2 rejects with a challenge, which wants an empty answer.
            _ if self.offers_login_by(mechanism) => {
                vec![format!("AUTH {mechanism} {message}"), String::new()]
            }
            Credential::Password(password) if self.offers_login_by("LOGIN") => {
                vec!["AUTH LOGIN".to_owned(), BASE64_STANDARD.encode(&account.user), account.encode(password)]
            }
            _ => {
                let cause = format!("{} does not offer this kind of login", self.wire.host);
                let remedy = "Check security and whether it wants a password or oauth. \
                              For a server that needs no login, leave user out.";
                return Err(Unsent::Refused(Scope::Destination, Fault::setup(cause, remedy)));
            }
        };
        let mut reply = self.ask(&lines[0]).await?;
        for line in &lines[1..] {
            if reply.code == 334 {
                reply = self.ask(line).await?;
            }
        }
        Ok(reply)
    }

    async fn reply(&mut self) -> Result<Reply, Fault> {
        let (mut bytes, mut lines) = (Vec::new(), Vec::new());
        loop {
            let start = bytes.len();
            self.wire.read_line(&mut bytes, REPLY_LIMIT).await?;
            let line = String::from_utf8_lossy(bytes[start..].trim_ascii_end());
            let Some(code @ 200..600) = line.get(..3).and_then(|digits| digits.parse().ok()) else {
                let cause = format!("{} does not answer in SMTP", self.wire.host);
                return Err(Fault::setup(cause, "Check the port and its kind of security.").with_detail(line));
            };
            lines.push(line.get(4..).unwrap_or_default().to_owned());
            if line.get(3..4) != Some("-") {
                return Ok(Reply { code, lines });
            }
        }
    }

    fn unwelcome(&self) -> Fault {
        let remedy = "Check the host and port, and that this network may use the server, then retry.";
        Fault::setup(format!("{} refused the connection", self.wire.host), remedy)
    }
}

impl Reply {
    /// Passes a reply whose first digit is `class`. A 5xx is the `refusal`, and all else may pass later.
    pub fn expect(&self, class: u16, scope: Scope, refusal: impl FnOnce() -> Fault) -> Result<(), Unsent> {
        match self.code / 100 {
            digit if digit == class => Ok(()),
            5 => Err(Unsent::Refused(scope, refusal().with_detail(self))),
            _ => Err(Unsent::Later(Fault::passing("The mail server asks to try later").with_detail(self))),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.500}", self.code, self.lines.join(" "))
    }
}

impl From<Fault> for Unsent {
    fn from(fault: Fault) -> Self {
        if is_rejection(&fault) { Self::Refused(Scope::Destination, fault) } else { Self::Later(fault) }
    }
}

impl From<Unsent> for Fault {
    fn from(unsent: Unsent) -> Self {
        let (Unsent::Later(fault) | Unsent::Refused(_, fault)) = unsent;
        fault
    }
}

impl From<Unsent> for Outcome {
    fn from(unsent: Unsent) -> Self {
        match unsent {
            Unsent::Later(fault) => Self::Later(fault),
            Unsent::Refused(scope, fault) => Self::Refused(scope, fault),
        }
    }
}
