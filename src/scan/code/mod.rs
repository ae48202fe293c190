//! What a skill's code does.
pub fn accesses(_: &[super::Source<'_>]) -> Vec<super::access::Access> { Vec::new() }
pub fn worth_reading(_: &str) -> bool { true }
