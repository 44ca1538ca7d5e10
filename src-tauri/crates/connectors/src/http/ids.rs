//! Tells an id from a key by its place, since both look random. An id must not be blanked: services repeat it in
//! their answers, and later steps need it.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

/// What follows such a name lets its holder in, even if it is called an id.
static GRANTS_ACCESS: LazyLock<Regex> = LazyLock::new(|| {
    let names = "access|alert|auth|beat|credential|hook|key|notif|pass|ping|push|secret|service|session|share\
                 |token|topic|trigger";
    Regex::new(&format!("(?i){names}")).expect("a valid pattern")
});

/// Such as `id`, `project_id` or `listId`.
pub(super) fn names_an_id(name: &str) -> bool {
    static ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("((^|[-_])(?i:u?u?ids?)|[a-z]I[dD]s?)$").expect("a valid pattern"));
    ID.is_match(name) && !GRANTS_ACCESS.is_match(name)
}

/// A plural, such as `projects`. In a REST API's path, an id follows it.
fn names_a_collection(segment: &str) -> bool {
    let is_word = segment.chars().all(|each| each.is_ascii_lowercase() || "-_".contains(each));
    is_word && segment.len() > 3 && segment.ends_with('s') && !GRANTS_ACCESS.is_match(segment)
}

pub(super) fn without_ids(url: &Url) -> Url {
    let segments: Vec<_> = url.path().split('/').collect();
    let path = segments.windows(2).filter(|pair| !names_a_collection(pair[0])).map(|pair| pair[1]);
    let is_id = |parameter: &str| parameter.split_once('=').is_some_and(|(name, _)| names_an_id(name));
    let query = url.query().unwrap_or_default().split('&').filter(|parameter| !is_id(parameter));
    let mut rest = url.clone();
    rest.set_path(&Vec::from_iter(path).join("/"));
    rest.set_query(Some(&Vec::from_iter(query).join("&")));
    rest
}
