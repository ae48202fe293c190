//! Limits that the kernel keeps for each process.

use rustix::process::{self, Resource, Rlimit};

pub const MOST_OPEN_FILES: u64 = 1024;

/// Sets a limit to `value`, or as near to it as is allowed.
pub fn lower_limit(resource: Resource, value: u64) {
    let value = Some(process::getrlimit(resource).maximum.map_or(value, |most| most.min(value)));
    let _ = process::setrlimit(resource, Rlimit { current: value, maximum: value });
}
