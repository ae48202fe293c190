use crate::scan::Rule;

/// A kind of harmful instruction.
pub struct Kind {
    pub rule: Rule,
    /// Whether keeping it from the user raises the score.
    pub worse_in_secret: bool,
    pub patterns: &'static [(f64, &'static str)],
}
