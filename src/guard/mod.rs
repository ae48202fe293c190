//! The decisions behind guarding a live OpenClaw. Nothing here touches a file.

pub mod edit;
pub mod hardening;
pub mod wiring;
