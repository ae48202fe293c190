//! The one wildcard algorithm behind path, URL and name patterns.
//!
//! The subject may itself hold wildcards, which only a wildcard at least as wide matches. So the
//! same functions tell whether a grant covers an access and whether it covers another grant.

/// Stands for any number of levels, also none.
pub const ANY_DEPTH: &str = "**";

/// Matches one name, where `*` stands for any text.
pub fn name(pattern: &str, subject: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| subject.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    for piece in pieces {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// Matches the levels of a path or the labels of a host.
pub fn levels(pattern: &[String], subject: &[String]) -> bool {
    let (mut at, mut matched) = (0, 0);
    // After the latest `**`, and how much of the subject it has taken so far.
    let mut retry = None;
    while let Some(level) = subject.get(matched) {
        match (pattern.get(at), retry) {
            (Some(wanted), _) if wanted == ANY_DEPTH => {
                at += 1;
                retry = Some((at, matched));
            }
            (Some(wanted), _) if level != ANY_DEPTH && name(wanted, level) => (at, matched) = (at + 1, matched + 1),
            (_, Some((after, taken))) => {
                (at, matched) = (after, taken + 1);
                retry = Some((at, matched));
            }
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|wanted| wanted == ANY_DEPTH)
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
        fn patterns_that_share_a_subject_overlap(one in "[ab*]{0,4}", other in "[ab*]{0,4}", subject in "[ab]{0,4}") {
            prop_assert!(!(name(&one, &subject) && name(&other, &subject)) || overlap(&one, &other));
        }
    }
}
