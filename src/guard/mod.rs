//! The decisions behind guarding a live OpenClaw. Nothing here touches a file.

pub mod confinement;
pub mod edit;
pub mod fence;
pub mod hardening;
pub mod monitor;
pub mod prompt;
pub mod tool_call;
pub mod wiring;
