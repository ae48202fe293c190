//! Signed proof bundles: writing them, verifying them, and whom to believe.

mod trust;

pub use trust::{Role, Trust};
