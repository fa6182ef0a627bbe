//! What the doctor has found so far.

use std::fmt::Display;

const MAX_SKEW_MS: i64 = 500;

#[derive(Default)]
pub struct Findings {
    pub lines: Vec<String>,
    pub has_failure: bool,
}

impl Findings {
    /// A failure breaks a guarantee.
    pub fn require(&mut self, holds: bool, fact: impl Display, cure: impl Display) {
        self.note(holds, "FAIL", fact, cure);
        self.has_failure |= !holds;
    }

    pub fn advise(&mut self, holds: bool, fact: impl Display, cure: impl Display) {
        self.note(holds, "warn", fact, cure);
    }

    pub fn fail(&mut self, fact: impl Display, cure: impl Display) {
        self.require(false, fact, cure);
    }

    pub fn warn(&mut self, fact: impl Display, cure: impl Display) {
        self.advise(false, fact, cure);
    }

    fn note(&mut self, holds: bool, otherwise: &str, fact: impl Display, cure: impl Display) {
        self.lines.push(if holds {
            format!("ok    {fact}")
        } else {
            format!("{otherwise}  {fact}: {cure}")
        });
    }

    pub fn clock(&mut self, server: &str, skew_ms: i64) {
        let fact = format!("{server}: its clock is {skew_ms:+} ms from this machine's");
        self.require(skew_ms.abs() <= MAX_SKEW_MS, fact, "run NTP on both");
    }
}
