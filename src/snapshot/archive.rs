//! Zip and tar packages, read in memory.
