//! The skill that is being run. Nothing changes it.

use crate::scan::code::text::Text;
use crate::scan::{Origin, Source};

/// A text file of the skill, as its path and content. Code may read it, and it may name the tools that are installed.
pub type File<'a> = (&'a str, &'a str);

pub struct Program<'a> {
    pub sources: &'a [Source<'a>],
    /// Every text file of the skill.
    pub bundle: &'a [File<'a>],
    scripts: Vec<usize>,
}

impl<'a> Program<'a> {
    pub fn new(sources: &'a [Source<'a>], bundle: &'a [File<'a>]) -> Self {
        let scripts = (0..sources.len()).filter(|unit| sources[*unit].origin == Origin::Script).collect();
        Self { sources, bundle, scripts }
    }

    /// The path of a source's file, as its code sees it.
    pub fn path_of(&self, unit: usize) -> Text {
        Text::literal(format!("./{}", self.sources[unit].file))
    }

    /// The sources that are whole files.
    pub fn scripts(&self) -> &[usize] {
        &self.scripts
    }
}
