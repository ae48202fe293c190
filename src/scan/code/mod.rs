//! What a skill's code does.
