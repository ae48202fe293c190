//! Watching a command that runs under a skill's declared permissions.
