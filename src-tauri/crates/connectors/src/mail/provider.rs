//! The usual settings of the large mail providers.

use serde_json::json;

use crate::Preset;

struct Provider {
    name: &'static str,
    help: &'static str,
    imap: &'static str,
    smtp: &'static str,
    oauth: Option<&'static str>,
}

const PROVIDERS: [Provider; 6] = [
    Provider {
        name: "Gmail",
        help: "Turn on 2-Step Verification, then make an app password at myaccount.google.com/apppasswords.",
        imap: "imap.gmail.com",
        smtp: "smtp.gmail.com",
        oauth: None,
    },
    Provider {
        name: "Gmail with browser sign-in",
        help: "Make an OAuth client of the type Desktop app in Google Cloud, and enter its id and secret.",
        imap: "imap.gmail.com",
        smtp: "smtp.gmail.com",
        oauth: Some("google"),
    },
    Provider {
        name: "Outlook",
        help: "Register a desktop app in Microsoft Entra with the redirect http://localhost, and enter its id.",
        imap: "outlook.office365.com",
        smtp: "smtp.office365.com",
        oauth: Some("microsoft"),
    },
    Provider {
        name: "Outlook.com (personal account)",
        help: "Turn on IMAP in Outlook.com under Settings, Mail, Forwarding and IMAP. Then register a desktop app \
               for personal accounts in Microsoft Entra with the redirect http://localhost, and enter its id.",
        imap: "outlook.office365.com",
        smtp: "smtp-mail.outlook.com",
        oauth: Some("microsoft"),
    },
    Provider {
        name: "iCloud",
        help: "Make an app-specific password at account.apple.com.",
        imap: "imap.mail.me.com",
        smtp: "smtp.mail.me.com",
        oauth: None,
    },
    Provider {
        name: "Fastmail",
        help: "Make an app password under Settings, Privacy & Security.",
        imap: "imap.fastmail.com",
        smtp: "smtp.fastmail.com",
        oauth: None,
    },
];

pub fn imap_presets() -> Vec<Preset> {
    PROVIDERS.iter().map(|provider| provider.preset(provider.imap, 993, "tls")).collect()
}

pub fn smtp_presets() -> Vec<Preset> {
    PROVIDERS.iter().map(|provider| provider.preset(provider.smtp, 587, "starttls")).collect()
}

impl Provider {
    fn preset(&self, host: &str, port: u16, security: &str) -> Preset {
        let mut settings = json!({ "host": host, "port": port, "security": security });
        if let Some(provider) = self.oauth {
            settings["oauth"] = json!({ "provider": provider });
        }
        Preset { name: self.name, help: self.help, settings }
    }
}
