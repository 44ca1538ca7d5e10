//! Who logs in, and with what. IMAP and SMTP do this alike.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio_rustls::rustls::pki_types::ServerName;
use waybill_engine::{Fault, FaultKind, SignIn};

use super::oauth::{Grant, OauthSettings};
use crate::{Context, Secret, Secrets, SettingError};

pub struct Account {
    pub user: String,
    login: Login,
    secrets: Arc<dyn Secrets>,
}

enum Login {
    Password(Secret),
    Oauth(Arc<Grant>),
}

pub enum Credential {
    Password(String),
    Token(String),
}

impl Account {
    pub fn new(
        user: &str,
        password: Option<Secret>,
        oauth: Option<OauthSettings>,
        context: &Context,
    ) -> Result<Self, SettingError> {
        let user = user.trim().to_owned();
        if user.is_empty() || user.contains(char::is_control) {
            return Err(SettingError::new("user", "user must be a login name, usually the mail address"));
        }
        let login = match (password, oauth) {
            (Some(password), None) => Login::Password(password),
            (None, Some(oauth)) => Login::Oauth(Arc::new(oauth.grant(&user, context)?)),
            (None, None) => return Err(SettingError::new("password", "set either password or oauth")),
            (Some(_), Some(_)) => return Err(SettingError::new("oauth", "set password or oauth, not both")),
        };
        Ok(Self { user, login, secrets: context.secrets.clone() })
    }

    pub async fn credential(&self) -> Result<Credential, Fault> {
        match &self.login {
            Login::Password(secret) => self.secrets.reveal(secret).await.map(Credential::Password),
            Login::Oauth(grant) => grant.access_token(None).await.map(Credential::Token),
        }
    }

    /// What to try once more after a rejection. A token may just have ended early, and a password may have
    /// changed where it is kept. The same password is never tried twice, since that is what locks accounts.
    pub async fn second_try(&self, rejected: &Credential) -> Result<Option<Credential>, Fault> {
        let (Credential::Password(rejected) | Credential::Token(rejected)) = rejected;
        Ok(match &self.login {
            Login::Password(secret) => {
                let password = self.secrets.reveal_again(secret).await?;
                (password != *rejected).then_some(Credential::Password(password))
            }
            Login::Oauth(grant) => Some(Credential::Token(grant.access_token(Some(rejected.clone())).await?)),
        })
    }

    /// The SASL mechanism that carries a credential, and its one message.
    pub fn sasl(&self, credential: &Credential) -> (&'static str, String) {
        let user = &self.user;
        match credential {
            Credential::Password(password) => ("PLAIN", self.encode(&format!("\0{user}\0{password}"))),
            Credential::Token(token) => {
                ("XOAUTH2", self.encode(&format!("user={user}\x01auth=Bearer {token}\x01\x01")))
            }
        }
    }

    /// Base64, concealed like the secret in it, since servers quote lines that they do not like.
    pub fn encode(&self, secret: &str) -> String {
        let encoded = BASE64_STANDARD.encode(secret);
        self.secrets.conceal(&encoded);
        encoded
    }

    /// `words` are the server's. Microsoft's tell when no password or sign-in can help.
    pub fn rejected_by(&self, host: &str, words: &str) -> Fault {
        let (user, words) = (&self.user, words.to_lowercase());
        match self.login {
            Login::Password(_) if words.contains("basic authentication is disabled") => Fault::new(
                FaultKind::Credentials,
                format!("{host} takes no password for {user}"),
                "Set oauth in place of password, and sign in.",
            ),
            _ if words.contains("5.7.139") && !words.contains("credentials were incorrect") => Fault::setup(
                format!("SMTP sign-in is switched off for {user} at {host}"),
                "Have the administrator turn on Authenticated SMTP for this mailbox, then retry. \
                 For a personal Outlook account, set host to smtp-mail.outlook.com.",
            ),
            Login::Password(_) => Fault::new(
                FaultKind::Credentials,
                format!("{host} refused the login of {user}"),
                "Check the user name and store the right password, then retry. \
                 Gmail, iCloud and Fastmail take only an app password.",
            ),
            Login::Oauth(_) => Fault::new(
                FaultKind::SignIn,
                format!("{host} refused the sign-in of {user}"),
                format!("Sign in again as {user}, and check that the account allows IMAP and SMTP."),
            ),
        }
    }

    pub fn sign_in_entry(&self) -> Option<String> {
        match &self.login {
            Login::Oauth(grant) => Some(grant.entry.clone()),
            Login::Password(_) => None,
        }
    }

    pub async fn sign_in(&self) -> Result<SignIn, Fault> {
        match &self.login {
            Login::Oauth(grant) => grant.clone().sign_in().await,
            Login::Password(_) => Err(no_browser_sign_in()),
        }
    }
}

/// The provider turned the login down. A keyring that is locked is not that: it clears by itself.
pub fn is_rejection(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::Credentials | FaultKind::SignIn)
}

pub fn no_browser_sign_in() -> Fault {
    Fault::setup("This account does not sign in through a browser", "Set oauth in place of a password.")
}

pub fn no_starttls(host: &str) -> Fault {
    let remedy = "Use the server's TLS port with security = \"tls\". Nothing was sent unencrypted.";
    Fault::setup(format!("{host} does not offer STARTTLS"), remedy)
}

pub fn host(written: &str) -> Result<String, SettingError> {
    let host = written.trim().trim_matches(['[', ']']).to_lowercase();
    match ServerName::try_from(host.as_str()) {
        Ok(_) => Ok(host),
        Err(_) => Err(SettingError::new(
            "host",
            "host must be a name such as mail.example.org or an IP address, with no scheme or port",
        )),
    }
}
