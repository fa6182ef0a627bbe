//! The normalization of e-mail addresses, for sign-in, lists, searches and erasure.
//!
//! A buyer's id is opaque unless it has an `@`. Then it has two normal forms:
//! - its *address*, in lower case and with an ASCII (punycode) domain;
//! - its *mailbox*, the address without a `+tag`, and at Gmail without dots.

use std::collections::BTreeSet;

use super::Buyer;

const GMAIL_DOMAIN: &str = "gmail.com";
const GMAIL_ALIAS_DOMAIN: &str = "googlemail.com";

/// `None` if `domain` is no valid domain name.
pub fn normalize_domain(domain: &str) -> Option<String> {
    match url::Host::parse(domain) {
        Ok(url::Host::Domain(domain)) => Some(domain.trim_end_matches('.').into()),
        _ => None,
    }
}

/// Spares the claim path any allocation for an id that has no other spelling.
fn is_only_spelling(id: &str) -> bool {
    let Some((local_part, domain)) = id.rsplit_once('@') else {
        return true;
    };
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'@' | b'.' | b'_' | b'-');
    id.bytes().all(is_plain)
        && !domain.ends_with('.')
        && !domain.contains("xn--")
        && domain != GMAIL_ALIAS_DOMAIN
        && !(domain == GMAIL_DOMAIN && local_part.contains('.'))
}

/// The spellings of an id besides the id itself.
#[derive(Debug, Default, PartialEq)]
pub struct Aliases {
    /// Of the same address. Member lists and block lists match them.
    pub addresses: Vec<Buyer>,
    /// Of its mailbox. Only block lists match them: a shop may have an account for each `+tag`,
    /// and one membership must not admit them all.
    pub mailboxes: Vec<Buyer>,
}

impl Buyer {
    /// `respell` gets the local part and the domain. A result that is too long for an id is dropped.
    fn map_parts(&self, respell: impl FnOnce(&str, &str) -> String) -> Self {
        let parts = self.as_str().rsplit_once('@');
        let parts = parts.filter(|_| !is_only_spelling(self.as_str()));
        let id = parts.and_then(|(local_part, domain)| respell(local_part, domain).try_into().ok());
        id.unwrap_or_else(|| self.clone())
    }

    #[must_use]
    pub fn to_address(&self) -> Self {
        self.map_parts(|local_part, domain| {
            let domain = normalize_domain(domain).unwrap_or_else(|| domain.into());
            format!("{local_part}@{domain}").to_lowercase()
        })
    }

    /// One spelling for all the addresses that reach a mailbox.
    #[must_use]
    pub fn to_mailbox(&self) -> Self {
        self.to_address().map_parts(|local_part, domain| {
            let untagged = match local_part.split_once('+') {
                Some((untagged, _)) if !untagged.is_empty() => untagged,
                _ => local_part,
            };
            match domain {
                // Without any local part, it would read as an entry for the whole domain.
                _ if !untagged.is_empty() && untagged.trim_matches('.').is_empty() => {
                    format!("{local_part}@{domain}")
                }
                GMAIL_DOMAIN | GMAIL_ALIAS_DOMAIN => {
                    format!("{}@{GMAIL_DOMAIN}", untagged.replace('.', ""))
                }
                _ => format!("{untagged}@{domain}"),
            }
        })
    }

    /// Its mailbox, if that differs from the id.
    pub fn find_distinct_mailbox(&self) -> Option<Self> {
        let mailbox = (!is_only_spelling(self.as_str())).then(|| self.to_mailbox());
        mailbox.filter(|mailbox| mailbox != self)
    }

    /// Version 0.2.0 stored the domains of list entries in Unicode if they were typed so.
    fn to_unicode_domain(&self) -> Self {
        self.map_parts(|local_part, domain| {
            format!("{local_part}@{}", idna::domain_to_unicode(domain).0)
        })
    }

    /// Whether this list entry counts as a member. The entry of their address would count them twice.
    pub fn is_mailbox(&self) -> bool {
        self.find_distinct_mailbox()
            .is_none_or(|mailbox| mailbox.to_unicode_domain() == *self)
    }

    pub fn list_aliases(&self) -> Aliases {
        if is_only_spelling(self.as_str()) {
            return Aliases::default();
        }
        let mut seen = BTreeSet::from([self.clone()]);
        let mut keep_new = |mut spellings: Vec<Self>| {
            spellings.retain(|spelling| seen.insert(spelling.clone()));
            spellings
        };
        let lowercase = self.map_parts(|_, _| self.as_str().to_lowercase());
        let address = self.to_address();
        let mailbox = self.to_mailbox();
        Aliases {
            addresses: keep_new(vec![lowercase, address.to_unicode_domain(), address]),
            mailboxes: keep_new(vec![mailbox.to_unicode_domain(), mailbox]),
        }
    }

    /// The id and all its aliases.
    pub fn list_spellings(&self) -> Vec<Self> {
        let Aliases {
            addresses,
            mailboxes,
        } = self.list_aliases();
        [vec![self.clone()], addresses, mailboxes].concat()
    }

    /// The list entry `@domain` for this id's domain.
    pub fn get_domain_entry(&self) -> Option<&str> {
        self.as_str()
            .rfind('@')
            .map(|index| &self.as_str()[index..])
    }

    /// As a list entry, whether it stands for every address at a domain.
    pub fn is_domain_entry(&self) -> bool {
        self.get_domain_entry() == Some(self.as_str())
    }

    /// As a list entry, `*@domain` means `@domain`.
    #[must_use]
    pub fn expand_wildcard(&self) -> Self {
        let entry = self
            .as_str()
            .strip_prefix('*')
            .and_then(|entry| entry.parse().ok());
        entry
            .filter(Self::is_domain_entry)
            .unwrap_or_else(|| self.clone())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sale::testing::seeded;

    fn parse_buyer(id: &str) -> Buyer {
        id.parse().unwrap()
    }

    #[test]
    fn addresses_of_one_mailbox_have_one_spelling() {
        for (input, mailbox) in [
            ("Ann.B+drop+2@Example.com", "ann.b@example.com"),
            ("A.n.n+x@GoogleMail.com", "ann@gmail.com"),
            ("jane.roe@gmail.com", "janeroe@gmail.com"),
            ("bo@BÜCHER.example.", "bo@xn--bcher-kva.example"),
            ("bo@bu\u{308}cher.example", "bo@xn--bcher-kva.example"),
            ("@Bücher.example", "@xn--bcher-kva.example"),
            ("+4930123@example.com", "+4930123@example.com"),
            ("...@gmail.com", "...@gmail.com"),
            ("User@No Domain", "user@no domain"),
            ("Customer+7", "Customer+7"),
        ] {
            assert_eq!(parse_buyer(input).to_mailbox().as_str(), mailbox);
        }
    }

    #[test]
    fn aliases_include_the_unicode_entries_of_the_previous_release() {
        let aliases = parse_buyer("bo+x@xn--bcher-kva.example").list_aliases();
        assert_eq!(aliases.addresses, ["bo+x@bücher.example"].map(parse_buyer));
        assert_eq!(
            aliases.mailboxes,
            ["bo@bücher.example", "bo@xn--bcher-kva.example"].map(parse_buyer)
        );
        assert!(parse_buyer("bo@bücher.example").is_mailbox());
    }

    #[test]
    fn only_a_whole_local_part_is_a_wildcard() {
        for (input, entry) in [
            ("*@a.example", "@a.example"),
            ("*a@a.example", "*a@a.example"),
            ("*", "*"),
        ] {
            assert_eq!(parse_buyer(input).expand_wildcard().as_str(), entry);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_spelling_has_the_same_mailbox(
            id in "[aB.+ü]{1,5}@(GMail[.]com|googlemail[.]com|gmail[.]com|bücher[.]example|xn--bcher-kva[.]example)[.]?",
        ) {
            let buyer = parse_buyer(&id);
            for spelling in buyer.list_spellings() {
                prop_assert_eq!(spelling.to_mailbox(), buyer.to_mailbox());
            }
        }
    }
}
