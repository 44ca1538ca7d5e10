//! Tells a sign-in or error page from the page that was asked for, when both come with status 200.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;
use waybill_engine::Fault;

use crate::download::Downloaded;
use crate::markup::pattern;

const OR_ACCEPT: &str = "If it is what you want to watch, set `accept_any = true`.";
/// A longer text is an article about signing in, and no request to do so.
const LONGEST_PHRASE: usize = 200;

static SIGN_IN_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (^|[/.=]) ( (wp-|service|user[-_]?)? (log|sign)[-_]?(in|on) | sso | saml2? | oauth2? | auth
        | authorize | authenticate | sessions?/new | consent | captcha | anmeld(en|ung) ) ($|[/.&;])",
    )
});
static SIGN_IN_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^( (please,?\ |you\ (must|need\ to)\ |(user|member|customer|account)\ )? (sign|log)[-\ ]?(in|on)
            (\ (to|with|or)\ .*|\ (required|page|again|first))?
        | (your\ )?session\ (has\ )?(expired|timed\ out) | authentication\ required
        | (bitte\ )?(anmelden|einloggen) | anmeldung | connexion | se\ connecter | iniciar\ sesión | accedi
        | inloggen | logga\ in | ログイン | 登录 )$",
    )
});
static ERROR_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^( (error\ )?([45][0-9][0-9]\ )? ( (page\ )?not\ found | forbidden | unauthorized | access\ denied
            | too\ many\ requests | (internal\ )?(server\ )?error | bad\ gateway | gateway\ time-?out
            | (service\ )?(temporarily\ unavailable) | service\ unavailable )
        | error\ [45][0-9][0-9] | 404 | an\ error\ (has\ )?occurred | (oops,?\ )?something\ went\ wrong
        | (site\ )?(down\ for|under)\ maintenance | just\ a\ moment | attention\ required | robot\ check
        | are\ you\ a\ (robot|human) | seite\ nicht\ gefunden | page\ introuvable )$",
    )
});
/// Stands between the name of a page and that of its site.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r" [-–—·•»] |[|:!?…]|\.+( |$)"));

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    /// Its address or its words ask to sign in.
    AsksToSignIn,
    /// Its title names an error.
    Error,
    /// Many ordinary pages have one too, in a menu.
    PasswordField,
    /// One of the selection's several lines asks to sign in, as a line of a menu may.
    LineAsksToSignIn,
    /// A redirect led to another path.
    Redirected,
    /// A redirect led to a front page, or was not a permanent one.
    Diverted,
    /// The JSON has an `error` beside a selection that says nothing else.
    ErrorKey,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Signs(BTreeSet<Sign>);

impl Signs {
    pub fn of_redirects(asked: &Url, downloaded: &Downloaded) -> Self {
        let (mut signs, at) = (Self::default(), &downloaded.at);
        let is_sign_in = |url: &Url| {
            let subdomain = url.host_str().and_then(|host| host.split('.').next()).unwrap_or_default();
            SIGN_IN_ADDRESS.is_match(url.path()) || SIGN_IN_ADDRESS.is_match(subdomain)
        };
        let is_redirected = at.path().trim_end_matches('/') != asked.path().trim_end_matches('/');
        signs.note(Sign::AsksToSignIn, is_sign_in(at) && !is_sign_in(asked));
        signs.note(Sign::Redirected, is_redirected);
        signs.note(Sign::Diverted, is_redirected && (at.path() == "/" || downloaded.is_temporary));
        signs
    }

    pub fn note(&mut self, sign: Sign, holds: bool) {
        self.0.extend(holds.then_some(sign));
    }

    /// A page's title or its main heading.
    pub fn note_heading(&mut self, heading: &str) {
        self.note(Sign::AsksToSignIn, has_phrase(heading, &SIGN_IN_PHRASE));
        self.note(Sign::Error, has_phrase(heading, &ERROR_PHRASE));
    }

    /// All of a page's text. If it is short, its first line stands for the heading that such a page often lacks.
    pub fn note_whole_page(&mut self, text: &str) {
        let first_line = text.lines().next().filter(|_| text.len() <= LONGEST_PHRASE);
        self.note(Sign::Error, first_line.is_some_and(|line| has_phrase(line, &ERROR_PHRASE)));
    }

    /// The name of an error is left alone here, since it may be just what a status page is watched for.
    pub fn note_selection(&mut self, text: &str) {
        let sign = if text.contains('\n') { Sign::LineAsksToSignIn } else { Sign::AsksToSignIn };
        self.note(sign, has_phrase(text, &SIGN_IN_PHRASE));
    }

    /// Some signs count only if the `earlier` reply, which had another value, lacked them.
    pub fn check(&self, earlier: Option<&Self>, host: &str) -> Result<(), Fault> {
        let has = |sign| self.0.contains(&sign);
        let is_new = |sign| has(sign) && earlier.is_some_and(|earlier| !earlier.0.contains(&sign));
        let is_new_form = is_new(Sign::PasswordField) || has(Sign::PasswordField) && has(Sign::Redirected);
        let (what, remedy) = if has(Sign::AsksToSignIn) || is_new(Sign::LineAsksToSignIn) || is_new_form {
            (
                "a sign-in page",
                "Put a valid cookie or token in the source's headers, or sign in to this network.",
            )
        } else if has(Sign::Error) || is_new(Sign::ErrorKey) {
            (
                "an error page",
                "Open the address in a browser, and correct the source's `url` if it has moved.",
            )
        } else if is_new(Sign::Diverted) {
            ("another page, by a redirect", "Open the address in a browser, and correct the source's `url`.")
        } else {
            return Ok(());
        };
        Err(Fault::setup(
            format!("{host} answers with what looks like {what}"),
            format!("{remedy} {OR_ACCEPT}"),
        ))
    }
}

fn has_phrase(text: &str, phrases: &Regex) -> bool {
    let parts = || text.lines().flat_map(|line| SEPARATOR.split(line));
    text.len() <= LONGEST_PHRASE && parts().any(|part| phrases.is_match(part.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_by_whole_phrases() {
        for (heading, sign) in [
            ("Sign in to GitHub · GitHub", Some(Sign::AsksToSignIn)),
            ("Shop | Login", Some(Sign::AsksToSignIn)),
            ("Your session has expired.", Some(Sign::AsksToSignIn)),
            ("404 Not Found", Some(Sign::Error)),
            ("Just a moment...", Some(Sign::Error)),
            ("Page not found – Shop", Some(Sign::Error)),
            ("Login security: a short guide", None),
            ("Trial and Error - Books", None),
            ("Levi's 501", None),
        ] {
            let mut signs = Signs::default();
            signs.note_heading(heading);
            assert!(signs.0 == BTreeSet::from_iter(sign), "{heading}");
        }
    }

    #[test]
    fn an_address_asks_to_sign_in_by_a_whole_word() {
        for path in ["/login", "/users/sign_in", "/wp-login.php", "/ap/signin", "/v3/ServiceLogin", "sso"] {
            assert!(SIGN_IN_ADDRESS.is_match(path), "{path}");
        }
        for path in ["/authors/ann", "/espresso", "/blog/login-tips", "/design-in"] {
            assert!(!SIGN_IN_ADDRESS.is_match(path), "{path}");
        }
    }
}
