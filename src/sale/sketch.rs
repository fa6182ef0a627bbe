//! Counts distinct buyers to within about one per cent in 16 KiB, and names none: a HyperLogLog.

const INDEX_BITS: u32 = 14;
pub const REGISTERS: usize = 1 << INDEX_BITS;
const HIGHEST_RANK: usize = (u64::BITS - INDEX_BITS + 1) as usize;

/// What one buyer says to a sketch: that a register is at least so high.
#[derive(Clone, Copy)]
pub struct Mark {
    pub register: u16,
    pub rank: u8,
}

impl Mark {
    pub fn of(fingerprint: u64) -> Self {
        let rest = fingerprint << INDEX_BITS | 1 << (INDEX_BITS - 1);
        Self {
            register: (fingerprint >> (u64::BITS - INDEX_BITS)) as u16,
            rank: rest.leading_zeros() as u8 + 1,
        }
    }

    pub fn to_bytes(self) -> [u8; 3] {
        let [high, low] = self.register.to_be_bytes();
        [high, low, self.rank]
    }

    pub fn all_in(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks().0.iter().map(|&[high, low, rank]| Self {
            register: u16::from_be_bytes([high, low]),
            rank,
        })
    }
}

/// The marks that an edge has gathered for one item; item 0 is for buyers who had named none.
pub struct Refused {
    pub sale_uid: i64,
    pub item: u16,
    pub marks: Vec<u8>,
}

/// Stored as its bytes.
#[derive(Clone)]
pub struct Sketch(pub Vec<u8>);

impl Default for Sketch {
    fn default() -> Self {
        Self(vec![0; REGISTERS])
    }
}

impl Sketch {
    pub fn note(&mut self, Mark { register, rank }: Mark) {
        if let Some(held) = self.0.get_mut(usize::from(register)) {
            *held = rank.max(*held);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(held, rank)| *held = (*rank).max(*held));
    }

    /// By Ertl's estimator (2017), which needs no correction for small counts. Its term for counts
    /// near 2^64 is left out.
    pub fn count(&self) -> u64 {
        let mut with_rank = [0.0; HIGHEST_RANK + 1];
        for rank in &self.0 {
            with_rank[usize::from(*rank).min(HIGHEST_RANK)] += 1.0;
        }
        let registers = REGISTERS as f64;
        if with_rank[0] == registers {
            return 0;
        }
        let filled = with_rank[1..]
            .iter()
            .rev()
            .fold(0.0, |sum, count| (sum + count) / 2.0);
        let mut power = with_rank[0] / registers;
        let mut empty = power;
        for doublings in 0..u64::BITS as i32 {
            power *= power;
            empty += power * 2_f64.powi(doublings);
        }
        (registers * registers / (2.0 * 2_f64.ln() * (filled + registers * empty))).round() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sale::Buyer;

    #[test]
    fn the_count_is_within_three_per_cent_at_every_size() {
        let mut sketch = Sketch::default();
        assert_eq!(sketch.count(), 0);
        for count in 1..=300_000_u64 {
            let buyer: Buyer = format!("buyer-{count}").parse().unwrap();
            let sent = Mark::of(buyer.fingerprint()).to_bytes().repeat(2);
            Mark::all_in(&sent).for_each(|mark| sketch.note(mark));
            if count.is_power_of_two() || count % 20_000 == 0 {
                assert!(
                    sketch.count().abs_diff(count) <= count * 3 / 100,
                    "{count}: {}",
                    sketch.count()
                );
            }
        }
    }
}
