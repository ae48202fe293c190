//! Manifests, skill scanning and signed proof bundles for OpenClaw agents.
//!
//! | To learn | Call |
//! |---|---|
//! | what exactly an agent is | [`manifest`] |
//! | whether a skill is safe, by static checks | [`scan`] |
//! | what a signed bundle proves | [`verify`] |
//!
//! These three use no network, no key and no state folder. Everything else, such as sealing and
//! the sandbox, is offered by the `claw-integrity` command and its JSON.
//!
//! ```
//! use claw_integrity::Decision;
//!
//! let agent = claw_integrity::manifest("fixtures/workspace")?;
//! println!("the agent's root is {}", agent.root);
//!
//! for skill in claw_integrity::scan("fixtures/workspace/skills")? {
//!     assert_eq!(skill.decision, Decision::Safe);
//! }
//! # Ok::<(), claw_integrity::Error>(())
//! ```

mod api;
mod attest;
mod attester;
mod canonical;
#[doc(hidden)]
pub mod cli;
mod crypto;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod guard;
mod honey;
mod host;
mod inspect;
mod manifest;
mod pack;
mod permissions;
mod poh;
mod report;
mod sandbox;
mod scan;
mod schema;
mod service;
mod sink;
mod skill;
mod snapshot;
mod trace;

pub use api::{Attested, Error, Finding, Manifest, Policy, Scan, manifest, scan, verify};
pub use attest::Requirement;
pub use canonical::{Digest, DigestError};
pub use crypto::{Did, DidError};
pub use scan::{Decision, Severity};
