//! OAuth for Gmail and Microsoft, with the user's own client id.

mod consent;
mod grant;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

pub use grant::Grant;

use crate::http::{self, Address};
use crate::{Context, Secret, SettingError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OauthSettings {
    #[schemars(title = "Provider")]
    provider: Provider,
    /// The id of the app that you registered with the provider.
    #[schemars(title = "Client id")]
    client_id: String,
    /// Google gives one with the client id. Microsoft needs none.
    #[schemars(title = "Client secret")]
    client_secret: Option<Secret>,
    /// For a Microsoft app that belongs to one organisation: that organisation's id.
    #[schemars(title = "Tenant", extend("x-advanced" = true))]
    tenant: Option<String>,
    /// Replaces the provider's sign-in page.
    #[schemars(title = "Authorisation address", extend("x-advanced" = true))]
    auth_url: Option<Address>,
    /// Replaces the provider's token service.
    #[schemars(title = "Token address", extend("x-advanced" = true))]
    token_url: Option<Address>,
    /// Replaces the provider's scopes for IMAP and SMTP.
    #[schemars(title = "Scope", extend("x-advanced" = true))]
    scope: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Provider {
    Google,
    Microsoft,
}

/// The app that the user registered, and where it signs in.
struct Client {
    provider: Provider,
    id: String,
    secret: Option<Secret>,
    auth_url: Url,
    token_url: Url,
    scope: String,
}

impl OauthSettings {
    pub fn grant(self, user: &str, context: &Context) -> Result<Grant, SettingError> {
        let id = self.client_id.trim().to_owned();
        if id.is_empty() {
            return Err(SettingError::new("oauth.client_id", "client_id is empty"));
        }
        let tenant = self.tenant.as_deref().unwrap_or("common");
        let microsoft = |end| format!("https://login.microsoftonline.com/{tenant}/oauth2/v2.0/{end}");
        // One grant covers both protocols, so that a source and a destination need one sign-in.
        let (auth_url, token_url, scope) = match self.provider {
            Provider::Google => (
                "https://accounts.google.com/o/oauth2/v2/auth".to_owned(),
                "https://oauth2.googleapis.com/token".to_owned(),
                "https://mail.google.com/",
            ),
            Provider::Microsoft => (
                microsoft("authorize"),
                microsoft("token"),
                "offline_access https://outlook.office.com/IMAP.AccessAsUser.All \
                 https://outlook.office.com/SMTP.Send",
            ),
        };
        let client = Client {
            provider: self.provider,
            id,
            secret: self.client_secret,
            auth_url: endpoint("oauth.auth_url", self.auth_url, &auth_url)?,
            token_url: endpoint("oauth.token_url", self.token_url, &token_url)?,
            scope: self.scope.unwrap_or_else(|| scope.to_owned()),
        };
        Ok(Grant::new(client, user, context.secrets.clone()))
    }
}

fn endpoint(key: &str, written: Option<Address>, usual: &str) -> Result<Url, SettingError> {
    match written {
        Some(Address(url)) => Ok(url),
        None => http::parse_url(usual).map_err(|message| SettingError::new(key, message)),
    }
}
