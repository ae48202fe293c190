//! Static analysis of a skill.

pub mod access;
pub mod code;
mod finding;
pub mod prose;
mod report;
mod rule;
pub mod services;
mod source;

pub use finding::{Finding, Step};
pub use report::{Check, Decision, Leak, SandboxReport, SandboxStatus, SkillReport};
pub use rule::{Example, Rule, Severity};
pub use source::{Origin, Source};
