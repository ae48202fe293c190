use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization as _;

/// A relative, `/`-separated, NFC path that cannot leave its folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(String);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the path leaves its folder")]
    Escapes,
    #[error("the path has an empty or `.` part")]
    EmptyPart,
    #[error("the name holds a backslash or a control character")]
    Character,
    #[error("the path is not in Unicode normal form C")]
    NotNormal,
}

impl RelPath {
    /// The nearest valid path, under which an invalid name can be reported.
    pub fn lossy(text: &str) -> Self {
        let part = |part: &str| match part {
            "" | "." | ".." => "\u{fffd}".to_owned(),
            _ => part.replace(is_forbidden, "\u{fffd}").nfc().collect(),
        };
        Self(text.split('/').map(part).collect::<Vec<_>>().join("/"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The folders above this path, outermost first.
    pub fn parents(&self) -> impl Iterator<Item = &str> {
        self.0.match_indices('/').map(|(at, _)| &self.0[..at])
    }
}

fn is_forbidden(c: char) -> bool {
    c == '\\' || c.is_control()
}

/// Normalises to NFC, as names from a file system or an archive need.
impl FromStr for RelPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        if text.starts_with('/') || text.split('/').any(|part| part == "..") {
            Err(PathError::Escapes)
        } else if text.split('/').any(|part| part.is_empty() || part == ".") {
            Err(PathError::EmptyPart)
        } else if text.contains(is_forbidden) {
            Err(PathError::Character)
        } else if text.is_ascii() {
            Ok(Self(text.to_owned()))
        } else {
            Ok(Self(text.nfc().collect()))
        }
    }
}

/// Takes only the one spelling, as signed documents need.
impl TryFrom<String> for RelPath {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        let path: Self = text.parse()?;
        if path.0 == text { Ok(path) } else { Err(PathError::NotNormal) }
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_could_leave_or_confuse_are_refused() {
        for text in ["/etc/x", "../x", "a/../b", "", "a//b", "a/", "./a", "a\\b", "a\0", "a\nb"] {
            assert!(text.parse::<RelPath>().is_err(), "{text:?}");
            assert!(RelPath::lossy(text).as_str().parse::<RelPath>().is_ok(), "{text:?}");
        }
    }

    #[test]
    fn names_from_disk_are_normalised_and_signed_ones_must_be() {
        assert_eq!("e\u{301}".parse::<RelPath>().unwrap().as_str(), "é");
        assert_eq!(RelPath::try_from("e\u{301}".to_owned()), Err(PathError::NotNormal));
    }
}
