//! The arithmetic question. Its answer follows from the secret and the nonce, so it is neither
//! stored nor sent.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// Evenly spread over 0 to 99, so that a guess is right once in a hundred.
pub(super) fn answer(key: &[u8; 32], nonce: &[u8]) -> u64 {
    let hash = blake3::Hasher::new_keyed(key)
        .update(b"answer")
        .update(nonce)
        .finalize();
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("32 bytes")) % 100
}

fn question(answer: u64) -> String {
    let step = rand::random_range(2..=9);
    if answer > step && (answer + step > 99 || rand::random()) {
        format!("{}+{step}=", answer - step)
    } else {
        format!("{}-{step}=", answer + step)
    }
}

pub(super) fn question_picture(key: &[u8; 32], nonce: &[u8]) -> String {
    let mut url = String::from("data:image/png;base64,");
    STANDARD.encode_string(
        super::picture::draw(&question(answer(key, nonce))),
        &mut url,
    );
    url
}

pub(super) fn read_answer(answer: &Value) -> Option<u64> {
    let Value::String(typed) = answer else {
        return answer.as_u64();
    };
    let digits: String = typed.trim().chars().map(narrow).collect();
    digits.parse().ok()
}

/// Chinese keyboards type full-width digits.
fn narrow(typed: char) -> char {
    match typed {
        '０'..='９' => char::from(b'0' + (typed as u32 - '０' as u32) as u8),
        _ => typed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_question_works_out_to_its_answer() {
        for answer in (0..100).cycle().take(5000) {
            let text = question(answer);
            let (left, right) = text
                .trim_end_matches('=')
                .split_at(text.find(['+', '-']).unwrap());
            let (left, right): (i64, i64) = (left.parse().unwrap(), right.parse().unwrap());
            assert!(
                left + right == answer as i64 && left < 100,
                "{text} {answer}"
            );
        }
    }

    #[test]
    fn answers_are_read_as_people_type_them() {
        for typed in [
            serde_json::json!(42),
            " 42 ".into(),
            "042".into(),
            "４２".into(),
        ] {
            assert_eq!(read_answer(&typed), Some(42));
        }
    }
}
