//! The YAML block at the top of a SKILL.md.
