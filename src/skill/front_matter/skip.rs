/// A fault for which OpenClaw leaves a skill out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error("it has no front matter")]
    NoFrontMatter,
    #[error("its front matter does not start on the first line")]
    NotOnFirstLine,
    #[error("its front matter has no closing `---`")]
    Unclosed,
    #[error("its front matter has the key `{key}` twice (line {line})")]
    DuplicateKey { key: String, line: usize },
    #[error("its front matter is not a YAML mapping")]
    NotAMapping,
    #[error("its front matter is not valid YAML (line {line}: {message})")]
    InvalidYaml { line: usize, message: String },
    /// YAML parsers disagree about this input, so OpenClaw's may well accept it.
    #[error("its front matter may not be valid YAML (line {line}: {message})")]
    DoubtfulYaml { line: usize, message: String },
    #[error("its front matter has no description")]
    NoDescription,
}

impl Skip {
    /// False if OpenClaw might load the skill after all, in which case it must count as loaded.
    pub fn is_certain(&self) -> bool {
        !matches!(self, Self::DoubtfulYaml { .. })
    }
}
