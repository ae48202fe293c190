//! Watching what a process tree does.
