//! Which keys lie together. All keys of a lane share one hash tag.

use bytes::Bytes;

use crate::sale::{Buyer, LANES, Lane};

/// Chosen so that lane n hashes to the middle of the nth sixteenth of Cluster's slots.
const HASH_TAGS: [&str; LANES] = [
    "0.13", "1.18", "2.20", "3.8", "4.67", "5.229", "6.43", "7.48", "8.24", "9.38", "10.48",
    "11.43", "12.1", "13.6", "14.278", "15.20",
];

pub fn key(lane: Lane, name: &str) -> Bytes {
    format!("flashsale:{{{}}}:{name}", HASH_TAGS[lane.index()]).into()
}

/// One of the storefront's, which are spread over the lanes.
pub fn storefront_key(name: &str) -> (Lane, Bytes) {
    let lane = Lane::of(name);
    (lane, key(lane, &format!("storefront:{name}")))
}

/// Under it, the storefront keeps where and in which language to write to this buyer.
pub fn contact_name(buyer: &Buyer) -> String {
    format!("contact:{}", blake3::hash(buyer.as_str().as_bytes()))
}
