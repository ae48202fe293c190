//! Guarding a live OpenClaw.
