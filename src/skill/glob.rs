//! The one wildcard algorithm behind path, URL and name patterns.
//!
//! The subject may itself hold wildcards, which only a wildcard at least as wide matches. So the
//! same functions tell whether a grant covers an access and whether it covers another grant.

/// Stands for any number of levels, also none.
pub const ANY_DEPTH: &str = "**";

/// Matches one name, where `*` stands for any text.
pub fn name(pattern: &str, subject: &str) -> bool {
    matches(pattern.as_bytes(), subject.as_bytes(), |wanted| *wanted == b'*', u8::eq)
}

/// Matches one name as a shell does, where `?` also stands for one byte.
pub fn shell_name(pattern: &str, subject: &str) -> bool {
    matches(
        pattern.as_bytes(),
        subject.as_bytes(),
        |wanted| *wanted == b'*',
        |wanted, it| wanted == it || *wanted == b'?',
    )
}

/// Matches the levels of a path or the labels of a host.
pub fn levels(pattern: &[String], subject: &[String]) -> bool {
    matches(pattern, subject, |wanted| wanted == ANY_DEPTH, |wanted, level| level != ANY_DEPTH && name(wanted, level))
}

fn matches<T>(pattern: &[T], subject: &[T], is_wild: impl Fn(&T) -> bool, fits: impl Fn(&T, &T) -> bool) -> bool {
    let (mut at, mut matched) = (0, 0);
    // After the latest wildcard, and how much of the subject it has taken so far.
    let mut retry = None;
    while let Some(part) = subject.get(matched) {
        match (pattern.get(at), retry) {
            (Some(wanted), _) if is_wild(wanted) => {
                at += 1;
                retry = Some((at, matched));
            }
            (Some(wanted), _) if fits(wanted, part) => (at, matched) = (at + 1, matched + 1),
            (_, Some((after, taken))) => {
                (at, matched) = (after, taken + 1);
                retry = Some((at, matched));
            }
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(is_wild)
}

/// Whether some text could match both, if each `*` stood for anything.
pub fn overlap(one: &str, other: &str) -> bool {
    fn ends(text: &str) -> Option<(&str, &str)> {
        Some((text.split_once('*')?.0, text.rsplit_once('*')?.1))
    }
    match (ends(one), ends(other)) {
        (Some((head, tail)), Some((other_head, other_tail))) => {
            (head.starts_with(other_head) || other_head.starts_with(head))
                && (tail.ends_with(other_tail) || other_tail.ends_with(tail))
        }
        _ => name(one, other) || name(other, one),
    }
}

/// Splits one written level into those it means: `**.csv` is `**` and then `*.csv`.
pub fn expand(level: &str) -> Vec<String> {
    match (level.strip_prefix(ANY_DEPTH), level.strip_suffix(ANY_DEPTH)) {
        (Some(_), _) if level.bytes().all(|byte| byte == b'*') => vec![ANY_DEPTH.into()],
        (Some(rest), _) => vec![ANY_DEPTH.into(), format!("*{rest}")],
        (_, Some(rest)) => vec![format!("{rest}*"), ANY_DEPTH.into()],
        _ => vec![level.into()],
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    pub fn seeded() -> ProptestConfig {
        ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn names_match_as_a_regular_expression_does(pattern in "[ab*]{0,6}", subject in "[ab]{0,6}") {
            let oracle = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
            prop_assert_eq!(name(&pattern, &subject), oracle.is_match(&subject));
        }

        #[test]
        fn a_shell_takes_a_question_mark_for_one_letter(pattern in "[ab*?]{0,6}", subject in "[ab]{0,6}") {
            let oracle = regex::Regex::new(&format!("^{}$", pattern.replace('?', ".").replace('*', ".*"))).unwrap();
            prop_assert_eq!(shell_name(&pattern, &subject), oracle.is_match(&subject));
        }

        #[test]
        fn patterns_that_share_a_subject_overlap(one in "[ab*]{0,4}", other in "[ab*]{0,4}", subject in "[ab]{0,4}") {
            prop_assert!(!(name(&one, &subject) && name(&other, &subject)) || overlap(&one, &other));
        }
    }
}
