//! Rate limits that one edge keeps by itself. Those shared by all edges are kept by the gate.

use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use governor::clock::{Clock, DefaultClock};
use governor::state::keyed::DashMapStateStore;
use governor::{Quota, RateLimiter};

use crate::sale::Refusal;

/// Per buyer, on each edge. Every sign-out is remembered by all edges for half a day.
const SIGN_OUTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(20).expect("not zero");
/// One IPv6 customer has a whole /64.
const IPV6_CUSTOMER_MASK: u128 = u128::MAX << 64;

pub struct Limits {
    /// Per buyer and route, on each edge.
    pub per_second: NonZeroU32,
    /// Challenges, and paths, per buyer and sale, over all edges.
    pub per_minute: u8,
    /// Per address, on each edge.
    pub failures_per_minute: NonZeroU32,
}

struct Keyed<K: Hash + Eq + Clone>(RateLimiter<K, DashMapStateStore<K, RandomState>, DefaultClock>);

impl<K: Hash + Eq + Clone> Keyed<K> {
    fn new(quota: Quota) -> Self {
        Self(RateLimiter::dashmap_with_hasher(
            quota,
            RandomState::default(),
        ))
    }

    fn check(&self, key: &K) -> Result<(), Refusal> {
        self.0.check_key(key).map_err(|refused| {
            let wait = refused.wait_time_from(self.0.clock().now());
            Refusal::rate_limited(wait.as_millis() as u64)
        })
    }

    fn forget_idle(&self) {
        self.0.retain_recent();
        if self.0.is_empty() {
            self.0.shrink_to_fit();
        }
    }
}

pub(super) struct Limiters {
    /// By place in the route table; keyed by the buyer's fingerprint.
    routes: Vec<Keyed<u64>>,
    sign_outs: Keyed<u64>,
    failures: Keyed<IpAddr>,
}

impl Limiters {
    pub fn new(limits: &Limits, route_count: usize) -> Self {
        let per_route = || Keyed::new(Quota::per_second(limits.per_second));
        Self {
            routes: std::iter::repeat_with(per_route)
                .take(route_count)
                .collect(),
            sign_outs: Keyed::new(Quota::per_minute(SIGN_OUTS_PER_MINUTE)),
            failures: Keyed::new(Quota::per_minute(limits.failures_per_minute)),
        }
    }

    pub fn check_buyer(&self, route: usize, fingerprint: u64) -> Result<(), Refusal> {
        self.routes[route].check(&fingerprint)
    }

    pub fn check_sign_out(&self, fingerprint: u64) -> Result<(), Refusal> {
        self.sign_outs.check(&fingerprint)
    }

    pub fn count_failure(&self, address: IpAddr) -> Result<(), Refusal> {
        let customer = match address {
            IpAddr::V6(address) => {
                Ipv6Addr::from_bits(address.to_bits() & IPV6_CUSTOMER_MASK).into()
            }
            IpAddr::V4(_) => address,
        };
        self.failures.check(&customer)
    }

    /// governor keeps every key until it is told otherwise.
    pub fn forget_idle(&self) {
        self.routes.iter().for_each(Keyed::forget_idle);
        self.sign_outs.forget_idle();
        self.failures.forget_idle();
    }
}
