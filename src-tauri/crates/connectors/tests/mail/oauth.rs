use serde_json::{Value, json};
use url::Url;
use waybill_engine::{Access, Fault, FaultKind};

use crate::servers::{Servers, assert_outcome};
use crate::support::delivery;

fn keys(servers: &Servers, provider: &str) -> Value {
    let url = servers.addresses["oauthUrl"].as_str().unwrap();
    let (auth, token) = (format!("{url}/authorize"), format!("{url}/token"));
    let oauth = json!({ "provider": provider, "client_id": "app", "auth_url": auth, "token_url": token });
    json!({ "password": null, "oauth": oauth })
}

async fn browse(url: &str) -> String {
    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    browser.get(url).send().await.unwrap().text().await.unwrap()
}

async fn sign_in(connector: &dyn Access) -> Result<(), Fault> {
    let sign_in = connector.sign_in().await?;
    let (page, done) = tokio::join!(browse(&sign_in.url), sign_in.done);
    assert_eq!(page.contains("is signed in"), done.is_ok(), "{page}");
    done
}

fn stored(servers: &Servers) -> Vec<String> {
    servers.home.secrets.keyring.lock().values().cloned().collect()
}

#[tokio::test]
async fn an_ended_grant_is_one_problem_and_one_sign_in_fixes_it() {
    let servers = Servers::start();
    let keys = keys(&servers, "google");
    let smtp = servers.smtp(keys.clone());
    assert_eq!(smtp.check().await.unwrap_err().kind, FaultKind::SignIn);
    sign_in(&*smtp).await.unwrap();
    let mut reader = servers.reader(keys).await;

    servers.ask("oauth.revoke");
    servers.ask("imap.kick");
    for subject in ["1", "2", "3", "4"] {
        servers.deliver(subject);
    }
    let fault = reader.try_sync().await.unwrap_err();
    assert_eq!((fault.kind, fault.cause.as_str()), (FaultKind::SignIn, "reader@example.test needs sign-in"));
    assert_outcome(&smtp.send(&delivery("Hello")).await, "destination refused", &fault.cause);

    sign_in(&*reader.source).await.unwrap();
    assert_eq!(reader.fired().await, ["1", "2", "3", "4"]);
    assert_outcome(&smtp.send(&delivery("Hello")).await, "delivered", "250");
}

#[tokio::test]
async fn rotated_tokens_are_stored_and_survive_restarts() {
    let servers = Servers::start();
    let keys = keys(&servers, "microsoft");
    sign_in(&*servers.source(keys.clone())).await.unwrap();
    for _restart in 0..2 {
        let (source, smtp) = (servers.source(keys.clone()), servers.smtp(keys.clone()));
        for _hour in 0..2 {
            let (imap, smtp) = tokio::join!(source.check(), smtp.check());
            imap.and(smtp).unwrap();
            servers.ask("oauth.expire");
        }
    }
    let issued: Vec<String> = serde_json::from_value(servers.ask("oauth.issued")).unwrap();
    // A pair for the sign-in, and one for each hour, which both connectors share.
    assert_eq!(issued.len(), 2 * 5);
    assert_eq!(stored(&servers), issued[9..]);
    assert!(issued.iter().all(|token| servers.home.secrets.concealed.lock().contains(token)));
}

#[tokio::test]
async fn no_failed_or_tokenless_renewal_loses_the_grant() {
    let servers = Servers::start();
    let keys = keys(&servers, "google");
    sign_in(&*servers.source(keys.clone())).await.unwrap();
    let grant = stored(&servers);
    for (status, body, kind, outcome) in [
        (503, json!({}), FaultKind::Passing, "later"),
        (400, json!({ "error": "temporarily_unavailable" }), FaultKind::Passing, "later"),
        (400, json!({ "error": "interaction_required" }), FaultKind::SignIn, "destination refused"),
        (401, json!({ "error": "invalid_client" }), FaultKind::Credentials, "destination refused"),
    ] {
        servers.call("oauth.behave", json!({ "failure": [status, body] }));
        assert_eq!(servers.source(keys.clone()).check().await.unwrap_err().kind, kind, "{body}");
        assert_outcome(&servers.smtp(keys.clone()).send(&delivery("Hello")).await, outcome, "");
    }
    servers.call("oauth.behave", json!({ "rotating": false }));
    servers.source(keys).check().await.unwrap();
    assert_eq!(stored(&servers), grant);
}

#[tokio::test]
async fn a_sign_in_ignores_other_requests_and_reports_a_denial() {
    let servers = Servers::start();
    let sign_in = servers.source(keys(&servers, "google")).sign_in().await.unwrap();
    let url = Url::parse(&sign_in.url).unwrap();
    let value = |name| url.query_pairs().find(|(key, _)| key == name).unwrap().1;
    assert_eq!([value("code_challenge_method"), value("access_type")], ["S256", "offline"]);
    let (back, state) = (value("redirect_uri"), value("state"));
    let browser = async {
        assert!(browse(&format!("{back}/?code=stale&state=other")).await.contains("another sign-in"));
        browse(&format!("{back}/?error=access_denied&state={state}")).await
    };
    let (page, done) = tokio::join!(browser, sign_in.done);
    assert!(page.contains("not granted") && stored(&servers).is_empty());
    assert_eq!(done.unwrap_err().detail.as_deref(), Some("access_denied"));
}
