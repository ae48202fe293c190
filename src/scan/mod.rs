//! Static analysis of a skill.

pub mod access;
mod baseline;
pub mod code;
mod contents;
mod credential_files;
mod finding;
mod following;
mod gaps;
mod hooks;
mod intel;
mod kind;
mod links;
mod mentions;
mod own_report;
mod pdf;
pub mod prose;
mod report;
mod rule;
mod scanner;
pub mod services;
mod source;
mod structure;
mod unhashed;

pub use baseline::Baseline;
pub use credential_files::credential_files;
pub use finding::{Finding, Step};
pub use intel::{Intel, example_list};
pub use kind::holds_code;
pub use report::{Check, Decision, Leak, Packaging, SandboxReport, SandboxStatus, SkillReport};
pub use rule::{Example, Rule, Severity};
pub use scanner::{Scanner, main_file, rules};
pub use source::{Origin, Source};
