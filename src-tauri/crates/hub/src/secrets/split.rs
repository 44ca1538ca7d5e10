//! Keeps a secret that is too long for one keyring entry in several.
//!
//! A Windows credential holds 1,280 UTF-16 units, and a Microsoft refresh token can be longer. A secret
//! that fits is stored as it is. For a longer one, its entry holds an index that names the parts.

use keyring_core::api::CredentialStoreApi;
use keyring_core::{Entry, Error, Result};

use crate::config::fingerprint;

/// In bytes of UTF-8, which are never fewer than the units of UTF-16.
const LONGEST_PART: usize = 1280;
/// Nobody can type the first character, so no secret is mistaken for an index.
const INDEX_MARK: &str = "\u{1}waybill-parts ";
/// A new secret goes into the set of parts that is not in use, so an interrupted write leaves the old one.
const SETS: [&str; 2] = ["a", "b"];

pub struct SplitEntry<'a> {
    pub store: &'a dyn CredentialStoreApi,
    pub service: &'a str,
    pub name: &'a str,
}

impl SplitEntry<'_> {
    pub fn get_password(&self) -> Result<String> {
        loop {
            let stored = self.main()?.get_password()?;
            let Some((set, expected)) = read_index(&stored) else { return Ok(stored) };
            let secret = self.parts(set)?.concat();
            if fingerprint(secret.as_bytes()) == expected {
                return Ok(secret);
            }
            // A changed index means that another process replaced the secret during this read.
            if self.main()?.get_password()? == stored {
                return Err(Error::BadStoreFormat("a part of this long secret is missing".to_owned()));
            }
        }
    }

    pub fn set_password(&self, secret: &str) -> Result<()> {
        let main = self.main()?;
        if secret.encode_utf16().count() <= LONGEST_PART {
            main.set_password(secret)?;
            return self.remove_all_parts();
        }
        let stored = match main.get_password() {
            Err(Error::NoEntry | Error::BadEncoding(_)) => String::new(),
            stored => stored?,
        };
        let first_is_used = read_index(&stored).is_some_and(|(set, _)| set == SETS[0]);
        let [new, old] = if first_is_used { [SETS[1], SETS[0]] } else { SETS };
        self.remove_parts(new)?;
        let (mut rest, mut number) = (secret, 1);
        while !rest.is_empty() {
            let (part, after) = rest.split_at(rest.floor_char_boundary(LONGEST_PART));
            self.part(new, number)?.set_password(part)?;
            (rest, number) = (after, number + 1);
        }
        main.set_password(&format!("{INDEX_MARK}{new} {}", fingerprint(secret.as_bytes())))?;
        self.remove_parts(old)
    }

    pub fn delete_credential(&self) -> Result<()> {
        let deleted = self.main()?.delete_credential();
        self.remove_all_parts().and(deleted)
    }

    fn main(&self) -> Result<Entry> {
        self.store.build(self.service, self.name, None)
    }

    /// Under a service of its own, so that it cannot take the place of another secret.
    fn part(&self, set: &str, number: usize) -> Result<Entry> {
        self.store.build(&format!("{}-part-{set}{number}", self.service), self.name, None)
    }

    fn parts(&self, set: &str) -> Result<Vec<String>> {
        let mut parts = Vec::new();
        loop {
            match self.part(set, parts.len() + 1)?.get_password() {
                Err(Error::NoEntry) => return Ok(parts),
                part => parts.push(part?),
            }
        }
    }

    /// The last goes first, so that what an interruption leaves is found the next time.
    fn remove_parts(&self, set: &str) -> Result<()> {
        (1..=self.parts(set)?.len()).rev().try_for_each(|number| self.part(set, number)?.delete_credential())
    }

    fn remove_all_parts(&self) -> Result<()> {
        SETS.iter().try_for_each(|set| self.remove_parts(set))
    }
}

/// The set of parts, and the fingerprint of the whole secret.
fn read_index(stored: &str) -> Option<(&str, &str)> {
    stored.strip_prefix(INDEX_MARK)?.split_once(' ')
}

#[cfg(test)]
mod tests {
    use keyring_core::mock::{Cred, Store};

    use super::*;

    fn entry(store: &Store) -> SplitEntry<'_> {
        SplitEntry { store, service: "waybill", name: "mail" }
    }

    #[test]
    fn a_secret_that_fits_is_one_plain_entry() {
        let store = Store::new().unwrap();
        let (entry, plain) = (entry(&store), store.build("waybill", "mail", None).unwrap());
        plain.set_password("from the first release").unwrap();
        assert_eq!(entry.get_password().unwrap(), "from the first release");
        entry.set_password(&"é".repeat(1280)).unwrap();
        assert_eq!(plain.get_password().unwrap(), "é".repeat(1280));
    }

    #[test]
    fn each_part_fits_and_none_outlives_its_secret() {
        let store = Store::new().unwrap();
        let entry = entry(&store);
        let parts = || SETS.map(|set| entry.parts(set).unwrap()).concat();
        for (secret, count) in [("x".repeat(5000), 4), ("a😀".repeat(500), 2), ("short".to_owned(), 0)] {
            entry.set_password(&secret).unwrap();
            assert_eq!((entry.get_password().unwrap(), parts().len()), (secret, count));
            assert!(parts().iter().all(|part| part.encode_utf16().count() <= 1280));
        }
        entry.set_password(&"x".repeat(1281)).unwrap();
        entry.delete_credential().unwrap();
        assert!(parts().is_empty() && matches!(entry.get_password(), Err(Error::NoEntry)));
    }

    #[test]
    fn an_interrupted_write_leaves_the_old_secret_and_a_lost_part_is_an_error() {
        let store = Store::new().unwrap();
        let (entry, old) = (entry(&store), "o".repeat(3000));
        entry.set_password(&old).unwrap();
        let second = entry.part("b", 2).unwrap();
        second.as_any().downcast_ref::<Cred>().unwrap().set_error(Error::NoDefaultStore);
        assert!(entry.set_password(&"n".repeat(3000)).is_err());
        assert_eq!(entry.get_password().unwrap(), old);

        entry.part("a", 3).unwrap().delete_credential().unwrap();
        assert!(matches!(entry.get_password(), Err(Error::BadStoreFormat(_))));
    }
}
