//! One spelling for an address, whatever its letter case, Unicode form or IDN encoding.
//!
//! IDNA's own mapping is not used: it would let full-width letters and invisible marks pass for ASCII.

use icu_normalizer::ComposingNormalizerBorrowed;

const PUNYCODE_PREFIX: &str = "xn--";
const LONGEST_LABEL: usize = 63;

/// Takes an address, `@domain` or a name.
pub(super) fn address(written: &str) -> String {
    // The Greek final sigma is one letter with the other in a name, but not in a domain.
    let name = |name| letters(name).replace('ς', "σ");
    match written.rsplit_once('@') {
        Some((local, domain)) => {
            format!("{}@{}", name(local), domain.split('.').map(label).collect::<Vec<_>>().join("."))
        }
        None => name(written),
    }
}

fn label(written: &str) -> String {
    let label = letters(written);
    let encoded = label.strip_prefix(PUNYCODE_PREFIX).filter(|_| label.len() <= LONGEST_LABEL);
    // Punycode can also spell "example" or "BÜCHER", and is then the name of another domain.
    let is_proper = |decoded: &String| !decoded.is_ascii() && letters(decoded) == *decoded;
    encoded.and_then(idna::punycode::decode_to_string).filter(is_proper).unwrap_or(label)
}

fn letters(written: &str) -> String {
    let nfc = ComposingNormalizerBorrowed::new_nfc();
    // Unicode holds the Kelvin sign to be a "K", so a text that has such a sign keeps its spelling.
    let poses_as_ascii = |c: char| !c.is_ascii() && nfc.normalize(c.encode_utf8(&mut [0; 4])).is_ascii();
    if written.is_ascii() || written.chars().any(poses_as_ascii) {
        return written.to_ascii_lowercase();
    }
    nfc.normalize(&written.chars().flat_map(char::to_lowercase).collect::<String>()).into_owned()
}
