//! Tightening OpenClaw's settings.

pub mod measures;
pub mod plan;
