//! The storefront's `actions` metric.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

#[derive(Clone, Default)]
pub(super) struct ActionCounter(Family<[(&'static str, &'static str); 1], Counter>);

impl ActionCounter {
    pub fn increment(&self, action: &'static str) {
        self.0.get_or_create(&[("action", action)]).inc();
    }

    pub fn register(&self, registry: &mut Registry) {
        let help = "What was done for buyers, and what failed";
        registry.register("actions", help, self.0.clone());
    }
}
