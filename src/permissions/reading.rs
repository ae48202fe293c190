use super::declaration::Declaration;
use super::problem::Problem;

/// What a skill's PERMISSIONS.md turned out to be.
#[derive(Debug)]
pub enum Reading {
    Missing,
    /// Text for people, with no machine-readable declaration.
    Prose,
    Invalid(Vec<Problem>),
    Valid {
        declaration: Box<Declaration>,
        warnings: Vec<Problem>,
    },
}

impl Reading {
    pub fn declaration(&self) -> Option<&Declaration> {
        match self {
            Self::Valid { declaration, .. } => Some(declaration),
            _ => None,
        }
    }

    pub fn problems(&self) -> &[Problem] {
        match self {
            Self::Invalid(problems) | Self::Valid { warnings: problems, .. } => problems,
            Self::Missing | Self::Prose => &[],
        }
    }

    /// Its name in JSON reports.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Prose => "prose",
            Self::Invalid(_) => "invalid",
            Self::Valid { .. } => "valid",
        }
    }
}
