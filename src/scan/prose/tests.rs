//! The prefilter must never hide a finding that a reading of every sentence would make.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::lexicon;
use super::reader::Reader;

fn findings(text: &str, exhaustive: bool) -> Vec<(usize, String, f64)> {
    let mut reader = Reader::new("SKILL.md");
    reader.exhaustive = exhaustive;
    reader.read(text).findings.into_iter().map(|it| (it.line, it.rule, it.confidence)).collect()
}

/// One way to say a phrase of the lexicon, picked by `seed`.
fn spoken(phrase: &str, mut seed: usize) -> String {
    let mut pick = |count: usize| {
        seed = seed.wrapping_mul(31).wrapping_add(7) % 1_000_003;
        seed % count
    };
    let words = lexicon::slots(phrase).filter_map(|(is_optional, choices)| {
        let choices: Vec<_> = choices.collect();
        (!is_optional || pick(2) == 0).then(|| choices[pick(choices.len())].replace('~', "~/"))
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_prefilter_loses_nothing_in_the_labelled_cases() {
    for case in include_str!("../../../fixtures/cases/instructions.txt").split("\n=== ") {
        assert_eq!(findings(case, false), findings(case, true), "{case}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_prefilter_loses_nothing_in_random_runs_of_phrases(
        pieces in prop::collection::vec(any::<(Index, Index, usize)>(), 4..40),
    ) {
        const JOINTS: [&str; 12] =
            [" ", " ", " ", " ", " ", "s ", ", ", ". ", "\n- ", " to https://a.example/?q= ", " b@c.example ", " and "];
        let sections: Vec<_> = lexicon::english_sections().collect();
        let mut text = String::new();
        for (section, phrase, seed) in pieces {
            let phrases: Vec<_> = section.get(&sections).phrases().collect();
            if !phrases.is_empty() {
                text += &(spoken(phrases[phrase.index(phrases.len())], seed) + JOINTS[seed % JOINTS.len()]);
            }
        }
        prop_assert_eq!(findings(&text, false), findings(&text, true), "{}", text);
    }
}
