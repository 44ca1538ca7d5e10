//! `waybill sign-in` for Matrix, which takes a password and no browser.

use std::io::{self, IsTerminal};

use serde_json::{Value, json};
use waybill_hub::connectors::MatrixSession;
use waybill_hub::engine::view::v2::ComponentRef;
use waybill_hub::{Client, ComponentDraft, Configuration, Edit, ErrorCode, Request, RequestError};

use super::LONGEST_SECRET;
use crate::output::remark;

/// A source and a destination of the same name and homeserver share one sign-in.
pub async fn sign_in(
    client: &mut Client,
    components: &[(ComponentRef, ComponentDraft)],
) -> Result<(), RequestError> {
    for sharing in components.chunk_by(|(_, one), (_, other)| homeserver(one) == homeserver(other)) {
        let homeserver = homeserver(&sharing[0].1);
        let (user, password) = read_credentials(homeserver).map_err(|error| {
            RequestError::invalid(format!("no user name and password were read: {error}"))
        })?;
        let session = MatrixSession::sign_in(homeserver, &user, &password).await?;
        for (stored, (component, draft)) in sharing.iter().enumerate() {
            if let Err(error) = store(client, component, draft, session.token()).await {
                if stored == 0
                    && let Err(fault) = session.sign_out().await
                {
                    remark(&format!("{fault}. Remove the session \"Waybill\" with a Matrix app."));
                }
                return Err(error);
            }
        }
        remark(&format!("{} has a new session, named Waybill.", session.user()));
        if session.expires() {
            remark("This homeserver lets every token expire, so you will have to sign in again.");
        }
    }
    Ok(())
}

fn homeserver(draft: &ComponentDraft) -> &str {
    draft.settings.get("homeserver").and_then(Value::as_str).unwrap_or_default()
}

/// From a pipe, the user name and the password are one line each.
fn read_credentials(homeserver: &str) -> io::Result<(String, String)> {
    let line = || {
        let mut line = String::new();
        io::BufRead::read_line(&mut io::Read::take(io::stdin().lock(), LONGEST_SECRET), &mut line)?;
        io::Result::Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
    };
    let (user, password) = if io::stdin().is_terminal() {
        remark(&format!("User name at {homeserver}:"));
        (line()?, rpassword::prompt_password("Password: ")?)
    } else {
        (line()?, line()?)
    };
    if user.trim().is_empty() || password.is_empty() {
        return Err(io::Error::other("give each on a line of its own"));
    }
    Ok((user.trim().to_owned(), password))
}

/// In the keyring. Only where there is none, a token that the file holds is replaced in the file.
async fn store(
    client: &mut Client,
    component: &ComponentRef,
    draft: &ComponentDraft,
    token: &str,
) -> Result<(), RequestError> {
    let old = draft.settings.get("token").unwrap_or(&Value::Null);
    if let Some(name) = old["keyring"].as_str() {
        return client.request(Request::SetSecret { name: name.to_owned(), value: token.to_owned() }).await;
    }
    match set_token(client, component, json!({ "new": token })).await {
        Ok(()) => remark("The token is in the keyring, and the configuration names it there."),
        Err(error) if error.code == ErrorCode::Keyring && old["hidden"] == true => {
            set_token(client, component, token.into()).await?;
            remark("No keyring could be used, so the token replaces the old one in the configuration.");
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Reads the configuration anew, since it may have been edited while the password was typed.
async fn set_token(client: &mut Client, component: &ComponentRef, token: Value) -> Result<(), RequestError> {
    let config: Configuration = client.request(Request::Configuration).await?;
    let revision = config.revision.clone();
    let found = super::named(config, &component.name).into_iter().find(|(each, _)| each == component);
    let (component, mut draft) = found
        .ok_or_else(|| RequestError::invalid(format!("\"{}\" was removed meanwhile", component.name)))?;
    draft.settings.insert("token".to_owned(), token);
    let edits = vec![Edit::SetComponent { component, draft }];
    client.request::<Configuration>(Request::Edit { revision, edits }).await.map(drop)
}
