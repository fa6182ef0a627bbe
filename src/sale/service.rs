//! The time in which buyers could not be served, and for which their deadlines stand still.

use super::Time;

/// One lane's record of service. It is served while a worker reaches both stores, and an edge
/// shows its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Service {
    pub served_at: Time,
    /// What all finished outages have added to deadlines.
    pub outage_ms: i64,
}

impl Service {
    /// A shorter silence cannot be told from a busy moment.
    pub const SHORTEST_OUTAGE_MS: i64 = 2000;
    /// After an outage, a shop that backs off tries again within a few times its length.
    const GRACE_PER_OUTAGE_MS: i64 = 3;
    const LONGEST_GRACE_MS: i64 = 30_000;

    fn current_outage_ms(self, now: Time) -> i64 {
        let silence_ms = now.0 - self.served_at.0;
        if silence_ms > Self::SHORTEST_OUTAGE_MS {
            silence_ms
        } else {
            0
        }
    }

    /// What outages have added to deadlines, the one under way included.
    pub fn lost_ms(self, now: Time) -> i64 {
        self.outage_ms + self.current_outage_ms(now)
    }

    /// No less than the grace of the last outage, if that has ended since `lost_ms` was read.
    pub fn most_grace_since(self, lost_ms: i64) -> i64 {
        (self.outage_ms - lost_ms).clamp(0, Self::LONGEST_GRACE_MS)
    }

    /// The time added to deadlines after an outage, in which shops and buyers try again.
    pub fn get_grace_ms(outage_ms: i64) -> i64 {
        (Self::GRACE_PER_OUTAGE_MS * outage_ms).min(Self::LONGEST_GRACE_MS)
    }

    /// Records a sign of life from `served_at`, which ends any outage.
    #[must_use]
    pub fn served(self, served_at: Time, now: Time) -> Self {
        let outage_ms = self.current_outage_ms(now);
        let grace_ms = Self::get_grace_ms(outage_ms);
        Self {
            served_at,
            outage_ms: self.outage_ms + outage_ms + grace_ms,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVED: Service = Service {
        served_at: Time(100_000),
        outage_ms: 7,
    };

    #[test]
    fn an_outage_counts_from_the_last_sign_of_life_and_is_followed_by_a_grace() {
        for (silence_ms, while_it_lasts, afterwards) in [
            (-5000, 0, 0),
            (2000, 0, 0),
            (3000, 3000, 12_000),
            (10_000, 10_000, 40_000),
            (3_600_000, 3_600_000, 3_630_000),
        ] {
            let now = Time(100_000 + silence_ms);
            assert_eq!(SERVED.lost_ms(now), 7 + while_it_lasts);
            assert_eq!(SERVED.served(now, now).lost_ms(now), 7 + afterwards);
        }
    }
}
