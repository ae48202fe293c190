//! What a skill's code touches.
