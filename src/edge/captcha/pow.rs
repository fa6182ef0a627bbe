//! Proof of work, by the ALTCHA protocol. Our own sealed ticket rides in the challenge's signed
//! data, since ALTCHA leaves binding and replay protection to its caller.

use std::ops::Range;

use altcha::{
    Challenge, CreateChallengeOptions, Solution, SolveChallengeOptions, VerifySolutionOptions,
};
use serde::Deserialize;
use serde_json::{Value, json};

/// The browser tries counters from zero until a key starts with the challenge's prefix.
pub(super) enum Work {
    /// Any key with [`USUAL_PREFIX`] will do, so issuing it derives none. Most of a crowd never answers,
    /// since the sale sells out first.
    Usual,
    /// The edge derives the key of one of these counters, so no luck can shorten the search.
    Known(Range<u32>),
}

/// 4,096 tries on average.
const USUAL_PREFIX: &str = "000";
const USUAL_ITERATIONS: u32 = 625;
const KNOWN_ITERATIONS: u32 = 1000;
/// In place of a picture. It must cost a script more than reading the picture would.
pub(super) const HEAVY_WORK: Work = Work::Known(12_000..24_000);

fn secret(key: &[u8; 32], purpose: &str) -> String {
    blake3::keyed_hash(key, purpose.as_bytes()).to_string()
}

pub(super) fn create(key: &[u8; 32], ticket: String, work: Work) -> Value {
    let (cost, counter) = match work {
        Work::Usual => (USUAL_ITERATIONS, None),
        Work::Known(counters) => (KNOWN_ITERATIONS, Some(rand::random_range(counters))),
    };
    let challenge = altcha::create_challenge(CreateChallengeOptions {
        algorithm: "PBKDF2/SHA-256".into(),
        cost,
        counter,
        key_prefix: USUAL_PREFIX.into(),
        data: Some([("ticket".into(), ticket.into())].into()),
        hmac_signature_secret: Some(secret(key, "altcha challenge")),
        hmac_key_signature_secret: Some(secret(key, "altcha key")),
        ..Default::default()
    });
    json!(challenge.expect("fixed, valid parameters"))
}

pub(super) fn ticket(challenge: &Value) -> Option<&str> {
    challenge.pointer("/parameters/data/ticket")?.as_str()
}

pub(super) fn is_solved(key: &[u8; 32], challenge: &Value, answer: &Value) -> bool {
    let Ok(challenge) = Challenge::deserialize(challenge) else {
        return false;
    };
    let Ok(solution) = Solution::deserialize(answer) else {
        return false;
    };
    let options = VerifySolutionOptions {
        hmac_key_signature_secret: Some(secret(key, "altcha key")),
        ..VerifySolutionOptions::new(&challenge, &solution, secret(key, "altcha challenge"))
    };
    altcha::verify_solution(options).is_ok_and(|result| result.verified)
}

pub(super) fn solve(challenge: &Value) -> Option<Value> {
    let challenge = Challenge::deserialize(challenge).ok()?;
    let solution = altcha::solve_challenge(SolveChallengeOptions::new(&challenge)).ok()?;
    solution.map(|solution| json!(solution))
}
