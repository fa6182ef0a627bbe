//! Parses an e-mail address into the buyer whose mailbox it reaches.

use lettre::Address;

use crate::sale::{Buyer, normalize_domain};

pub(super) struct Identity {
    pub address: Address,
    pub buyer: Buyer,
}

impl Identity {
    /// Accepts only the plain form. Quotes, comments, routes and address literals would each give
    /// one mailbox more spellings.
    pub fn parse(input: &str) -> Option<Self> {
        let (local_part, domain) = input.trim().rsplit_once('@')?;
        let domain = normalize_domain(domain)?;
        let is_allowed = |character: char| {
            character.is_ascii_alphanumeric() || "._+-'=&#$/?^`{|}~*".contains(character)
        };
        if !local_part.chars().all(is_allowed) || !domain.contains('.') {
            return None;
        }
        let address = Address::new(local_part, domain).ok()?;
        let buyer = address.to_string().parse::<Buyer>().ok()?.to_mailbox();
        Some(Self { address, buyer })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_addresses_are_accepted() {
        let parse_buyer = |input| Identity::parse(input).map(|identity| identity.buyer.to_string());
        assert_eq!(
            parse_buyer(" Ann+x@Example.COM. ").unwrap(),
            "ann@example.com"
        );
        assert_eq!(
            parse_buyer("o'neil@bücher.example").unwrap(),
            "o'neil@xn--bcher-kva.example"
        );
        for invalid_input in [
            "ann",
            "ann@example",
            "\"ann\"@example.com",
            "ann%a.example@b.example",
            "ann@127.0.0.1",
            "a@b.example\r\nBcc: c@d.example",
            "a@b.example,c@d.example",
            "a..b@example.com",
        ] {
            assert_eq!(parse_buyer(invalid_input), None, "{invalid_input}");
        }
    }

    #[test]
    fn fuzzed_address_is_rejected_or_round_trips_as_a_safe_header() {
        crate::fuzz::fuzz(&["A.nn+x@GoogleMail.com", "bo@müller.example"], |text| {
            if let Some(Identity { address, buyer }) = Identity::parse(text) {
                let address = address.to_string();
                assert!(address.bytes().all(|byte| byte.is_ascii_graphic()));
                assert_eq!(Identity::parse(&address).unwrap().buyer, buyer);
            }
        });
    }
}
