//! Finding the skills under a path.
