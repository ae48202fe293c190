//! File patterns: `*` is one level, `**` any number, and a trailing `/` a folder with all that it holds.

use std::fmt;

use unicode_normalization::UnicodeNormalization as _;

use crate::skill::glob::{self, ANY_DEPTH};

/// A normalised path, with or without wildcards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathPattern {
    pub root: Root,
    /// How far `..` leads above the root. No wildcard stands for that.
    pub up: usize,
    pub levels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    System,
    Home,
    /// The skill's folder, or the folder that it is run in.
    Relative,
}

impl PathPattern {
    pub fn new(text: &str) -> Self {
        let text: String = text.nfc().collect();
        let (first, rest) = text.split_once('/').unwrap_or((&text, ""));
        let (root, rest) = match first {
            "" => (Root::System, rest),
            "~" | "$HOME" | "${HOME}" => (Root::Home, rest),
            "{baseDir}" => (Root::Relative, rest),
            _ => (Root::Relative, text.as_str()),
        };
        let mut path = Self { root, up: 0, levels: Vec::new() };
        for level in rest.split('/').filter(|level| !matches!(*level, "" | ".")) {
            if level != ".." {
                path.levels.extend(glob::expand(level));
            } else if path.levels.pop().is_none() && root != Root::System {
                path.up += 1;
            }
        }
        if text.ends_with('/') {
            path.levels.push(ANY_DEPTH.into());
        }
        path.levels.dedup_by(|one, other| one == ANY_DEPTH && other == ANY_DEPTH);
        path
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.is_everything() || (self.starts_like(other) && glob::levels(&self.levels, &other.levels))
    }

    /// Whether `other`, whose wildcards stand for text that is not known, could turn out to be covered.
    pub fn may_cover(&self, other: &Self) -> bool {
        self.starts_like(other) && glob::overlap(&self.levels.join("/"), &other.levels.join("/"))
    }

    /// Whether `folder` must be listed to find what this pattern names.
    pub fn is_found_in(&self, folder: &Self) -> bool {
        self.starts_like(folder) && self.has_wildcard() && self.fixed_levels() == folder.levels
    }

    /// Whether `folder` must exist before what this pattern names can be made.
    pub fn is_made_under(&self, folder: &Self) -> bool {
        self.starts_like(folder) && self.fixed_levels().starts_with(&folder.levels)
    }

    /// The levels before the first wildcard.
    pub fn fixed_levels(&self) -> &[String] {
        &self.levels[..self.levels.iter().take_while(|level| !level.contains('*')).count()]
    }

    pub fn has_wildcard(&self) -> bool {
        self.fixed_levels().len() < self.levels.len()
    }

    /// Whether this is one named folder with all that it holds.
    pub fn is_whole_folder(&self) -> bool {
        self.levels[self.fixed_levels().len()..] == [ANY_DEPTH]
    }

    pub fn is_everything(&self) -> bool {
        self.root == Root::System && self.levels == [ANY_DEPTH]
    }

    fn starts_like(&self, other: &Self) -> bool {
        (self.root, self.up) == (other.root, other.up)
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = match self.root {
            Root::System if self.levels.is_empty() => vec!["", "."],
            Root::System => vec![""],
            Root::Home => vec!["~"],
            Root::Relative if self.up == 0 => vec!["."],
            Root::Relative => Vec::new(),
        };
        parts.extend(std::iter::repeat_n("..", self.up));
        parts.extend(self.fixed_levels().iter().map(String::as_str));
        if self.is_whole_folder() && self.levels.len() > 1 {
            parts.push("");
        } else {
            parts.extend(self.levels[self.fixed_levels().len()..].iter().map(String::as_str));
        }
        f.write_str(&parts.join("/"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::skill::glob::tests::seeded;

    fn covers(pattern: &str, path: &str) -> bool {
        PathPattern::new(pattern).covers(&PathPattern::new(path))
    }

    #[test]
    fn patterns_mean_what_the_format_says() {
        for (pattern, path, expected) in [
            ("~/data/*.csv", "~/data/a.csv", true),
            ("~/data/*.csv", "~/data/old/a.csv", false),
            ("~/data/**.csv", "~/data/old/a.csv", true),
            ("~/out/", "~/out/a/b", true),
            ("~/out/", "~/out", true),
            ("~/out/", "~/output", false),
            ("~/out", "~/out/a", false),
            ("~/out/*", "~/out/", false),
            ("~/out/", "~/out/../.ssh/id_rsa", false),
            ("~/**", "~/../other/notes", false),
            ("~/**", "/etc/passwd", false),
            ("./**", "../sibling", false),
            ("/**", "~/notes", true),
            ("~/work/**/.git/*", "~/work/.git/HEAD", true),
            ("~/work/**/.git/*", "~/work/a/b/.git/hooks/pre-push", false),
            ("$HOME/a", "~//./a", true),
            ("{baseDir}/state.json", "state.json", true),
            ("~/caf\u{e9}", "~/cafe\u{301}", true),
            ("~/[a]?", "~/ab", false),
        ] {
            assert_eq!(covers(pattern, path), expected, "{pattern} and {path}");
        }
    }

    const PATTERN: &str = r"(/(a|b|\*|a\*|\*b|\*\*)){1,4}";
    const PATH: &str = "(/(a|b|ab)){1,4}";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn paths_match_as_a_regular_expression_does(pattern in PATTERN, path in PATH) {
            let expression = pattern.replace("/**", "(/[^/]+){0,}").replace('*', "[^/]*");
            let oracle = regex::Regex::new(&format!("^{expression}$")).unwrap();
            prop_assert_eq!(covers(&pattern, &path), oracle.is_match(&path));
        }

        #[test]
        fn a_detour_changes_nothing(pattern in PATTERN, path in PATH, detour in r"/\.|/|/x/\.\.") {
            prop_assert_eq!(covers(&pattern, &format!("{detour}{path}")), covers(&pattern, &path));
        }

        #[test]
        fn a_wider_pattern_covers_all_that_a_narrower_one_does(wide in PATTERN, narrow in PATTERN, path in PATH) {
            prop_assert!(!(covers(&wide, &narrow) && covers(&narrow, &path)) || covers(&wide, &path));
        }

        #[test]
        fn a_pattern_reads_back_from_its_text(text in r"(~|\.|\.\.|a|)(/(a|~|\.\.|\*|\*\*)){1,4}/?") {
            let pattern = PathPattern::new(&text);
            prop_assert_eq!(&PathPattern::new(&pattern.to_string()), &pattern);
            prop_assert!(pattern.covers(&pattern));
        }
    }
}
