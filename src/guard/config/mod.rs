//! Changing OpenClaw's config.

pub mod change;
pub mod edit;
pub mod guard_settings;
