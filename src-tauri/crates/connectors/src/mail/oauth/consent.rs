//! Signing in through the browser: the code flow with PKCE and a loopback redirect (RFC 8252).

use std::collections::BTreeMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use url::{Url, form_urlencoded};
use waybill_engine::{Fault, FaultKind, SignIn};

use super::{Grant, Provider};

const LONGEST_SIGN_IN: Duration = Duration::from_secs(10 * 60);
const LONGEST_REQUEST: u64 = 64 << 10;

type Query = BTreeMap<String, String>;

struct Consent {
    grant: Arc<Grant>,
    listener: TcpListener,
    redirect: String,
    state: String,
    verifier: String,
}

impl Grant {
    pub async fn sign_in(self: Arc<Self>) -> Result<SignIn, Fault> {
        // With no keyring, the person should hear so before typing a password.
        self.secrets.load(&self.entry).await?;
        let consent = Consent::begin(self).await.map_err(cannot_listen)?;
        let url = consent.url().into();
        Ok(SignIn { url, done: Box::pin(consent.finish()) })
    }
}

impl Consent {
    async fn begin(grant: Arc<Grant>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        // Microsoft's registration form takes only the name.
        let host = if grant.client.provider == Provider::Microsoft { "localhost" } else { "127.0.0.1" };
        let redirect = format!("http://{host}:{}", listener.local_addr()?.port());
        Ok(Self { grant, listener, redirect, state: random()?, verifier: random()? })
    }

    fn url(&self) -> Url {
        let client = &self.grant.client;
        let mut url = client.auth_url.clone();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &client.id),
            ("redirect_uri", &self.redirect),
            ("scope", &client.scope),
            ("login_hint", &self.grant.user),
            ("state", &self.state),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&self.verifier))),
            ("code_challenge_method", "S256"),
        ]);
        if client.provider == Provider::Google {
            // Without these, a second sign-in brings no refresh token.
            url.query_pairs_mut().extend_pairs([("access_type", "offline"), ("prompt", "consent")]);
        }
        url
    }

    async fn finish(self) -> Result<(), Fault> {
        let Ok(answer) = timeout(LONGEST_SIGN_IN, self.answer()).await else {
            return Err(unfinished("The sign-in was not finished within 10 minutes"));
        };
        let (browser, query) = answer.map_err(cannot_listen)?;
        let result = match query.get("code") {
            Some(code) => {
                self.grant.secrets.conceal(code);
                self.grant.redeem(code, &self.verifier, &self.redirect).await
            }
            None => {
                let words = query.get("error_description").or(query.get("error"));
                Err(Fault { detail: words.cloned(), ..unfinished("Access was not granted") })
            }
        };
        let page = match &result {
            Ok(()) => "Waybill is signed in. You can close this page.".to_owned(),
            Err(fault) => format!("{}. {}", fault.cause, fault.remedy),
        };
        show(browser, "200 OK", &page).await;
        result
    }

    /// Waits for the request that carries our `state`. Browsers also ask for an icon, and open
    /// connections on which they never speak.
    async fn answer(&self) -> io::Result<(TcpStream, Query)> {
        let mut requests = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => requests.push(read_query(accepted?.0)),
                Some(request) = requests.next() => match request {
                    Ok((browser, query)) if query.get("state") == Some(&self.state) => return Ok((browser, query)),
                    Ok((browser, _)) => show(browser, "404 Not Found", "Waybill waits for another sign-in.").await,
                    Err(error) => tracing::debug!(%error, "a connection to the sign-in port broke"),
                },
            }
        }
    }
}

async fn read_query(mut browser: TcpStream) -> io::Result<(TcpStream, Query)> {
    let mut lines = BufReader::new((&mut browser).take(LONGEST_REQUEST)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    // Closing with the headers unread would reset the connection before the page is shown.
    while lines.next_line().await?.is_some_and(|line| !line.is_empty()) {}
    let query = request.split(' ').nth(1).and_then(|target| target.split_once('?')).unwrap_or_default().1;
    Ok((browser, form_urlencoded::parse(query.as_bytes()).into_owned().collect()))
}

async fn show(mut browser: TcpStream, status: &str, text: &str) {
    let head = "Content-Type: text/plain; charset=utf-8\r\nConnection: close";
    let reply = format!("HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len());
    // The window or the command shows the result too.
    if let Err(error) = browser.write_all(reply.as_bytes()).await {
        tracing::debug!(%error, "the browser left before the sign-in's last page");
    }
}

fn random() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

fn unfinished(cause: &str) -> Fault {
    Fault::new(FaultKind::SignIn, cause, "Sign in again, and allow access to mail.")
}

fn cannot_listen(error: io::Error) -> Fault {
    let remedy = "Let Waybill listen on this computer's own address, then sign in again.";
    Fault::setup("The browser's answer cannot be received", remedy).with_detail(error)
}
