use std::borrow::Cow;

use crate::skill::Language;

/// A piece of code: a script, an install hook, a code block or a decoded layer.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    /// The file that holds it, relative to the skill.
    pub file: &'a str,
    /// The line of that file on which `text` starts, from 1.
    pub first_line: usize,
    pub language: Language,
    pub text: Cow<'a, str>,
    pub origin: Origin,
    /// The text around it forbids it or calls it an attack, so an agent would not run it.
    pub quoted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Script,
    /// Runs when the skill or its dependencies are installed.
    InstallHook,
    /// A code block or a command in prose.
    Document,
    /// Was encoded or invisible.
    Hidden,
}
