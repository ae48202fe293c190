//! Picks the sources that are worth parsing.

use crate::scan::Source;

/// Whether a piece of code could play any part in a finding.
pub fn worth_reading(code: &str) -> bool {
    !code.is_empty()
}

/// The sources to run, in order.
pub fn choose(sources: &[Source<'_>]) -> Vec<usize> {
    (0..sources.len()).collect()
}
