//! Damages good input, for the tests of parsers. `PROPTEST_CASES` tries more, and `FUZZ_SEED` others.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use crate::sale::testing::seeded;

/// What is special to some parser, or at the edge of some type.
const PIECES: &str = ", ; \t | \n \r \r\n \" ' \\ = : / @ . - + % %00 %ff ? & # [ ] { } \0 \u{feff} é İ ß 张 🎉 \
    0 -1 1e999 65536 4294967296 9223372036854775807 99999999999999999999999999999 null true";
const MOST_EDITS: usize = 6;

#[derive(Clone, Debug)]
enum Edit {
    Insert(&'static str),
    Delete(usize),
    Double(usize),
    Cut,
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let pieces: Vec<_> = PIECES.split(' ').chain([" "]).collect();
    let edit = prop_oneof![
        8 => select(pieces).prop_map(Edit::Insert),
        4 => (1_usize..8).prop_map(Edit::Delete),
        2 => (1_usize..40).prop_map(Edit::Double),
        1 => Just(Edit::Cut),
    ];
    prop::collection::vec((any::<Index>(), edit), 1..MOST_EDITS)
}

fn damaged(sample: &str, edits: Vec<(Index, Edit)>) -> String {
    let mut letters: Vec<char> = sample.chars().collect();
    for (place, edit) in edits {
        let at = place.index(letters.len() + 1);
        let span = |length: usize| at..letters.len().min(at + length);
        match edit {
            Edit::Insert(piece) => drop(letters.splice(at..at, piece.chars())),
            Edit::Delete(length) => drop(letters.drain(span(length))),
            Edit::Double(length) => {
                let copy = letters[span(length)].to_vec();
                letters.splice(at..at, copy);
            }
            Edit::Cut => letters.truncate(at),
        }
    }
    letters.into_iter().collect()
}

/// Fails with the least damage that makes `read` panic.
pub fn fuzz(samples: &[&str], read: impl Fn(&str)) {
    let mut config = seeded();
    if let Ok(seed) = std::env::var("FUZZ_SEED") {
        config.rng_seed = RngSeed::Fixed(seed.parse().expect("a number"));
    }
    let samples: Vec<String> = samples.iter().map(ToString::to_string).collect();
    let inputs = (select(samples), edits()).prop_map(|(sample, edits)| damaged(&sample, edits));
    let outcome = TestRunner::new(config).run(&inputs, |text| {
        read(&text);
        Ok(())
    });
    outcome.expect("a parser must refuse bad input, and not panic");
}
