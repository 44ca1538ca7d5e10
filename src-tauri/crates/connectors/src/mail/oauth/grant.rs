//! A grant's tokens. The refresh token lives in the keyring, the access token only in memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use tokio::sync::Mutex;
use waybill_engine::{Fault, FaultKind};

use super::Client;
use crate::Secrets;
use crate::http::{self, Reply};
use crate::mail::digest;

/// A token is renewed this long before its end, so that it cannot end during a login.
const MARGIN: SignedDuration = SignedDuration::from_mins(1);

pub struct Grant {
    pub(super) client: Client,
    pub(super) user: String,
    pub(super) secrets: Arc<dyn Secrets>,
    /// The keyring entry. It depends on the token service, so that no other one is shown the token.
    pub entry: String,
    tokens: Arc<Mutex<Tokens>>,
}

#[derive(Default)]
struct Tokens {
    /// With its end by the wall clock, which also counts sleep.
    access: Option<(String, Timestamp)>,
    /// A refresh token that the keyring did not take. It may be the only one that still works.
    unsaved: Option<String>,
}

impl Grant {
    pub(super) fn new(client: Client, user: &str, secrets: Arc<dyn Secrets>) -> Self {
        let user = user.to_lowercase();
        let entry = format!("oauth-{}", digest([client.token_url.as_str(), &client.id, &user]));
        Self { tokens: shared_tokens(&entry), client, user, secrets, entry }
    }

    /// A token that is fresh, and is not the one that a server has just `rejected`.
    pub async fn access_token(self: &Arc<Self>, rejected: Option<String>) -> Result<String, Fault> {
        let grant = self.clone();
        // A task of its own: were the caller dropped half-way, a rotated refresh token would be lost.
        let task = tokio::spawn(async move { grant.current_or_renewed(rejected).await });
        task.await.map_err(|error| Fault::passing("Renewing the sign-in was cut short").with_detail(error))?
    }

    pub(super) async fn redeem(&self, code: &str, verifier: &str, redirect: &str) -> Result<(), Fault> {
        let mut tokens = self.tokens.lock().await;
        let form = [("code", code), ("code_verifier", verifier), ("redirect_uri", redirect)];
        self.request("authorization_code", &form, &mut tokens).await?;
        if tokens.unsaved.is_none() {
            let remedy = "Sign in again and allow offline access.";
            return Err(Fault::new(FaultKind::SignIn, "The provider gave no lasting access", remedy));
        }
        self.save(&mut tokens).await
    }

    async fn current_or_renewed(&self, rejected: Option<String>) -> Result<String, Fault> {
        let mut tokens = self.tokens.lock().await;
        self.save(&mut tokens).await?;
        tokens.access.take_if(|(token, end)| *end <= Timestamp::now() || rejected.as_ref() == Some(token));
        if let Some((token, _)) = &tokens.access {
            return Ok(token.clone());
        }
        let refresh = self.secrets.load(&self.entry).await?.ok_or_else(|| self.needs_sign_in())?;
        self.secrets.conceal(&refresh);
        let token = self.request("refresh_token", &[("refresh_token", &refresh)], &mut tokens).await?;
        self.save(&mut tokens).await?;
        Ok(token)
    }

    async fn save(&self, tokens: &mut Tokens) -> Result<(), Fault> {
        if let Some(refresh) = &tokens.unsaved {
            self.secrets.store(&self.entry, refresh).await?;
            tokens.unsaved = None;
        }
        Ok(())
    }

    async fn request(&self, kind: &str, form: &[(&str, &str)], tokens: &mut Tokens) -> Result<String, Fault> {
        let secret = match &self.client.secret {
            Some(secret) => Some(self.secrets.reveal(secret).await?),
            None => None,
        };
        let mut form = [form, &[("grant_type", kind), ("client_id", &self.client.id)]].concat();
        form.extend(secret.as_deref().map(|secret| ("client_secret", secret)));
        let request = http::request(Method::POST, self.client.token_url.clone(), http::TIMEOUT)?.form(&form);
        let reply = http::fetch(request, http::REPLY_LIMIT).await?;

        let body = reply.json();
        let token = |name: &str| {
            let token = body[name].as_str().filter(|token| !token.is_empty())?;
            self.secrets.conceal(token);
            Some(token.to_owned())
        };
        let (Some(access), refresh) = (token("access_token"), token("refresh_token")) else {
            return Err(self.refusal(&reply));
        };
        let life = SignedDuration::from_secs(body["expires_in"].as_i64().unwrap_or(3600).clamp(0, 86_400));
        tokens.access = Some((access.clone(), Timestamp::now() + (life - MARGIN)));
        // Google sends none when it renews: the stored one stays good.
        tokens.unsaved = refresh;
        Ok(access)
    }

    fn refusal(&self, reply: &Reply) -> Fault {
        let service = self.client.token_url.host_str().unwrap_or("The provider");
        let busy = Fault::passing(format!("{service} cannot renew the sign-in now"));
        reply.explain(match reply.json()["error"].as_str() {
            _ if reply.status.is_server_error() || reply.status == 429 => busy,
            Some("temporarily_unavailable" | "server_error") => busy,
            Some("invalid_grant" | "interaction_required" | "consent_required" | "login_required") => {
                self.needs_sign_in()
            }
            Some(_) => Fault::new(
                FaultKind::Credentials,
                format!("{service} does not accept the OAuth client"),
                "Check the client id, the client secret and the app's registration, then sign in again.",
            ),
            None => reply.fault(service),
        })
    }

    /// Names no component or server, so that all who share the grant show as one problem.
    fn needs_sign_in(&self) -> Fault {
        let remedy = "Sign in again. Whatever waited then goes on.";
        Fault::new(FaultKind::SignIn, format!("{} needs sign-in", self.user), remedy)
    }
}

/// All connectors of one grant renew it under one lock: with rotation, two at once would undo each other.
fn shared_tokens(entry: &str) -> Arc<Mutex<Tokens>> {
    static IN_USE: parking_lot::Mutex<BTreeMap<String, Weak<Mutex<Tokens>>>> =
        parking_lot::Mutex::new(BTreeMap::new());

    let mut in_use = IN_USE.lock();
    let tokens = in_use.get(entry).and_then(Weak::upgrade).unwrap_or_default();
    in_use.insert(entry.to_owned(), Arc::downgrade(&tokens));
    tokens
}
