//! What a run leaves behind: findings, and the list of what was touched.

use std::collections::{BTreeSet, HashSet};

use super::ir::Place;
use crate::proof::verdict::{Finding, Severity};
use crate::scan::Source;
use crate::scan::access::{Access, AccessKind};

pub struct Record {
    pub findings: Vec<Finding>,
    /// Absent unless they were asked for.
    pub accesses: Option<BTreeSet<Access>>,
    pub reported: HashSet<(&'static str, Place, Severity)>,
}

impl Record {
    pub fn new(lists_accesses: bool) -> Self {
        Self { findings: Vec::new(), accesses: lists_accesses.then(BTreeSet::new), reported: HashSet::new() }
    }
}

/// Code that could not be followed may do anything, as `eval` may.
pub fn anything(source: &Source<'_>) -> Access {
    Access { kind: AccessKind::Dangerous, value: "eval".into(), file: source.file.into(), line: source.first_line }
}
