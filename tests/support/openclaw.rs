//! Real OpenClaw in a scratch home, with a scripted model.
